// Life without a network, and the change to a newer build.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { appendFileSync, cpSync, mkdtempSync, rmSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";

import { see, visit } from "./harness.js";
import { DIST, serve } from "./server.js";

/** Opens a copy of the site, whose host the test can change or take down, and waits until it is stored. */
async function visitCopy(t) {
  const host = { folder: mkdtempSync(join(tmpdir(), "slurmscope-")), isUp: true };
  t.after(() => rmSync(host.folder, { recursive: true }));
  cpSync(DIST, host.folder, { recursive: true });
  const site = await serve(async (path) => (host.isUp ? readFile(join(host.folder, path)) : undefined));
  const page = await visit(t, `${site}/`, { serviceWorkers: "allow" });
  await page.waitForFunction(() => navigator.serviceWorker.controller);
  return { host, page };
}

function publish(folder, mark) {
  for (const file of ["slurmscope.js", "embed/frame.js"]) appendFileSync(join(folder, file), `\nglobalThis.build = "${mark}";`);
  execFileSync(process.execPath, ["web/offline/build.js", folder]);
}

/** The state in which the browser's look for a newer build leaves that build. */
const update = (page) =>
  page.evaluate(async () => {
    const { installing } = await (await navigator.serviceWorker.ready).update();
    return new Promise((done) => installing.addEventListener("statechange", () => done(installing.state)));
  });

const isServed = (page, mark) => page.evaluate(async (mark) => (await (await fetch("embed/frame.js")).text()).includes(mark), mark);

test("after one visit it works offline, with the parts that the visit did not use", async (t) => {
  const { host, page } = await visitCopy(t);
  host.isUp = false;
  await page.context().setOffline(true);
  await page.reload();
  await see(page, ".why h2", "job 5");
  await page.getByRole("button", { name: "Lessons" }).click();
  await page.getByText("Backfill's horizon").waitFor();
});

test("the Lua interpreter is stored once a scenario has needed it", async (t) => {
  const { host, page } = await visitCopy(t);
  const isStored = () => page.evaluate(async () => Boolean(await caches.match("lua.wasm")));
  assert.equal(await isStored(), false);
  const text = await readFile("tests/cases/puzzles/site-script-reroutes.case", "utf8");
  await page.goto(`${page.url().split("#")[0]}#v1&${new URLSearchParams({ text })}&end`);
  await see(page, ".why", "moved it from partition main to bigmem");
  host.isUp = false;
  await page.context().setOffline(true);
  await page.reload();
  await see(page, ".why", "moved it from partition main to bigmem");
});

test("a newer build takes over whole, when the page is next opened and left alone", async (t) => {
  const { host, page } = await visitCopy(t);
  publish(host.folder, "newer");
  assert.equal(await update(page), "installed");
  assert.equal(await isServed(page, "newer"), false, "an open page keeps its own build");

  // Keys come from the page's first moment on, however slow the test is.
  await page.addInitScript(() => {
    if (sessionStorage.isTyping) setInterval(() => dispatchEvent(new KeyboardEvent("keydown", { key: "Shift" })), 50);
  });
  await page.evaluate(() => (sessionStorage.isTyping = "yes"));
  await page.reload();
  await page.waitForFunction(() => performance.getEntriesByName(new URL("offline.js", location.href).href).length);
  await page.waitForTimeout(2000);
  assert.equal(await isServed(page, "newer"), false, "a page in use is not reloaded");

  await page.evaluate(() => sessionStorage.removeItem("isTyping"));
  await page.reload({ waitUntil: "commit" });
  await page.waitForFunction(() => globalThis.build === "newer");
  await see(page, ".why h2", "job 5");
  assert.equal(await isServed(page, "newer"), true);
  assert.equal(await page.evaluate(async () => (await caches.keys()).length), 1);
});

test("a host that has files of two builds is passed over", async (t) => {
  const { host, page } = await visitCopy(t);
  publish(host.folder, "newer");
  cpSync(new URL("slurmscope.js", DIST), join(host.folder, "slurmscope.js"));
  assert.equal(await update(page), "redundant");
  await page.reload();
  await see(page, ".why h2", "job 5");
  assert.equal(await isServed(page, "newer"), false);
});
