// The editor, the forms and the terminal all change the same text.

import assert from "node:assert/strict";
import { test } from "node:test";

import { button, edit, enter, linkTo, pick, saved, see, visit } from "./harness.js";

test("typing gets completions, help and diagnostics", async (t) => {
  const page = await visit(t);
  await edit(page, "slurm.conf");
  await page.locator(".cm-line", { hasText: "DefMemPerCPU" }).hover({ position: { x: 30, y: 8 } });
  await see(page, ".cm-help", "Megabytes");

  await page.keyboard.type("\nJobSubmitPl");
  await page.getByRole("option", { name: "JobSubmitPlugins" }).click();
  await page.keyboard.type("lua\nnonsense");
  await see(page, ".problems .error", "nonsense");
  await page.locator(".cm-lintRange-error").waitFor();
  await see(page, ".reason", "Priority");

  await button(page, "Settings").click();
  await see(page, ".settings .missing", "JobSubmitPlugins");
  await see(page, ".settings .used", "DefMemPerCPU");
});

test("a form changes its line", async (t) => {
  const page = await visit(t);
  await button(page, "Forms").click();
  await page.getByRole("button", { name: "NodeName=n[1-4]" }).click();
  await page.getByLabel("Names").fill("n[1-6]");
  await button(page, "Save").click();
  await see(page, ".map", "n6");
  await button(page, "Text").click();
  await button(page, "slurm.conf").click();
  await see(page, ".editor", "NodeName=n[1-6] Sockets=2 CoresPerSocket=4 RealMemory=32768");
});

test("the terminal prints Slurm's output, and time can run", async (t) => {
  const page = await visit(t);
  await enter(page, "squeue -h -j5 -o '%i %r'");
  await see(page, ".log pre", "5 Priority");
  await enter(page, "sbatch -p nowhere");
  await see(page, ".log .refused", "Invalid partition name specified");

  const prompt = page.getByLabel("Command", { exact: true });
  await page.keyboard.press("ArrowUp");
  assert.equal(await prompt.inputValue(), "sbatch -p nowhere");
  await prompt.fill("sq");
  await see(page, ".suggestions", /^squeue$/);
  await page.keyboard.press("Tab");
  assert.equal(await prompt.inputValue(), "squeue");

  await prompt.fill("");
  await page.getByLabel("User").selectOption("bob");
  await enter(page, "sbatch -n1 -t5");
  await see(page, ".log pre", "Submitted batch job 6");
  await page.getByLabel("Let time run").check();
  await see(page, ".queue tr", /^6bob.*RUNNING/);
});

test("the release picker changes the rules", async (t) => {
  const page = await visit(t);
  await pick(page, "Gallery", "never given back");
  await see(page, ".reason", "Resources");
  await page.getByLabel("Slurm release").selectOption("21.08.6");
  await see(page, ".reason", "RUNNING");
});

test("a slow page loses no key", async (t) => {
  const page = await visit(t);
  await edit(page, "commands");
  const session = await page.context().newCDPSession(page);
  await session.send("Emulation.setCPUThrottlingRate", { rate: 6 });
  await page.keyboard.type("\n# the quick brown fox");
  await session.send("Emulation.setCPUThrottlingRate", { rate: 1 });
  await button(page, "Share").click();
  assert.match(await saved(page, "Save as a file"), /backfill\n# the quick brown fox\n$/);
});

test("a long run shows its progress, and can be stopped", async (t) => {
  const cluster = "MaxJobCount=200000\nMaxArraySize=100001\nNodeName=n\nPartitionName=p Nodes=n Default=YES";
  const page = await visit(t, linkTo(`-- slurm.conf --\n${cluster}\n-- commands --\nsbatch --array=1-100000 -t5\nrun`));
  await see(page, ".running", "Playing line");
  await button(page, "Stop here").click();
  await see(page, ".boards .caution", "Stopped");
  await page.locator(".running").waitFor({ state: "detached" });
  await button(page, "Play it all").click();
  await see(page, ".running", "Playing line");
});
