// Work is kept on the shelf, whatever is opened, undone or done in another tab.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";

import { SITE, assertAccessible, button, drop, edit, enter, linkTo, pick, secondTab, see, shelved, visit } from "./harness.js";

const SENT = "Sent by a colleague\n-- slurm.conf --\nNodeName=far\nPartitionName=p Nodes=far Default=YES\n";
const sample = async (version) => JSON.parse(await readFile(new URL(`stored/${version}.json`, import.meta.url), "utf8"));
const inToast = (page, name) => page.locator(".toast").getByRole("button", { name, exact: true });
const lacks = (page, selector, hasText) => page.locator(selector, { hasText }).waitFor({ state: "detached" });

test("a reload keeps the last keys, the step, the history and the pinned run", async (t) => {
  const page = await visit(t);
  await button(page, "Compare").click();
  await button(page, "Pin this run").click();
  await edit(page, "commands");
  await page.keyboard.type("\n# last");
  await page.reload();
  await see(page, ".editor", "# last");
  await button(page, "Unpin").waitFor();

  await button(page, "Schedule").click();
  await page.keyboard.press("Control+z");
  await lacks(page, ".editor", "# last");
  await button(page, "Step back (←)").click();
  await see(page, ".track [aria-current]", "main pass");
  await page.reload();
  await see(page, ".track [aria-current]", "main pass");
  await button(page, "Redo").click();
  await see(page, ".editor", "# last");
});

test("an undo in the instant in which the page is left is kept", async (t) => {
  const page = await visit(t);
  await enter(page, "sbatch -J mine -n1 -t5");
  await page.evaluate(() => {
    dispatchEvent(new KeyboardEvent("keydown", { key: "z", ctrlKey: true }));
    dispatchEvent(new PageTransitionEvent("pagehide"));
    Storage.prototype.setItem = IDBObjectStore.prototype.put = () => {
      throw new Error("the page is gone");
    };
  });
  await page.reload();
  await button(page, "Redo").click();
  await see(page, ".queue", "mine");
});

test("a link, a file and an example each open beside the user's work", async (t) => {
  const page = await visit(t);
  await enter(page, "sbatch -J mine -n1 -t5");
  await page.goto(linkTo(SENT));
  await see(page, ".story", "Sent by a colleague");
  await enter(page, "sbatch -J theirs");
  await drop(page, { "saved.case": SENT.replace("Sent", "Saved") });
  await see(page, ".story", "Saved by a colleague");
  await inToast(page, "Go back").click();
  await see(page, ".queue", "theirs");

  await pick(page, "Gallery", "A node is idle");
  await edit(page, "slurm.conf");
  await page.keyboard.press("Control+z");
  await page.reload();
  await see(page, ".why h2", "job 5");
  const [theirs, mine, ...others] = await shelved(page, 2);
  assert.equal(theirs, `${SENT}-- commands --\nsbatch -J theirs\n`);
  assert.match(mine, /-J mine/);
  assert.deepEqual(others, []);
});

