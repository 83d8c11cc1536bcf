// What a user does on the page.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";

/** @typedef {import("playwright-core").Page} Page */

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
  await page.locator(".decision time, .comparing").first().waitFor();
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

/**
 * Types into the search box, and takes the best match.
 * @param {Page} page
 * @param {string} text
 */
export async function find(page, text) {
  const box = page.getByLabel("Search", { exact: true });
  await box.fill(text);
  await box.press("Enter");
}

/** @param {Page} page */
export async function shareLink(page) {
  await button(page, "Share").click();
  const link = await page.getByLabel("Link", { exact: true }).inputValue();
  await page.keyboard.press("Escape");
  return link;
}

/**
 * Moves the focus to an element with the Tab key alone.
 * @param {import("playwright-core").Locator} target
 */
export async function tabTo(target) {
  await target.waitFor();
  for (let tabs = 0; !(await target.evaluate((element) => element.matches(":focus"))); tabs++) {
    assert.ok(tabs < 200, "Tab never reaches it");
    await target.page().keyboard.press("Tab");
  }
}

/** @param {import("playwright-core").Locator} target */
export async function pressByKeys(target) {
  await tabTo(target);
  await target.page().keyboard.press("Enter");
}

/**
 * Opens a card of the gallery or of the lessons.
 * @param {Page} page
 * @param {"Gallery" | "Lessons"} list
 * @param {string} title
 */
export async function pick(page, list, title) {
  await button(page, list).click();
  await page.locator(".cards strong", { hasText: title }).first().click();
  await see(page, list === "Lessons" ? ".lesson h2" : ".story h2", title);
}

/**
 * Shows a file in the editor, and puts the cursor at its end.
 * @param {Page} page
 * @param {string} file
 */
export async function edit(page, file) {
  if (await page.locator(".folded-away").count()) await button(page, "Show the editor").click();
  await page.locator(".files").getByRole("button", { name: file, exact: true }).click();
  await page.locator(".editor").hover();
  await page.locator(".cm-content").focus();
  await page.keyboard.press("Control+End");
}

/**
 * Presses Ctrl+V with the focus on nothing.
 * @param {Page} page
 * @param {string} text
 */
export async function paste(page, text) {
  await page.locator(".masthead").waitFor();
  await page.evaluate((text) => navigator.clipboard.writeText(text), text);
  await page.locator("h1").click();
  await page.keyboard.press("Control+v");
}

/**
 * Another tab of the same browser, once it shows a scenario.
 * @param {Page} page
 */
export async function secondTab(page) {
  const other = await page.context().newPage();
  await other.goto(page.url().split("#")[0]);
  await other.locator(".decision time").waitFor();
  return other;
}

/**
 * Saves each scenario on the shelf as a file, and gives their texts, the latest first.
 * @param {Page} page
 * @param {number} least How many to wait for.
 */
export async function shelved(page, least = 1) {
  await button(page, "Shelf").click();
  const buttons = page.getByRole("button", { name: "Save as a file, with nothing left out" });
  await buttons.nth(least - 1).waitFor();
  const texts = [];
  for (const save of await buttons.all()) {
    const [download] = await Promise.all([page.waitForEvent("download"), save.click()]);
    texts.push(await readFile(await download.path(), "utf8"));
    // Chromium drops downloads that come faster than ten in a second.
    await page.waitForTimeout(110);
  }
  await page.keyboard.press("Escape");
  return texts;
}
