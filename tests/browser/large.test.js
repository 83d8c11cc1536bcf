// A cluster with more jobs and nodes than fit on the screen: search, filters, scrolling and panning.

import assert from "node:assert/strict";
import { test } from "node:test";

import { assertAccessible, button, find, linkTo, saved, see, shareLink, visit } from "./harness.js";
import { PHONE } from "./tools.js";

const lines = (count, line) => Array.from({ length: count }, (_, place) => line(place + 1)).join("\n");

/** Jobs 1 to 50 run for 100 days, but for job 7. Job 51 is planned behind that, and 52 to 200 are held. */
const SITE = `-- slurm.conf --
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=100
NodeName=pear[01-52] CPUs=4 RealMemory=8000
PartitionName=orchard Nodes=ALL Default=YES
-- state --
NodeName=pear[51-52] State=DRAIN Reason="loose fan"
-- commands --
${lines(50, (id) => `${id % 10 ? "quince" : "medlar"}$ sbatch -n4 -t ${id === 7 ? "60" : "100-0"}`)}
schedule
sloe$ sbatch -n4 -t30
${lines(149, () => "sloe$ sbatch -H -t30")}
backfill
`;

async function open(t, options) {
  const page = await visit(t, `${linkTo(SITE)}&job=51`, options);
  await see(page, ".timeline .footnote", "those that matter to job 51");
  return page;
}

const period = (page) => page.locator(".timeline .footnote:not(.shape)").evaluate((note) => note.textContent.split(".")[0]);

test("any job is found, scrolled to and sorted, beside a folded editor", async (t) => {
  const page = await open(t);
  assert.equal(await page.locator(".editor").isVisible(), false);
  await page.keyboard.press("/");
  await page.keyboard.type("170");
  await see(page, ".matches", "sloe, orchard, waiting");
  await assertAccessible(page);
  await page.keyboard.press("Enter");
  await see(page, ".why h2", "job 170");
  await page.locator(".queue").scrollIntoViewIfNeeded();
  await see(page, ".queue .chosen", "170");
  await page.locator(".scroller").evaluate((box) => box.scrollTo(0, box.scrollHeight));
  await page.locator(".queue [aria-label='Job 50']").waitFor();
  assert.equal(await page.locator(".queue .job").count(), 60);

  await page.getByLabel("Sort the queue").selectOption("By id");
  await button(page, "Reverse the order").click();
  await see(page, ".queue tbody:first-of-type tr:nth-child(2)", "200");
  await button(page, "Forms").click();
  await page.locator(".add").waitFor();
});

test("a filter narrows all three figures, and survives a reload and a link with other names", async (t) => {
  const page = await open(t);
  await find(page, "medl");
  await see(page, ".queue .note", "5 of 200 jobs");
  await see(page, ".timeline .footnote", "5 of 52 nodes");
  assert.equal(await page.locator(".map [data-node] > g:not([opacity])").count(), 5);
  await page.reload();
  await see(page, ".queue .note", "5 of 200 jobs");

  assert.match(await shareLink(page), /filter=user%3Amedlar/);
  await button(page, "Share").click();
  await page.getByLabel("Use other names").check();
  await see(page, ".outgoing", "user1$");
  const link = await page.getByLabel("Link", { exact: true }).inputValue();
  assert.doesNotMatch(link, /medlar/);
  const other = await visit(t, link);
  await see(other, ".queue .note", "5 of 200 jobs");
  await other.getByRole("button", { name: /^Remove the filter user/ }).click();
  await find(other, "drained");
  await see(other, ".map .note", "2 of 52 nodes");
});

/** Memory keeps twelve jobs off the three idle CPUs of pear1, and one job is held. */
const STRANDED = `-- slurm.conf --
SelectTypeParameters=CR_Core_Memory
NodeName=pear1 CPUs=4 RealMemory=8000
PartitionName=orchard Nodes=ALL Default=YES
-- state --
JobId=1
  quince$ sbatch --mem=8000 -t60
  Nodes=pear1 CPU_IDs=0 Mem=8000
${lines(12, (place) => `JobId=${place + 1}\n  sloe$ sbatch --mem=1000 -t30`)}
-- commands --
medlar$ sbatch -H --mem=1000 -t30
schedule
`;

test("a long queue opens on its causes, which follow the step and lead to their jobs", async (t) => {
  const page = await visit(t, linkTo(STRANDED));
  await see(page, ".overview .waiting", /12 jobs wait for memory in orchard.*1 job is held/s);
  await see(page, ".overview .idle .stranded", /3 CPUs.*memory/);
  await assertAccessible(page);
  await page.locator(".overview .waiting .line").first().click();
  await see(page, ".queue .note", "12 of 14 jobs");
  await button(page, "First step").click();
  await see(page, ".overview .note", "12 jobs wait");
  assert.equal(await page.locator(".overview .waiting .line").count(), 1);
});

test("the map has each colouring, and saves only what is seen", async (t) => {
  const page = await open(t);
  for (const [colouring, key] of [["By memory use", "memory in use"], ["By state", "allocated"], ["By user", "medlar"]]) {
    await page.getByLabel("Colour the map").selectOption(colouring);
    await see(page, ".map text", key);
  }
  await see(page, ".map svg", "loose fan");
  assert.doesNotMatch(await saved(page, "Save the map as SVG"), /loose fan/);
  await page.locator(".map [data-filter='user:medlar']").click();
  await see(page, ".queue .note", "5 of 200 jobs");
});

test("the timeline moves by wheel, drag, key and touch", async (t) => {
  const page = await open(t, { ...PHONE, isMobile: false });
  await page.locator(".panning").evaluate((plot) => plot.scrollIntoView({ block: "center" }));
  const { x, y, width, height } = await page.locator(".panning").boundingBox();
  const [middle, level] = [x + width / 2, y + height / 2];
  const fingers = await page.context().newCDPSession(page);
  const touch = (type, ...across) => fingers.send("Input.dispatchTouchEvent", { type, touchPoints: across.map((x) => ({ x, y: level })) });
  const moves = {
    wheel: () => page.mouse.move(middle, level).then(() => page.mouse.wheel(0, -200)),
    async drag() {
      await page.mouse.down();
      await page.mouse.move(middle - 80, level, { steps: 2 });
      await page.mouse.up();
    },
    key: () => page.keyboard.press("ArrowRight"),
    async pinch() {
      await touch("touchStart", middle - 30, middle + 30);
      await touch("touchMove", middle - 90, middle + 90);
      await touch("touchEnd");
    },
  };
  const opening = await period(page);
  for (const move of Object.values(moves)) {
    const before = await period(page);
    await move();
    await page.locator(".timeline .footnote:not(.shape)", { hasNotText: before }).waitFor();
  }
  await see(page, ".why h2", "job 51");
  await button(page, "Fit all jobs").click();
  await see(page, ".timeline svg", "pear[49-50]");
  await button(page, "Back to job 51").click();
  await see(page, ".timeline .footnote", opening);
});
