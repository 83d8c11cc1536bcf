// The time before the engine, or the editor, has arrived.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";

import { button, edit, see, visit } from "./harness.js";
import { DIST, serve } from "./server.js";

const OTHER = "-- slurm.conf --\nNodeName=n1\nPartitionName=main Nodes=ALL Default=YES\n-- commands --\nsbatch -H\n";

/** A host that keeps these files back until `release` is called, and lacks those that are in `missing`. */
async function host(...held) {
  const missing = new Set();
  let release;
  const released = new Promise((done) => (release = done));
  const site = await serve(async (path) => {
    if (held.includes(path)) await released;
    return missing.has(path) ? undefined : readFile(new URL(path.slice(1), DIST));
  });
  return { site: `${site}/`, release, missing };
}

test("the opening answer needs no engine, and an edit is kept until that answers it", async (t) => {
  const { site, release } = await host("/engine_bg.wasm.xz", "/editor/editor.js");
  const page = await visit(t, site);
  await see(page, ".why h2", "job 5");
  await see(page, ".first-fix", "--time=");
  await page.locator(".timeline svg [data-job]").first().waitFor();
  await see(page, ".loading", "Loading the engine");
  assert.equal(await page.locator(".outdated").count(), 0);

  await page.locator(".preview").focus();
  await page.keyboard.press("Control+End");
  await page.keyboard.type("\nscontrol hold 55");
  await page.keyboard.press("Backspace");
  release();
  await see(page, ".cm-line", /^scontrol hold 5$/);
  await see(page, ".why .reason", "JobHeld");
  await page.locator(".loading").waitFor({ state: "detached" });
});

test("an edit outlasts a reload before the engine has come, and never has the example's answer", async (t) => {
  const { site, release } = await host("/engine_bg.wasm.xz");
  const page = await visit(t, site);
  await see(page, ".why h2", "job 5");
  await edit(page, "commands");
  await page.keyboard.type("\nscontrol hold 5");
  await page.locator(".outdated .why").waitFor();
  await see(page, ".loading", "answer");
  await page.reload();
  await see(page, ".editor", "scontrol hold 5");
  await see(page, ".loading", "answer");
  assert.equal(await page.locator(".verdict").count(), 0);
  release();
  await see(page, ".why .reason", "JobHeld");
});

test("a fix that is applied before the engine has come is carried out", async (t) => {
  const { site, release } = await host("/engine_bg.wasm.xz");
  const page = await visit(t, site);
  await button(page, "Apply").first().click();
  release();
  await see(page, ".toast", "The fix is applied");
});

test("a link shows nothing of the example while it waits", async (t) => {
  const { site, release } = await host("/engine_bg.wasm.xz");
  const page = await visit(t, `${site}#v1&${new URLSearchParams({ text: OTHER })}&end`);
  await see(page, ".loading", "answer");
  assert.equal(await page.locator(".verdict, .story:visible, .editor:visible").count(), 0);
  release();
  await see(page, ".why .reason", "JobHeld");
});

test("an engine that fails to load is told of, and the next edit tries again", async (t) => {
  const { site, missing } = await host();
  missing.add("/engine_bg.wasm.xz");
  const page = await visit(t, site);
  await see(page, ".why", "could not be loaded");
  missing.clear();
  await edit(page, "commands");
  await page.keyboard.insertText("\nscontrol hold 5");
  await see(page, ".why .reason", "JobHeld");
});

test("a missing file of the app is told of, and the recording is not needed", async (t) => {
  const { site, missing } = await host();
  missing.add("/opening.json");
  await see(await visit(t, site), ".why h2", "job 5");
  for (const file of ["/app_bg.wasm.xz", "/slurmscope.js"]) {
    missing.add(file);
    await see(await visit(t, site), "#app", "could not be loaded");
  }
});
