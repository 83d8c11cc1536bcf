// Help, pipes, slips and the room for a table.

import assert from "node:assert/strict";
import { test } from "node:test";

import { assertAccessible, button, enter, see, visit } from "./harness.js";
import { PHONE, linesOf } from "./tools.js";

test("help and slips are answered, and stay out of the scenario", async (t) => {
  const page = await visit(t);
  const prompt = page.getByLabel("Command", { exact: true });
  await enter(page, "help");
  await see(page, ".log .help", "One backfill pass");
  await enter(page, "sbatch --help | grep gpu");
  await see(page, ".log .help", "--gpus-per-node");
  await enter(page, "sqeue");
  await see(page, ".log .refused", "Did you mean squeue?");
  assert.equal(await prompt.inputValue(), "sqeue");
  await enter(page, "sbatch -n2 \\");
  assert.equal(await prompt.inputValue(), "sbatch -n2 \\");
  await assertAccessible(page);

  await prompt.fill("clear");
  await page.keyboard.press("Enter");
  await page.locator(".typed").first().waitFor({ state: "detached" });
  assert.equal((await linesOf(page, "commands")).at(-1), "backfill");
});

test("a report can be piped", async (t) => {
  const page = await visit(t);
  await button(page, "Terminal").click();
  await page.getByLabel("User").selectOption("bob");
  await enter(page, "squeue | grep bob");
  await see(page, ".log pre:last-of-type", /^2 main genome bob R [\d:]+ 1 n2$/);
  await enter(page, "squeue -h | wc -l");
  await see(page, ".log pre:last-of-type", /^5$/);
});

for (const [screen, options] of Object.entries({ laptop: { viewport: { width: 1280, height: 720 } }, phone: PHONE })) {
  test(`squeue fits on a ${screen}`, async (t) => {
    const page = await visit(t, undefined, options);
    await enter(page, "squeue");
    const table = page.locator(".log pre", { hasText: "(Priority)" });
    assert.equal(await table.evaluate((pre) => pre.scrollWidth - pre.clientWidth), 0);
  });
}
