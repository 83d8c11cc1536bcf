// The figures say what is so: of one moment, the right way round, and with nothing cut in silence.

import assert from "node:assert/strict";
import { test } from "node:test";

import { button, edit, find, linkTo, pick, see, visit } from "./harness.js";
import { CLUSTER } from "./tools.js";

const lines = (count, line) => Array.from({ length: count }, (_, place) => line(place)).join("\n");

test("the answer, the map and the stepper speak of one moment", async (t) => {
  const page = await visit(t);
  await see(page, ".why h2", "job 5");
  await page.keyboard.press("ArrowLeft");
  await see(page, ".decision", "Main pass");
  await see(page, ".summary", "will start job 4");
  assert.equal(await page.locator(".why .blockers [aria-label='Job 4']").count(), 0);

  for (const key of ["2", "ArrowRight", "3", "ArrowRight"]) await page.keyboard.press(key);
  await see(page, ".decision", "Backfill pass: job 4");
  await see(page, ".outlook", "This backfill pass starts it on n3");
  await page.getByRole("button", { name: /^Fit on each node/ }).click();
  await page.locator(".map [stroke='#22a06b']").waitFor();
});

test("a gauge marks the limit that holds the job", async (t) => {
  const accounting = "AccountingStorageType=accounting_storage/slurmdbd\nAccountingStorageEnforce=limits";
  const commands = [
    "sacctmgr -i add account a",
    "sacctmgr -i add user bob Account=a",
    "sacctmgr -i modify qos normal set MinTRESPerJob=cpu=4 MaxWall=60",
    "bob$ sbatch -n1 -t30",
    "schedule",
  ];
  const page = await visit(t, linkTo(`${CLUSTER}${accounting}\n-- commands --\n${commands.join("\n")}`));
  await button(page, "Priority and limits").click();
  await see(page, ".gauges .over", "at least 4 CPUs, and this one asks for 1 CPU");
  await see(page, ".gauges li:not(.over)", "up to 1 h, and this one asks for 30 min");
});

test("a list that is cut has a count and a way to the rest", async (t) => {
  const jobs = lines(75, (place) => `u${place % 17}$ sbatch -n8 -t5`);
  const priority = "PriorityType=priority/multifactor\nPriorityWeightJobSize=100";
  const page = await visit(t, linkTo(`${CLUSTER}${priority}\n-- commands --\n${jobs}`));
  const unfold = async (panel, count) => {
    await see(page, `${panel} .more`, count);
    await page.locator(`${panel} .more`).getByRole("button").click();
    await page.locator(`${panel} .more`, { hasText: count }).waitFor({ state: "detached" });
  };
  await button(page, "Priority and limits").click();
  await unfold(".priorities", "8 of 75");

  await button(page, "Compare").click();
  await button(page, "Pin this run").click();
  await edit(page, "commands");
  await page.keyboard.type(`\n${lines(9, (place) => `run ${40 + place}`)}`);
  await unfold(".comparison", "8 of 9 lines");
  await button(page, "Workload").click();
  await unfold("[aria-label='Wait by user']", "12 of 17 users");
});

test("any release can be typed, and an empty search asks nothing", async (t) => {
  const page = await visit(t);
  const picker = page.getByLabel("Slurm release");
  await picker.selectOption("other");
  await page.locator("input[aria-label='Slurm release']").fill("slurm 23.02.7");
  await page.keyboard.press("Enter");
  await see(page, ".release select", "23.02.7");
  assert.equal(await picker.inputValue(), "23.02.7");

  await find(page, "n4");
  await see(page, ".why h2", "n4");
  await find(page, "");
  await button(page, "Step back (←)").click();
  await see(page, ".decision", "Main pass");
  await see(page, ".why h2", "n4");
});

test("a priority that its parts don't add up to is explained", async (t) => {
  const cluster = "PriorityType=priority/multifactor\nPriorityWeightJobSize=1000\nNodeName=n CPUs=4\nPartitionName=p Nodes=n Default=YES";
  const page = await visit(t, linkTo(`-- slurm.conf --\n${cluster}\n-- state --\nJobId=1 Priority=5000\n  sbatch -n2`));
  await button(page, "Priority and limits").click();
  await see(page, ".priorities .footnote", "was pasted");
  await pick(page, "Gallery", "First come is not first served");
  await see(page, ".priorities", "fair share");
  assert.equal(await page.locator(".priorities .footnote").count(), 0);
});
