// Serves dist/ under a sub-path, and opens it in Chromium as a user would.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { after } from "node:test";

import axe from "axe-core";
import { chromium } from "playwright-core";

import { button } from "./gestures.js";
import { DIST, serve } from "./server.js";

export * from "./gestures.js";

/** @typedef {import("playwright-core").Page} Page */

const SUB_PATH = "/some/where/";

const origin = await serve(async (path) => {
  assert.ok(path.startsWith(SUB_PATH));
  return readFile(new URL(path.slice(SUB_PATH.length), DIST));
});
export const SITE = origin + SUB_PATH;

// An emulated GPU, and pages that Chromium makes ready for each new profile, would take a third of the tests' time.
const args = ["--disable-gpu", "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess"];
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium", args });
after(() => browser.close());

/**
 * Opens an address in a fresh profile. The test fails if the page throws or asks another host.
 * @param {import("node:test").TestContext} test
 * @param {string} address
 * @param {import("playwright-core").BrowserContextOptions} [options]
 */
export async function visit(test, address = SITE, options = {}) {
  const profile = await browser.newContext({
    viewport: { width: 1440, height: 900 },
    permissions: ["clipboard-read", "clipboard-write"],
    // Storing the whole site for each test would only slow them down.
    serviceWorkers: "block",
    ...options,
  });
  /** @type {string[]} */
  const faults = [];
  profile.on("weberror", (error) => faults.push(String(error.error())));
  profile.on("request", (request) => {
    const { origin: asked, protocol } = new URL(request.url());
    if (protocol !== "data:" && asked !== origin && asked !== new URL(address).origin) faults.push(request.url());
  });
  test.after(async () => {
    await profile.close();
    assert.deepEqual(faults, []);
  });
  const page = await profile.newPage();
  await page.goto(address);
  return page;
}

/**
 * The plain form of a link.
 * @param {string} text
 */
export const linkTo = (text) => `${SITE}#v1&${new URLSearchParams({ text })}&end`;

/**
 * Clicks a button, and gives the text of the file that it saves.
 * @param {Page} page
 * @param {string} name
 */
export async function saved(page, name) {
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, name).click()]);
  return readFile(await download.path(), "utf8");
}

/** @param {Page} page */
export async function assertAccessible(page) {
  await page.evaluate(axe.source);
  const { violations } = /** @type {import("axe-core").AxeResults} */ (await page.evaluate("axe.run()"));
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  const places = serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
  assert.deepEqual(places, []);
}
