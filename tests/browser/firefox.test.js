// The main flow in Firefox, driven over WebDriver BiDi.

import { readFile } from "node:fs/promises";
import { test } from "node:test";

import { firefox } from "playwright-core";

import { mainFlow } from "./main-flow.js";
import { DIST, serve } from "./server.js";

test("the main flow works in Firefox", async (t) => {
  const site = await serve((path) => readFile(new URL(path.slice(1), DIST)));
  // This channel is a stock Firefox over BiDi, and not Playwright's own build.
  const browser = await firefox.launch({ channel: "moz-firefox", executablePath: process.env.FIREFOX ?? "/usr/bin/firefox-esr" });
  t.after(() => browser.close());
  await mainFlow(`${site}/`, async (address) => {
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
    await page.goto(address);
    return page;
  });
});
