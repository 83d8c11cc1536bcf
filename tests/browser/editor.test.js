// Completion, quick fixes and the cursor.

import assert from "node:assert/strict";
import { test } from "node:test";

import { button, edit, linkTo, pick, see, shelved, visit } from "./harness.js";
import { CLUSTER, PHONE, linesOf } from "./tools.js";

test("a completion replaces the whole key, and Enter keeps what was typed", async (t) => {
  const page = await visit(t);
  await edit(page, "slurm.conf");
  await page.keyboard.insertText("\nNodeName=m RealMem=32768");
  for (let left = "=32768".length; left > 0; left--) await page.keyboard.press("ArrowLeft");
  await page.keyboard.press("Control+Space");
  await page.getByRole("option", { name: "RealMemory" }).click();
  await see(page, ".cm-line", /^NodeName=m RealMemory=32768$/);

  await page.keyboard.press("End");
  await page.keyboard.type("\nSelectTypeParameters=CR_CORE_M");
  await page.locator(".cm-tooltip-autocomplete").waitFor();
  await page.keyboard.press("Enter");
  await page.keyboard.type("PriorityW");
  const info = page.locator(".cm-completionInfo");
  await see(page, ".cm-completionInfo", /\w/);
  await page.waitForFunction(() => document.querySelector(".cm-completionInfo")?.className.includes("Info-"));
  const [inner, outer] = [await info.boundingBox(), await page.locator(".describe").boundingBox()];
  assert.ok(inner.x >= outer.x && inner.x + inner.width <= outer.x + outer.width, "the description is cut off");
  await see(page, ".cm-line", /^SelectTypeParameters=CR_CORE_M$/);
});

test("a slip has a quick fix", async (t) => {
  const page = await visit(t);
  await edit(page, "slurm.conf");
  await page.keyboard.insertText("\nPartitionName=q Nodes=n1 Hidden=YSE\nSchedulrType=sched/builtin");
  await button(page, "Change to YES").click();
  await see(page, ".cm-line", "Hidden=YES");
  await page.locator(".cm-lintRange-error", { hasText: "SchedulrType" }).first().hover();
  await page.locator(".cm-diagnosticAction").click();
  await see(page, ".cm-line", "SchedulerType=sched/builtin");
  await page.locator(".problems .error").waitFor({ state: "detached" });
});

test("typing goes on in the file that a heading begins", async (t) => {
  const page = await visit(t);
  await edit(page, "slurm.conf");
  await page.keyboard.type("\n-- gres.conf --");
  await see(page, ".files [aria-pressed=true]", "gres.conf");
  await page.keyboard.type("\n# devices");
  assert.equal((await linesOf(page, "gres.conf")).at(-1), "# devices");
  assert.match((await linesOf(page, "slurm.conf")).at(-1), /^PartitionName/);
});

test("on a phone the cursor goes where the finger tapped", async (t) => {
  const page = await visit(t, undefined, PHONE);
  const line = page.locator(".preview div", { hasText: "advance 30" });
  await line.scrollIntoViewIfNeeded();
  await line.tap({ position: { x: 250, y: 8 } });
  await page.locator(".cm-focused").waitFor();
  await page.keyboard.type("0");
  await see(page, ".cm-line", /^advance 300$/);
});

test("lines pasted, dictated or typed at the end of a long file leave the earlier ones as they were", async (t) => {
  const LINES = "\n# more\nadvance 1";
  const before = Array.from({ length: 75 }, (_, line) => `sbatch -J job${line} -n1 -t5`).join("\n");
  const page = await visit(t, linkTo(`${CLUSTER}-- commands --\n${before}\n`));
  await see(page, ".queue", /job\d/);
  await page.evaluate((text) => navigator.clipboard.writeText(text), LINES);
  await edit(page, "commands");
  const { keyboard } = page;
  const ways = [() => keyboard.press("Control+v"), () => keyboard.insertText(LINES), () => keyboard.type(LINES)];
  for (const insert of [...ways, ...ways]) {
    await keyboard.press("Control+Home");
    await see(page, ".cm-line", "job0");
    await keyboard.press("Control+End");
    await insert();
  }
  await see(page, ".decision time", "00:06");
  assert.equal((await shelved(page))[0].split("-- commands --\n")[1], `${before}${LINES.repeat(6)}\n`);
});

test("text that can't be edited takes no completion", async (t) => {
  const page = await visit(t);
  await pick(page, "Lessons", "Cores and threads");
  await edit(page, "slurm.conf");
  const before = await page.locator(".cm-line").allTextContents();
  await page.keyboard.press("Control+Home");
  await page.keyboard.press("Control+Space");
  // Nothing tells that a list has not come.
  await page.waitForTimeout(500);
  assert.equal(await page.locator(".cm-tooltip-autocomplete").count(), 0);
  await page.keyboard.press("Enter");
  assert.deepEqual(await page.locator(".cm-line").allTextContents(), before);
});
