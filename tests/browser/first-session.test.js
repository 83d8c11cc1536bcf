// What a newcomer does first.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { inflateSync } from "node:zlib";

import { FILES } from "./cluster.js";
import { button, drop, edit, see, shareLink, visit } from "./harness.js";

test("the page opens on a waiting job and its explanation", async (t) => {
  const page = await visit(t);
  await see(page, ".why h2", "job 5");
  await see(page, ".reason", "Priority");
  await see(page, ".summary", "job 3");
  await see(page, ".fixes", "--time=");
  await see(page, ".timeline", "job 5, planned");
});

test("a dropped configuration leads to a reason and to a link that shows the same", async (t) => {
  const page = await visit(t);
  await drop(page, FILES);
  await see(page, ".map", "pear2");

  await button(page, "Job").last().click();
  await page.getByLabel("GPUs per node").fill("gpu:1");
  await page.getByLabel("Tasks", { exact: true }).fill("1");
  for (const job of [1, 2, 3]) {
    await button(page, "Submit and schedule").click();
    await page.locator(".queue").getByRole("button", { name: `Job ${job}` }).waitFor();
  }
  await see(page, ".why h2", "job 3");
  await see(page, ".reason", "Resources");
  await see(page, ".summary", /gpu/i);

  await button(page, "Step back (←)").click();
  await see(page, ".decision strong", "Main pass");
  await page.keyboard.press("2");
  await page.keyboard.press("ArrowRight");
  await see(page, ".decision strong", /Backfill.*job 3/);
  await page.keyboard.press("3");
  await page.getByRole("button", { name: "Fit on each node" }).click();
  await see(page, ".stages [aria-current]", "Fit on each node");
  const step = await page.locator(".decision").innerText();

  const link = await shareLink(page);
  const text = inflateSync(Buffer.from(link.split("&z=")[1], "base64url")).toString();
  assert.match(text, /NodeName=node3 Gres=gpu:2/);
  assert.doesNotMatch(text, /hunter2|plum/);

  const other = await visit(t, link);
  await see(other, ".why h2", "job 3");
  assert.equal(await other.locator(".decision").innerText(), step.replace("plum", "node3").replace("pear", "node"));
});

test("choosing a job in one view marks it in all", async (t) => {
  const page = await visit(t);
  await page.locator('.timeline [data-job="2"]').last().click();
  await see(page, ".why h2", "job 2");
  await see(page, ".queue .chosen", "bob");
  await page.locator('.map [data-job="2"] [stroke="currentColor"]').waitFor();

  await page.locator('.map [data-node="n4"] text').last().click();
  await see(page, ".why h2", "n4");
});

test("a finding leads to its line, and a fix is one click", async (t) => {
  const page = await visit(t);
  await see(page, ".fixes", "--time=");
  await page.locator(".why .finding .link").first().click();
  await page.waitForFunction(() => String(getSelection()).includes("sbatch"));

  await button(page, "Copy as text").click();
  await see(page, ".toast", "Copied");
  assert.match(await page.evaluate(() => navigator.clipboard.readText()), /Priority[^]*--time=/);

  await button(page, "Apply").first().click();
  await see(page, ".reason", "RUNNING");
  await page.locator(".toast").getByRole("button", { name: "Undo" }).click();
  await see(page, ".reason", "Priority");
});

test("play runs from the start by itself", async (t) => {
  const page = await visit(t);
  await see(page, ".reason", "Priority");
  await button(page, "Play").click();
  await see(page, ".track [aria-current]", "job 2");
  await button(page, "Pause").click();
  await button(page, "Play").waitFor();
});

test("a pasted mail thread leads to its cause, and says what was assumed", async (t) => {
  const page = await visit(t);
  await button(page, "Your cluster").click();
  await see(page, "dialog pre", "scontrol");
  await page.getByLabel("Pasted output").fill(await readFile(new URL("../cases/mail/eighth-gpu.txt", import.meta.url), "utf8"));
  await button(page, "Import the paste").click();
  await see(page, ".verdict", "--oversubscribe");
  await see(page, ".assumptions", "To settle it");

  await button(page, "Your cluster").click();
  await page.getByLabel("Pasted output").fill("$ scontrol show config\nSelectTypeParameters = CR_CORE\nMaxArraySize = 77\n");
  await button(page, "Import the paste").click();
  await edit(page, "slurm.conf");
  await see(page, ".editor", /MaxArraySize=77[^]*apollo/);
});
