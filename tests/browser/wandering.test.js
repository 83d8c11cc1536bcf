// Random actions in two tabs leave all that was typed or imported on the shelf.
// For a long run: ACTIONS=300 SEED=2 node --test tests/browser/wandering.test.js

import assert from "node:assert/strict";
import { test } from "node:test";

import { button, drop, edit, enter, linkTo, paste, pick, secondTab, see, shelved, visit } from "./harness.js";

const ACTIONS = Number(process.env.ACTIONS ?? 16);
let seed = Number(process.env.SEED ?? 1);

/** A whole number below `bound`, by Lehmer's generator. */
const below = (bound) => (seed = (seed * 48271) % 2147483647) % bound;

const cluster = (node) => `NodeName=${node} CPUs=2\nPartitionName=p Nodes=ALL Default=YES\n`;
const scenario = (title) => `${title}\n-- slurm.conf --\n${cluster("a")}-- commands --\nsbatch -n2 -t60\nsbatch -n2 -t5\nschedule\n`;

/** Waits for an import's end, and sends another cluster to a scenario of its own. */
async function imported(page) {
  await page.locator("dialog h3, .toast .report").first().waitFor();
  if (await page.locator("dialog").count()) await button(page, "Open as a new scenario").click();
  await page.locator(".toast .report").waitFor();
}

async function type(page, mark) {
  await button(page, "Text").click();
  await edit(page, "commands");
  await page.keyboard.insertText(`\n# ${mark}`);
}

/** Each is given a tab, a way to draw a mark that must be kept from then on, and the other tab. */
const MOVES = {
  type: (page, mark) => type(page, mark()),
  typeInBoth: (page, mark, other) => Promise.all([type(page, mark()), type(other, mark())]),
  terminal: (page, mark) => enter(page, `sbatch -J ${mark()} -n1 -t5`),
  async form(page, mark) {
    const name = mark();
    await page.locator(".add").getByRole("button", { name: "Job" }).click();
    await page.locator(".form").getByLabel("Name", { exact: true }).fill(name);
    await button(page, "Submit and schedule").click();
    await page.locator(".queue", { hasText: name }).or(page.locator(".verdict", { hasText: "refused" })).first().waitFor();
  },
  async apply(page) {
    if (below(2)) await button(page, "Step back (←)").click({ force: true });
    await button(page, "Apply").first().click({ timeout: 2000 }).catch(() => "this step has no fix");
  },
  async script(page, mark) {
    await paste(page, `#!/bin/sh\n#SBATCH -J ${mark()} -t5\n`);
    await imported(page);
  },
  async configuration(page, mark) {
    await drop(page, { "slurm.conf": cluster(mark()) });
    await imported(page);
  },
  async link(page) {
    const title = `Link ${below(1e6)}`;
    await page.goto(linkTo(scenario(title)));
    await see(page, ".story", title);
  },
  async file(page) {
    const title = `File ${below(1e6)}`;
    await drop(page, { "saved.case": scenario(title) });
    await see(page, ".story", title);
  },
  example: (page) => pick(page, "Gallery", "A node is idle"),
  async shelf(page) {
    await button(page, "Shelf").click();
    const cards = page.locator(".shelf button.open");
    const count = await cards.count();
    await (count ? cards.nth(below(count)).click() : page.keyboard.press("Escape"));
    await page.locator("dialog").waitFor({ state: "detached" });
  },
  async share(page) {
    await button(page, "Share").click();
    await page.getByLabel("Link", { exact: true }).waitFor();
    for (const box of await page.locator("dialog").getByRole("checkbox").all()) await box.click();
    await page.keyboard.press("Escape");
  },
  async undo(page, mark) {
    const typed = mark();
    await type(page, typed);
    await page.keyboard.press("Control+z");
    if (below(2)) await page.reload();
    await button(page, "Redo").click();
    if (below(2)) await page.reload();
    await see(page, ".editor", typed);
  },
  async typeAndReload(page, mark) {
    await type(page, mark());
    await page.reload();
  },
  reload: (page) => page.reload(),
};

test("nothing that was typed or imported is ever out of reach", async (t) => {
  const first = await visit(t);
  const tabs = [first, await secondTab(first)];
  const [marks, done] = [[], []];
  const mark = () => (marks[marks.length] = `mark${marks.length}x`);
  let unplayed = [];
  while (done.length < ACTIONS) {
    if (unplayed.length === 0) unplayed = Object.keys(MOVES);
    const [[move], tab] = [unplayed.splice(below(unplayed.length), 1), below(2)];
    done.push(`${move} in tab ${tab}`);
    await tabs[tab].bringToFront();
    await tabs[tab].locator(".decision time").waitFor();
    await tabs[tab].evaluate(() => document.querySelector('.toast [aria-label="Dismiss"]')?.click());
    await MOVES[move](tabs[tab], mark, tabs[1 - tab]).catch((cause) => assert.fail(`${done.slice(-5).join(", ")}: ${cause}`));
  }
  for (const tab of tabs) await tab.reload();
  await tabs[0].locator(".decision time").waitFor();
  const texts = await shelved(first);
  const lost = marks.filter((mark) => !texts.some((text) => text.includes(mark)));
  t.diagnostic(`${marks.length} marks in ${texts.length} scenarios`);
  assert.deepEqual(lost, [], done.join(", "));
});
