// The gallery, and comparing two runs.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";

import { library } from "../../web/library.js";
import { button, pick, see, visit } from "./harness.js";

test("every example and puzzle opens on the reason that its card gives", async (t) => {
  const items = library().flatMap((collection) => (collection.has_lessons ? [] : collection.items));
  const files = ["../../web/examples", "../cases/puzzles"].flatMap((folder) => readdirSync(new URL(folder, import.meta.url)));
  assert.equal(items.length, files.filter((file) => file.endsWith(".case")).length);
  const page = await visit(t);
  for (const [place, item] of items.entries()) {
    await button(page, "Gallery").click();
    await page.locator(".cards button").nth(place).click();
    await see(page, ".story h2", item.text.split("\n")[0]);
    await see(page, ".reason", "reason" in item ? item.reason : "its reason");
    assert.deepEqual(await page.locator(".problems .error").allInnerTexts(), [], item.title);
  }
});

test("a puzzle is found by its symptom, or by Slurm's reason", async (t) => {
  const page = await visit(t);
  const titles = () => page.locator(".cards strong").allInnerTexts();
  await button(page, "Gallery").click();
  await button(page, "Licenses").click();
  assert.deepEqual(await titles(), ["Starved of licences"]);
  await page.getByLabel("Symptom or reason").fill("idle, MAINTENANCE");
  assert.deepEqual(await titles(), ["A maintenance reservation ahead"]);
  for (const [query, title] of [
    ["pending", "The eighth GPU"],
    ["why is my job stuck?", "Draining nodes"],
    ["gpu idle", "A free GPU is not enough"],
    ["oversubscribe", "Oversubscription that nobody asked for"],
    ["Reason=Resources", "CPUs that are hyperthreads"],
    ["AssocGrpMemLimit", "An exclusive job takes the GPUs too"],
    ["(Nodes required for job are DOWN, DRAINED or reserved for jobs in higher priority partitions)", "Draining nodes"],
    ["ReqNodeNotAvail, UnavailableNodes:gpu[01-02]", "A maintenance reservation ahead"],
    ["sbatch: error: Batch job submission failed: Requested node configuration is not available", "Cores kept for the system"],
  ]) {
    await page.getByLabel("Symptom or reason").fill(query);
    const found = await titles();
    assert.ok(found.includes(title) && !found.includes("Memory that nobody counts") === (query !== "oversubscribe"), `${query}: ${found}`);
  }
  for (const query of ["zebra", "очередь"]) {
    await page.getByLabel("Symptom or reason").fill(query);
    await see(page, "dialog .empty", "No case fits");
  }
});

test("a job that is planned and yet never starts is explained", async (t) => {
  const page = await visit(t);
  await pick(page, "Gallery", "A job that can never run");
  await see(page, ".why", /Never.*planned for it will not hold/);
});

test("the release that cures an incident is one click away", async (t) => {
  const page = await visit(t);
  await pick(page, "Gallery", "An edit that makes");
  await see(page, ".reason", "BadConstraints");
  await button(page, "15.08.9").click();
  await see(page, ".reason", "RUNNING");
  assert.equal(await page.getByLabel("Slurm release").inputValue(), "15.08.9");
});

test("a pinned run is compared with one on another release", async (t) => {
  const page = await visit(t);
  await pick(page, "Gallery", "Least loaded");
  await button(page, "Compare").click();
  await button(page, "Pin this run").click();
  await see(page, ".boards", "the same decisions");
  await page.getByLabel("Slurm release").selectOption("25.11.7");
  await see(page, ".moved", "starts elsewhere");
  await see(page, ".parting", /Pinned.*starts on dtn01.*Now.*starts on dtn03/);
  await see(page, ".comparison ins", "Release=25.11.7");
  await see(page, ".comparison .metrics", /Mean wait.*CPU use/);
  const [left, right] = await Promise.all((await page.locator(".runs .figure").all()).map((figure) => figure.boundingBox()));
  assert.ok(left && right && left.y === right.y && left.x + left.width < right.x);

  await button(page, "Go to this step").click();
  await see(page, ".decision", "Main pass");
  await see(page, ".why h2", "job 3");
});
