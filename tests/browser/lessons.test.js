// Taking a lesson, and writing one.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { button, edit, linkTo, pick, pressByKeys, see, shareLink, tabTo, visit } from "./harness.js";

const MEMORY = readFileSync(new URL("../../web/lessons/04-memory.case", import.meta.url), "utf8");

/** Enters a command that must come to stand under this user's prompt. Only root is chosen by hand. */
async function type(page, user, command) {
  await button(page, "Terminal").click();
  if (user === "root") await page.locator(".terminal").getByLabel("User").selectOption("root");
  await page.getByLabel("Command", { exact: true }).fill(command);
  await page.keyboard.press("Enter");
  await see(page, ".typed", user === "root" ? command : `${user}$ ${command}`);
}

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
  await type(page, "root", "scancel 2");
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

test("a fix in the terminal is the learner's, and counts", async (t) => {
  const page = await visit(t);
  await pick(page, "Lessons", "Backfill");
  await button(page, "No, the node stays idle.").click();
  await type(page, "alice", "scontrol update JobId=3 TimeLimit=100");
  await see(page, ".solved", "Solved");

  await pick(page, "Lessons", "Refused, waiting");
  await page.locator(".choices button").first().click();
  await type(page, "alice", "sbatch -J hungry -c2 --mem=8G -t 30");
  await see(page, ".goals .met", "hungry");
  await type(page, "alice", "scontrol update JobName=long TimeLimit=4:00:00");
  await see(page, ".solved", "Solved");
  await page.locator(".add").getByRole("button", { name: "Backfill" }).click();
  await see(page, ".decision", "Backfill");
  await see(page, ".solved", "Solved");
});

test("progress belongs to a lesson's content, also if it was stored under its title", async (t) => {
  const page = await visit(t);
  const stored = { version: 1, lessons: [{ title: "Memory", choice: "One.", hints: 3, solved: true }] };
  await page.evaluate((json) => localStorage.setItem("slurmscope.lessons", json), JSON.stringify(stored));
  await page.reload();
  await pick(page, "Lessons", "Memory");
  await see(page, ".hints", "Anything from");

  await page.goto(linkTo(MEMORY.replaceAll("n1", "ours1")));
  await see(page, ".map", "ours1");
  assert.equal(await page.locator(".challenge").count(), 0);
  await button(page, "One.").click();
  await see(page, ".challenge", "Hint");
  assert.equal(await page.locator(".hints li").count(), 0);

  await button(page, "Lessons").click();
  await see(page, ".cards button:has(em)", "Get all six");
  await button(page, "Forget my progress").click();
  await page.locator(".cards em").waitFor({ state: "detached" });
  await page.locator(".toast").getByRole("button", { name: "Undo" }).click();
  await see(page, ".cards button:has(em)", "Get all six");
});

test("a faulty lesson is named so when it is handed out, and a renamed one still works", async (t) => {
  const page = await visit(t);
  await pick(page, "Lessons", "Memory");
  await button(page, "Adapt this lesson").click();
  await edit(page, "slurm.conf");
  await page.keyboard.insertText("\nBogus=1");
  await see(page, ".review", "Bogus");
  await button(page, "Hand it out").click();
  await see(page, "dialog .caution", "Bogus");

  await page.getByRole("checkbox", { name: /Use other names/ }).check();
  await see(page, ".outgoing", "You: user1");
  const learner = await visit(t, await page.getByLabel("Link", { exact: true }).inputValue());
  for (const name of ["One.", "Hint", "Hint", "Show the solution", "Apply the solution"]) await button(learner, name).click();
  await see(learner, ".solved", "Solved");
  await see(learner, ".queue", "user1");
});
