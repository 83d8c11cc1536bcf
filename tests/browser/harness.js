// Serves dist/ under a sub-path, and opens it in Chromium as a user would.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname } from "node:path";
import { after } from "node:test";

import axe from "axe-core";
import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */

export const DIST = new URL("../../dist/", import.meta.url);
const SUB_PATH = "/some/where/";
/** @type {Record<string, string>} */
const TYPES = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".css": "text/css",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

/**
 * Starts a server on a free local port, and gives its address.
 * @param {(path: string) => Promise<string | Buffer>} content
 */
export async function serve(content) {
  const server = createServer(async (request, response) => {
    const path = new URL(request.url ?? "", "http://localhost").pathname.replace(/\/$/, "/index.html");
    const body = await content(path).catch(() => undefined);
    const headers = { "Content-Type": TYPES[extname(path)] ?? "text/plain", "Access-Control-Allow-Origin": "*" };
    response.writeHead(body === undefined ? 404 : 200, headers).end(body);
  });
  await new Promise((listening) => server.unref().listen(0, "127.0.0.1", () => listening(undefined)));
  return `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`;
}

const origin = await serve(async (path) => {
  assert.ok(path.startsWith(SUB_PATH));
  return readFile(new URL(path.slice(SUB_PATH.length), DIST));
});
export const SITE = origin + SUB_PATH;

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });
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
 * @param {Page} page
 * @param {string} name
 */
export const button = (page, name) => page.getByRole("button", { name, exact: true });

/**
 * Waits until a part of the page holds a text.
 * @param {Page} page
 * @param {string} selector
 * @param {string | RegExp} hasText
 */
export async function see(page, selector, hasText) {
  try {
    await page.locator(selector, { hasText }).first().waitFor();
  } catch {
    assert.fail(`no ${hasText} in ${selector}, which holds: ${await page.locator(selector).allInnerTexts()}`);
  }
}

/**
 * @param {Page} page
 * @param {Record<string, string>} files Texts by name.
 */
export async function drop(page, files) {
  await page.locator(".decision time").waitFor();
  const dataTransfer = await page.evaluateHandle((files) => {
    const data = new DataTransfer();
    for (const [name, text] of Object.entries(files)) data.items.add(new File([text], name));
    return data;
  }, files);
  await page.dispatchEvent(".app", "dragover", { dataTransfer });
  await page.dispatchEvent(".drop-target", "drop", { dataTransfer });
}

/**
 * @param {Page} page
 * @param {string} command
 */
export async function enter(page, command) {
  await button(page, "Terminal").click();
  await page.getByLabel("Command", { exact: true }).fill(command);
  await page.keyboard.press("Enter");
  await see(page, ".typed:last-of-type", command);
}

/** @param {Page} page */
export async function shareLink(page) {
  await button(page, "Share").click();
  await button(page, "Copy link").click();
  await see(page, ".toast", "Copied");
  await page.keyboard.press("Escape");
  return page.evaluate(() => navigator.clipboard.readText());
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