test("a fix and the typing after it are undone one at a time, and redone", async (t) => {
  const page = await visit(t);
  await button(page, "Apply").first().click();
  await inToast(page, "Undo").click();
  await see(page, ".reason", "Priority");
  await button(page, "Redo").click();
  await see(page, ".reason", "RUNNING");
  await edit(page, "commands");
  await page.keyboard.type("\n# one\n# two");
  await button(page, "Undo").click();
  await see(page, ".editor", /# one$/);
  await page.keyboard.press("Control+z");
  await lacks(page, ".editor", "# one");
  await see(page, ".reason", "RUNNING");
  await page.keyboard.press("Control+Shift+z");
  await see(page, ".editor", "# one");
});

test("a fix at an earlier step leaves the later commands in the original", async (t) => {
  const page = await visit(t);
  await enter(page, "sbatch -J later -n1 -t5");
  await button(page, "Step back (←)").click();
  await see(page, ".decision", "Backfill pass");
  await page.locator(".queue").getByRole("button", { name: "Job 5" }).click();
  await see(page, ".fixes", "--time=");
  await button(page, "Apply").first().click();
  await see(page, ".toast", "in a copy");
  await see(page, ".reason", "RUNNING");
  await inToast(page, "Go back").click();
  await see(page, ".editor", "-J later");
  assert.equal((await shelved(page, 2)).length, 2);
});

test("two tabs follow each other, and looking writes nothing", async (t) => {
  const page = await visit(t);
  await enter(page, "sbatch -J first -n1 -t5");
  await shelved(page);
  const other = await secondTab(page);
  await enter(page, "sbatch -J second -n1 -t5");
  await other.keyboard.press("ArrowLeft");
  await other.setViewportSize({ width: 1300, height: 800 });
  await see(other, ".editor", "-J second");
  await enter(other, "sbatch -J third -n1 -t5");
  await see(page, ".queue", "third");
  await page.reload();
  await see(page, ".editor", /first[^]*second[^]*third/);
  assert.equal((await shelved(page)).length, 1);
});

test("if two tabs edit at once, both versions are kept", async (t) => {
  const page = await visit(t);
  await enter(page, "sbatch -J first -n1 -t5");
  await shelved(page);
  await page.context().addInitScript(() => Object.defineProperty(BroadcastChannel.prototype, "onmessage", { set() {} }));
  const deaf = await secondTab(page);
  await enter(page, "sbatch -J left -n1 -t5");
  await shelved(page);
  await enter(deaf, "sbatch -J right -n1 -t5");
  await see(deaf, ".toast", "Both versions");
  const names = (await shelved(page, 2)).map((text) => text.match(/left|right/g));
  assert.deepEqual(names, [["right"], ["left"]]);
});

test("a scenario is renamed, copied and deleted, and comes back", async (t) => {
  const page = await visit(t);
  await enter(page, "sbatch -J mine -n1 -t5");
  await button(page, "Shelf").click();
  await button(page, "Rename").click();
  await page.getByLabel("Name", { exact: true }).press("Escape");
  await page.getByLabel("Name", { exact: true }).waitFor({ state: "detached" });
  await button(page, "Rename").click();
  await page.getByLabel("Name", { exact: true }).fill("<b>Ours</b>");
  await page.keyboard.press("Enter");
  await button(page, "Make a copy").click();
  await see(page, ".shelf", "<b>Ours</b> (copy)");
  await button(page, "Delete").first().click();
  await see(page, ".deleted summary", "1");
  await assertAccessible(page);
  await inToast(page, "Undo").click();
  await lacks(page, ".deleted", "Deleted");
  await page.keyboard.press("Escape");
  const [copy, original] = await shelved(page, 2);
  assert.equal(copy, original);
});

test("progress merges across tabs, forgetting it is undone, and an adaptation is kept", async (t) => {
  const page = await visit(t);
  const other = await secondTab(page);
  await pick(other, "Lessons", "Memory");
  await other.locator(".choices button").first().click();
  await page.bringToFront();
  await pick(page, "Lessons", "Backfill");
  await page.locator(".choices button").first().click();
  await button(page, "Lessons").click();
  await button(page, "Forget my progress").click();
  await inToast(page, "Undo").click();
  for (const tab of [other, page]) {
    await tab.bringToFront();
    await tab.reload();
    await tab.locator(".challenge").waitFor();
  }

  await button(page, "Adapt this lesson").click();
  await edit(page, "lesson");
  await page.keyboard.insertText("\nHint: Mine.");
  await button(page, "Try it").click();
  await button(page, "Leave the lesson").waitFor();
  assert.match((await shelved(page))[0], /Hint: Mine\./);
});

test("running time leaves a form open", async (t) => {
  const page = await visit(t);
  await button(page, "Terminal").click();
  await page.getByLabel("Let time run").check();
  await button(page, "Forms").click();
  await page.getByRole("button", { name: "NodeName=n[1-4]" }).click();
  await page.getByLabel("Names").fill("half");
  const clock = await page.locator(".decision time").innerText();
  await lacks(page, ".decision time", clock);
  assert.equal(await page.getByLabel("Names").inputValue(), "half");
});

test("refused storage is told of until it works, and leaving is asked about", async (t) => {
  const page = await visit(t);
  await page.evaluate(() => {
    const { put } = IDBObjectStore.prototype;
    globalThis.makeRoom = () => (IDBObjectStore.prototype.put = put);
    IDBObjectStore.prototype.put = () => {
      throw new DOMException("full", "QuotaExceededError");
    };
  });
  await enter(page, "sbatch -J mine -n1 -t5");
  await see(page, ".refused[role=alert]", "refuses to store");
  assert.match((await shelved(page))[0], /-J mine/);
  const asked = page.waitForEvent("dialog");
  await page.close({ runBeforeUnload: true });
  await (await asked).dismiss();
  await page.evaluate(() => void globalThis.makeRoom());
  await lacks(page, "[role=alert]", "refuses to store");
  await see(await secondTab(page), ".queue", "mine");
});

test("an engine that can't be fetched gives plain words, and loses no command", async (t) => {
  const page = await visit(t, `${SITE}icon.svg`);
  await page.context().route("**/engine.js", (route) => route.abort());
  await page.goto(SITE);
  await see(page, "[role=alert]", "could not be loaded");
  await button(page, "Terminal").click();
  const prompt = page.getByLabel("Command", { exact: true });
  await prompt.fill("sbatch -J mine");
  await Promise.all([page.context().waitForEvent("requestfailed"), page.keyboard.press("Enter")]);
  await see(page, "[role=alert]", "could not be loaded");
  assert.equal(await prompt.inputValue(), "sbatch -J mine");
  await page.context().unrouteAll();
  await page.keyboard.press("Enter");
  await see(page, ".queue", "mine");
});

test("storage of version 1 opens whole", async (t) => {
  const [page, stored] = [await visit(t, `${SITE}icon.svg`), await sample(1)];
  await page.evaluate((stored) => Object.entries(stored).forEach(([area, items]) => Object.assign(globalThis[area], items)), stored);
  await page.goto(SITE);
  await see(page, ".story", "My visit");
  await page.locator('.app[data-theme="dark"]').waitFor();
  const other = await secondTab(page);
  await see(other, ".track [aria-current]", "job 2");
  await see(other, ".why h2", "job 1");
  const texts = Object.values(stored).map((items) => JSON.parse(items["slurmscope.work"]).text);
  assert.deepEqual((await shelved(other, 2)).sort(), texts);
  await button(other, "Lessons").click();
  await see(other, ".cards li:has(em)", "Backfill");
});

test("storage of version 2 opens whole", async (t) => {
  const page = await visit(t, `${SITE}icon.svg`);
  await page.evaluate(async (stored) => {
    const request = indexedDB.open("slurmscope", 1);
    request.onupgradeneeded = () =>
      Object.entries(stored).forEach(([store, value]) => request.result.createObjectStore(store).put(value, stored.cards.id));
    await new Promise((done) => (request.onsuccess = done));
  }, await sample(2));
  await page.goto(SITE);
  await button(page, "Unpin").waitFor();
  await button(page, "Undo").click();
  await see(page, ".editor", "sbatch -J earlier");
  await button(page, "Schedule").click();
  await drop(page, { "slurm.conf": (await sample(2)).sources[0][0][1] });
  await see(page, ".toast", "already has");
  await button(page, "Shelf").click();
  await see(page, ".shelf", "Named");
});
