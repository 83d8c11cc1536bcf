// From a history to a decision: how well it is reproduced, a sweep, and a comparison for a colleague.

import assert from "node:assert/strict";
import { test } from "node:test";

import { assertAccessible, button, drop, pick, saved, see, shareLink, visit } from "./harness.js";

const CONFIGURATION = `SelectTypeParameters=CR_Core
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageEnforce=limits
AccountingStorageTRES=gres/gpu
GresTypes=gpu
NodeName=plum CPUs=8 Gres=gpu:2
PartitionName=orchard Nodes=ALL Default=YES
`;

const at = (minutes) => new Date(Date.UTC(2024, 2, 4, 9, minutes)).toISOString().slice(0, 19);

/** One user's four long jobs go first, two at a time, and another's six short ones wait for them. */
const SACCT = [
  "JobID|User|Account|Partition|Submit|Start|Elapsed|Timelimit|NNodes|ReqTRES",
  ...[0, 0, 60, 60].map((start, job) => `${10 + job}|quince|lab|orchard|${at(0)}|${at(start)}|01:00:00|01:00:00|1|cpu=1,gres/gpu=1`),
  ...[0, 0, 5, 5, 10, 10].map((start, job) => `${20 + job}|medlar|lab|orchard|${at(1)}|${at(120 + start)}|00:05:00|00:05:00|1|cpu=1,gres/gpu=1`),
].join("\n");

test("a history is checked, swept, and sent on as a comparison", async (t) => {
  const page = await visit(t);
  await drop(page, { "slurm.conf": CONFIGURATION, "week.txt": SACCT });
  await see(page, "[aria-label='The replay against what happened']", "resembles what happened");

  await button(page, "Sweep").click();
  await page.getByLabel("Setting 1", { exact: true }).fill("bf_windo");
  await page.getByLabel("Values of setting 1").fill("60, 1440");
  await button(page, "Run the sweep").click();
  await see(page, ".sweep [role=alert]", "Did you mean");
  await page.getByLabel("Setting 1", { exact: true }).fill("bf_window");
  await button(page, "Another setting").click();
  await page.getByLabel("Setting 2", { exact: true }).fill("qos:normal:MaxTRESPerUser");
  await button(page, "Run the sweep").click();
  await see(page, ".sweep [role=alert]", "some values");
  await page.getByLabel("Values of setting 2").fill("gres/gpu=1, gres/gpu=2");
  await button(page, "Run the sweep").click();
  await page.locator(".combinations tbody tr").nth(5).waitFor();
  await see(page, ".combinations tr:has-text('1440, gres/gpu=1')", "better");
  await assertAccessible(page);
  assert.equal((await saved(page, "Save the table as CSV")).trim().split("\n").length, 7);

  await page.getByTitle(/^Compare .*1440.*gpu=1/).click();
  await see(page, "[aria-label='By user'] tr:has-text('medlar')", "better");
  const colleague = await visit(t, await shareLink(page));
  // An imported cluster leaves under other names.
  await see(colleague, "[aria-label='By user'] tr:has-text('user1')", "better");
  await see(colleague, "[aria-label='By user'] tr:has-text('user2')", "worse");

  await page.reload();
  await button(page, "Sweep").click();
  assert.equal(await page.getByLabel("Values of setting 2").inputValue(), "gres/gpu=1, gres/gpu=2");
});

test("a lesson stays in sight during its sweep, which takes the hint as it is written", async (t) => {
  const page = await visit(t, undefined, { viewport: { width: 1440, height: 600 } });
  await pick(page, "Lessons", "Choosing a setting by a sweep");
  await button(page, "Two, one on each node.").click();
  await button(page, "Sweep").click();
  await button(page, "Hint").click();
  const hint = await page.locator(".lesson code", { hasText: "partition:cpu" }).innerText();
  await page.getByLabel("Setting 1", { exact: true }).fill(hint);
  await button(page, "Run the sweep").click();
  await page.locator(".combinations").getByRole("button", { name: "10", exact: true }).click();
  await see(page, ".lesson", "Solved");
  await page.waitForFunction(() => document.querySelector(".comparison")?.getBoundingClientRect().top > 0);
});
