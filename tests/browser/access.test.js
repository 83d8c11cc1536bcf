// Every view is accessible, in both themes, and fits a phone.

import assert from "node:assert/strict";
import { test } from "node:test";

import { assertAccessible, button, edit, pick, pressByKeys, see, visit } from "./harness.js";

/** @type {import("playwright-core").BrowserContextOptions[]} */
const SCREENS = [
  { colorScheme: "light", viewport: { width: 1440, height: 900 } },
  { colorScheme: "dark", viewport: { width: 360, height: 740 } },
];

for (const screen of SCREENS) {
  test(`${screen.colorScheme}, ${screen.viewport?.width} px wide`, async (t) => {
    const page = await visit(t, undefined, { ...screen, reducedMotion: "reduce" });
    /** @param {string} selector */
    const check = async (selector) => {
      await page.locator(selector).first().waitFor();
      await assertAccessible(page);
      assert.ok(await page.locator(".app").evaluate((app) => app.scrollWidth <= app.clientWidth), selector);
    };
    await see(page, ".fixes", "--time=");
    await page.locator(".describe").scrollIntoViewIfNeeded();
    await check(".preview");
    await edit(page, "commands");
    await page.keyboard.type("\nnonsense");
    await check(".cm-lintRange-error");
    await button(page, "Forms").click();
    await check(".entries");
    for (const key of ["3", "ArrowLeft", "ArrowLeft"]) await page.keyboard.press(key);
    await button(page, "Terminal").click();
    await check(".stages");

    await button(page, "Your cluster").click();
    await check("dialog textarea");
    await page.keyboard.press("Escape");
    await button(page, "Share").click();
    await check("dialog input");
    await page.keyboard.press("Escape");
    await button(page, "Gallery").click();
    await check(".cards");

    await page.getByRole("button", { name: "First come" }).click();
    await button(page, "Settings").click();
    await button(page, "Priority and limits").click();
    await check(".accounts");
    await button(page, "Job").last().click();
    await button(page, "Workload").click();
    await check(".boards svg[role=img]");
    await button(page, "Compare").click();
    await button(page, "Pin this run").click();
    await button(page, "Run").click();
    await check(".moved");

    await pick(page, "Lessons", "Backfill");
    await check(".choices");
    for (const name of ["Yes, as that node is idle.", "Hint", "Hint", "Show the solution", "Apply the solution"]) {
      await button(page, name).click();
    }
    await check(".solved");
    await button(page, "Lessons").click();
    await check(".cards em");
    await button(page, "Write a lesson from this scenario").click();
    await check(".review p");
  });
}

test("a job can be chosen and a fix applied by keyboard alone", async (t) => {
  const page = await visit(t);
  await see(page, ".fixes", "--time=");
  await pressByKeys(button(page, "Apply").first());
  await see(page, ".reason", "RUNNING");
  await pressByKeys(page.locator(".queue").getByRole("button", { name: "Job 3" }));
  await see(page, ".why h2", "job 3");
});
