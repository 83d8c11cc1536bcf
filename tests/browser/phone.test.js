// On a phone, what a tap brings about may be screens away.

import assert from "node:assert/strict";
import { test } from "node:test";

import { button, see, visit } from "./harness.js";
import { PHONE } from "./tools.js";

const comesIntoSight = (page, selector) =>
  page.waitForFunction((selector) => {
    const { top, bottom } = document.querySelector(selector)?.getBoundingClientRect() ?? {};
    return top >= 0 && bottom <= innerHeight;
  }, selector);

test("a tap leads to the answer, the line or the field that it is about", async (t) => {
  const page = await visit(t, undefined, PHONE);
  await page.locator(".queue").getByLabel("Job 3").tap();
  await see(page, ".toast", "Job 3 is chosen");
  await button(page, "See the answer").tap();
  await see(page, ".why h2", "job 3");
  await comesIntoSight(page, ".why h2");

  await button(page, "line 20").first().tap();
  await comesIntoSight(page, ".editor");
  for (const row of [".describe > .panel-head", ".boards > .tabs"]) {
    const tops = await page.locator(`${row} > *`).evaluateAll((all) => all.map((one) => one.getBoundingClientRect().top));
    assert.ok(Math.max(...tops) - Math.min(...tops) < 10, `${row} wraps`);
  }

  await button(page, "Your cluster").tap();
  await comesIntoSight(page, "dialog .primary");
});
