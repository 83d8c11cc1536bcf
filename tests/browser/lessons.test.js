// Taking a lesson, and writing one.

import assert from "node:assert/strict";
import { test } from "node:test";

import { button, edit, enter, pick, pressByKeys, see, shareLink, tabTo, visit } from "./harness.js";

test("a lesson can be done by keyboard alone, and is remembered", async (t) => {
  const page = await visit(t);
  await pressByKeys(button(page, "Lessons"));
  await pressByKeys(page.getByRole("button", { name: /Memory Get all six/ }));
  await see(page, ".queue", "samples");
  assert.doesNotMatch(await page.locator(".app").innerText(), /RUNNING|Challenge|Why does/);

  await pressByKeys(button(page, "All six, as there are eight cores."));
  await see(page, ".prediction", "Not quite");
  await see(page, ".queue", "RUNNING");
  await pressByKeys(button(page, "Hint"));
  await see(page, ".hints", "16000 MB");

  await tabTo(page.getByRole("textbox", { name: "Text of commands" }));
  await page.locator(".cm-focused").waitFor();
  await page.keyboard.press("Control+Home");
  for (let letters = 0; letters < "alice$ sbatch".length; letters++) await page.keyboard.press("ArrowRight");
  await page.keyboard.type(" --mem=1G");
  await see(page, ".goals .met", "All six run");
  await see(page, ".goals :not(.met)", "Memory=1024");
  for (const key of ["Backspace", "Backspace"]) await page.keyboard.press(key);
  await page.keyboard.type("2500");
  await see(page, ".solved", "Solved");

  await pressByKeys(button(page, "Next lesson"));
  await see(page, ".lesson h2", "Memory costs cores");
  await page.reload();
  await see(page, ".lesson h2", "Memory costs cores");
  await pressByKeys(button(page, "Lessons"));
  await see(page, ".cards button:has(em)", "Get all six");
  assert.equal(await page.locator(".cards em").count(), 1);
});

test("a cheat is turned down kindly, and a reset undoes it", async (t) => {
  const page = await visit(t);
  await pick(page, "Lessons", "Backfill");
  await button(page, "No, the node stays idle.").click();
  await see(page, ".prediction", "Right.");
  await enter(page, "scancel 2");
  await see(page, ".challenge .caution", "other jobs matter");
  await button(page, "Reset").click();
  await see(page, ".goals", "Job 3 has");
  for (const name of ["Hint", "Hint", "Show the solution", "Apply the solution"]) await button(page, name).click();
  await see(page, ".solved", "Solved");
});

test("a trainer adapts a lesson, is told its faults, and hands it out", async (t) => {
  const page = await visit(t);
  await pick(page, "Lessons", "Backfill");
  await button(page, "Adapt this lesson").click();
  await see(page, ".review", "It is sound");
  await edit(page, "lesson");
  await page.keyboard.insertText("\nGoal: Impossible | mine NumNodes=9");
  await see(page, ".review", "The solution fails");
  await page.keyboard.press("Control+z");
  await see(page, ".review", "It is sound");
  await button(page, "Forms").click();
  await page.getByRole("button", { name: "NodeName=" }).click();
  await page.getByLabel("Names").fill("ours[1-3]");
  await button(page, "Save").click();
  await see(page, ".map", "ours3");

  const learner = await visit(t, await shareLink(page));
  await see(learner, ".choices", "stays idle");
  await see(learner, ".map", "ours3");
  assert.equal(await button(learner, "lesson").count(), 0);
});
