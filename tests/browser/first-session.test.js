// What a newcomer does first.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";

import { SITE, button, see, visit } from "./harness.js";
import { mainFlow } from "./main-flow.js";

test("the page opens on a waiting job and its explanation", async (t) => {
  const page = await visit(t);
  await see(page, ".why h2", "job 5");
  await see(page, ".reason", "Priority");
  await see(page, ".summary", "job 3");
  await see(page, ".fixes", "--time=");
  await see(page, ".timeline", "job 5, planned");
});

test("a dropped configuration leads to a reason and to a link that shows the same", (t) =>
  mainFlow(SITE, (address) => visit(t, address)));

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
  await page.locator(".why .link").first().click();
  await page.waitForFunction(() => String(getSelection()).includes("sbatch"));

  await button(page, "Copy as text").click();
  await see(page, ".toast", "Copied");
  assert.match(await page.evaluate(() => navigator.clipboard.readText()), /Priority[^]*--time=/);

  await button(page, "Apply").first().click();
  await see(page, ".reason", "RUNNING");
  await button(page, "Undo").click();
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
});
