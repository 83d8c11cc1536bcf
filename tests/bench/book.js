// Scrolls through the book's chapter with most demos as they load, and times the frames: node tests/bench/book.js

import { readFile } from "node:fs/promises";

import { chromium } from "playwright-core";

import { DIST, serve } from "../browser/server.js";

const PAGE = "book/limits.html";
const PIXELS_A_FRAME = 15;

const site = await serve((path) => readFile(new URL(path.slice(1), DIST)));
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });
const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, serviceWorkers: "block" });
await page.goto(`${site}/${PAGE}`);
await page.locator(".summary").first().waitFor();

for (const [name, step] of /** @type {const} */ ([["down, as the demos load", PIXELS_A_FRAME], ["back up", -PIXELS_A_FRAME]])) {
  const frames = await page.evaluate(async (step) => {
    const times = [];
    for (let last = await new Promise(requestAnimationFrame), top = -1; top !== scrollY; ) {
      top = scrollY;
      scrollBy(0, step);
      const now = await new Promise(requestAnimationFrame);
      times.push(now - last);
      last = now;
    }
    return times.sort((one, other) => one - other);
  }, step);
  const at = (/** @type {number} */ share) => frames[Math.floor(share * (frames.length - 1))].toFixed(0);
  console.log(`${name}: ${frames.length} frames; median ${at(0.5)} ms, 95% ${at(0.95)} ms, 99% ${at(0.99)} ms, longest ${at(1)} ms`);
}
console.log(`${await page.locator(".summary").count()} demos answered, in ${page.workers().length} worker`);
await browser.close();
