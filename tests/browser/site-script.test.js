// A site's job_submit.lua in the app, and what leaves of it.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { SITE, assertAccessible, button, linkTo, see, visit } from "./harness.js";

const REROUTES = readFileSync("tests/cases/puzzles/site-script-reroutes.case", "utf8");
const MOVED = "moved it from partition main to bigmem";

const hasInterpreter = (page) => page.evaluate(() => performance.getEntriesByType("resource").some(({ name }) => name.endsWith("lua.wasm")));

test("the interpreter comes with the first script, which is shared only by choice", async (t) => {
  const page = await visit(t, SITE);
  await button(page, "Share").click();
  await see(page, ".outgoing", "slurm.conf");
  assert.equal(await hasInterpreter(page), false);
  await page.keyboard.press("Escape");

  await page.goto(linkTo(REROUTES));
  await see(page, ".why", MOVED);
  assert.equal(await hasInterpreter(page), true);

  await button(page, "Share").click();
  await see(page, ".outgoing", '# job_submit: partition="bigmem"');
  assert.doesNotMatch(await page.locator(".outgoing").innerText(), /function/);
  await page.getByRole("checkbox", { name: /Include the site's script/ }).check();
  await see(page, ".outgoing", "function slurm_job_modify");
  await assertAccessible(page);
});

test("a script that runs away is stopped, and the answer says so", async (t) => {
  const page = await visit(t, linkTo(REROUTES.replace("  if (job", "  while true do end\n  if (job")));
  await see(page, ".why", "a million steps");
});

test("without the interpreter, the answer says that the script did not run", async (t) => {
  const page = await visit(t, SITE);
  await page.route("**/lua.wasm", (route) => route.abort());
  await page.goto(linkTo(REROUTES));
  await see(page, ".why", "the Lua interpreter is not loaded");
});
