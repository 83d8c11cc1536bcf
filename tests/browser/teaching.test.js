// The smallest case, dragging a job's bar, puzzles, and the view for a projector.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { assertAccessible, button, linkTo, see, shareLink, visit } from "./harness.js";

const PASTE = readFileSync(new URL("../cases/pastes/basic-001-text.case", import.meta.url), "utf8");
const BACKFILL = `-- slurm.conf --
NodeName=n[1-3] CPUs=4
PartitionName=main Nodes=ALL Default=YES
-- commands --
bob$ sbatch -N2 --exclusive -t 2:00:00
carol$ sbatch -N3 --exclusive -t 1:00:00
alice$ sbatch -N1 --exclusive -t 3:00:00
schedule
backfill
`;

/**
 * @param {import("playwright-core").Page} page
 * @param {string} grip
 * @param {[number, number]} by Shares of the timeline's width and height.
 */
async function pull(page, grip, [across, down]) {
  await page.locator(grip).hover();
  const [from, plot] = await Promise.all([grip, "[data-plot]"].map((part) => page.locator(part).boundingBox()));
  assert.ok(from && plot);
  await page.mouse.down();
  await page.mouse.move(from.x + from.width / 2 + across * plot.width, from.y + from.height / 2 + down * plot.height, { steps: 3 });
}

test("a large scenario is shared as its smallest case, which can begin a lesson", async (t) => {
  const page = await visit(t, `${linkTo(PASTE)}&job=7`);
  await see(page, ".verdict", "Why does job 7 wait?");
  await button(page, "Share").click();
  await button(page, "Find the smallest case").click();
  await see(page, ".smallest", "The smallest case found");
  const link = await page.getByLabel("Link", { exact: true }).inputValue();
  assert.ok(link.length < 1000);
  assert.doesNotMatch(await page.locator(".outgoing").innerText(), /alice|dave|main/);
  await assertAccessible(page);
  const reader = await visit(t, link);
  await see(reader, ".verdict", /Why does job 7 wait\?.*139 CPUs/s);

  await button(page, "Start a lesson from it").click();
  await see(page, ".review", "The solution fails");
  await see(page, ".editor", "Get job 7 running");
});

test("an answer opens its smallest case beside the scenario", async (t) => {
  const page = await visit(t, `${linkTo(BACKFILL)}&job=2`);
  await button(page, "Show me the smallest case").click();
  await button(page, "Open it").click();
  await see(page, ".story", "Cut down");
  assert.doesNotMatch(await page.locator(".queue").innerText(), /alice/);
  await button(page, "Go back").click();
  await see(page, ".queue", "alice");
});

test("a bar is dragged or changed by keys, backfill follows, and undo takes it back", async (t) => {
  const page = await visit(t, `${linkTo(BACKFILL)}&job=3`);
  await see(page, ".verdict", "Why does job 3 wait?");
  await pull(page, ".grip.limit", [-0.25, 0]);
  await see(page, ".grips .value", /^1 h/);
  await page.mouse.up();
  await see(page, ".toast", "Job 3 now asks for 1 h");
  await see(page, ".verdict .reason", "RUNNING");
  await see(page, ".editor", "--time=01:");
  await page.keyboard.press("Control+z");
  await see(page, ".shape", "3 h");

  await pull(page, ".grip.width", [0, 0.3]);
  await page.keyboard.press("Escape");
  await page.mouse.up();
  await pull(page, ".grip.width", [0, 0.3]);
  await page.mouse.up();
  await see(page, ".shape", "2 nodes");
  for (const key of ["Shift+ArrowUp", "Shift+ArrowRight", "Shift+ArrowRight"]) await page.keyboard.press(key);
  await see(page, ".shape", /1 node\s*3 h 30 min/);
  await assertAccessible(page);
});

test("a link gives a class the same puzzles, in the view for a projector", async (t) => {
  const page = await visit(t);
  await button(page, "Lessons").click();
  await button(page, "Practise with puzzles").click();
  await see(page, ".lesson h2", "Puzzle 1 of set");
  await button(page, "View for a projector").click();
  await page.getByRole("group", { name: "Panels" }).getByRole("button", { name: "Map" }).click();
  const learner = await visit(t, await shareLink(page));
  await learner.locator(".projector .map").waitFor();
  assert.equal(await learner.locator(".queue, .describe, .verdict").count(), 0);

  await learner.locator(".choices button").first().click();
  await see(learner, ".practice", "of 1 right");
  await assertAccessible(learner);
  const questions = [];
  for (const one of [page, learner]) {
    await button(one, "Another puzzle").click();
    await see(one, ".lesson h2", "Puzzle 2 of set");
    questions.push(await one.locator(".prediction").innerText());
  }
  assert.equal(questions[0], questions[1]);

  await learner.reload();
  await button(learner, "Leave the view for a projector").click();
  await learner.locator(".queue").waitFor();
});
