// Times a first visit over a slow line, from a host that gzips.

import { readFile, readdir } from "node:fs/promises";
import { gzipSync } from "node:zlib";

import { DIST, serve } from "../browser/server.js";

const BYTES_PER_SECOND = 1_600_000 / 8;
const LINE = { offline: false, latency: 150, downloadThroughput: BYTES_PER_SECOND, uploadThroughput: BYTES_PER_SECOND };

async function gzippingHost() {
  const files = new Map();
  for (const name of await readdir(DIST, { recursive: true })) {
    if (name.includes(".")) files.set(`/${name}`, gzipSync(await readFile(new URL(name, DIST))));
  }
  return serve(async (path) => files.get(path), { "Content-Encoding": "gzip" });
}

/**
 * Seconds from the start of the visit until the opening answer shows, and until that to an edit made at once.
 * @param {import("playwright-core").Browser} browser
 */
export async function firstVisit(browser) {
  const site = await gzippingHost();
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  const session = await page.context().newCDPSession(page);
  await session.send("Network.enable");
  await session.send("Network.emulateNetworkConditions", LINE);
  /** @param {string} words */
  const secondsUntil = async (words) => {
    const shows = (/** @type {string} */ words) => document.querySelector(".why")?.textContent?.includes(words) && performance.now();
    return Number(await (await page.waitForFunction(shows, words, { timeout: 120_000 })).jsonValue()) / 1000;
  };
  await page.goto(`${site}/`, { waitUntil: "commit" });
  const opening = await secondsUntil("Tried fix");
  await page.locator(".editor [role=textbox]").focus();
  await page.keyboard.press("Control+End");
  await page.keyboard.type("\nscontrol hold 5");
  const edit = await secondsUntil("JobHeld");
  await page.close();
  return { opening, edit };
}
