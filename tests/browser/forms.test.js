// What the forms write, and what they refuse to.

import assert from "node:assert/strict";
import { test } from "node:test";

import { button, enter, linkTo, see, visit } from "./harness.js";
import { CLUSTER, linesOf } from "./tools.js";

test("the forms alone build a GPU cluster, and a double click acts once", async (t) => {
  const page = await visit(t);
  const next = (name) => page.locator(".why").getByRole("button", { name });
  await see(page, ".why h2", "job 5");
  await button(page, "Shelf").click();
  await button(page, "Start an empty scenario").click();
  await next("Add nodes").click();
  await page.getByLabel("Names").fill("g[1-2]");
  await page.getByLabel("GPUs").fill("gpu:a100:4");
  await button(page, "Add").dblclick();
  await see(page, ".map", "g2");
  await next("Add a partition").click();
  await page.getByLabel("Name", { exact: true }).fill("p");
  await button(page, "Add").click();
  await next("Submit a job").click();
  await page.getByLabel("GPUs per node").fill("2");
  await page.getByLabel("Time limit").fill("soon");
  await button(page, "Submit and schedule").click();
  await see(page, ".outcome .refused", "--time");
  await page.getByLabel("Time limit").fill("10");
  await button(page, "Submit and schedule").dblclick();
  await see(page, ".outcome", "Submitted batch job 1");
  await see(page, ".why h2", "job 1");
  await see(page, ".queue .chosen", /2 gpu.*RUNNING/);
  assert.equal(await page.locator(".problems, .assumptions, [aria-label='Job 2']").count(), 0);
});

test("later ids follow their jobs when one is removed", async (t) => {
  const commands = "sbatch -J a\nsbatch -J b\nsbatch -J c\nsbatch -J d\nscancel 3\nscontrol hold 1";
  const page = await visit(t, linkTo(`${CLUSTER}-- commands --\n${commands}`));
  await button(page, "Forms").click();
  await button(page, "sbatch -J a").click();
  await button(page, "Remove").dblclick();
  await button(page, "sbatch -J b").waitFor();
  await enter(page, "squeue -h -S i -o %j");
  await see(page, ".log pre:last-of-type", /^b\s+d$/);
  assert.deepEqual((await linesOf(page, "commands")).slice(0, 4), ["sbatch -J b", "sbatch -J c", "sbatch -J d", "scancel 2"]);
});

test("running time leaves an open form and the zoom alone", async (t) => {
  const page = await visit(t);
  await button(page, "Terminal").click();
  await page.getByLabel("Let time run").check();
  await button(page, "Forms").click();
  await button(page, "Add nodes").click();
  await page.getByLabel("Names").fill("half");
  await button(page, "Zoom in").click();
  await page.locator(".decision time", { hasNotText: await page.locator(".decision time").innerText() }).waitFor();
  assert.equal(await page.getByLabel("Names").inputValue(), "half");
  assert.ok(await button(page, "Earlier").isVisible());
});
