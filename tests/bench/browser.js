// The benchmark's part in Chromium. Reads the work as JSON on standard input, and prints the figures as JSON.

import { execFileSync } from "node:child_process";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

import { chromium } from "playwright-core";

import { DIST, serve } from "../browser/server.js";
import { firstVisit } from "./first-visit.js";

/** @typedef {import("playwright-core").Page} Page */

const work = /** @type {{ replay: Record<string, string>, type: string[], seek: string[], why: string, large: string }} */ (
  await json(process.stdin)
);
/** Chromium optimises what is used much, and by then has got round to it. */
const WARM_UP_MS = 4000;
/** After it opens a tab, Chromium starts a spare process, which would be timed too. */
const NEW_TAB_MS = 1000;
/** @type {Record<string, string | Buffer>} */
const OWN_FILES = {
  "/blank.html": "",
  "/engine_bg.wasm": execFileSync("xz", ["-dc", fileURLToPath(new URL("engine_bg.wasm.xz", DIST))], { maxBuffer: Infinity }),
  "/timer.js": `import start, { replay } from "./engine.js";
    const time = (text, begun = performance.now()) => (replay(text), performance.now() - begun);
    function play(text, times = []) {
      for (const end = performance.now() + ${WARM_UP_MS}; times.length < 3 || performance.now() < end; ) times.push(time(text));
      return times;
    }
    onmessage = ({ data }) => start().then(() => postMessage(play(data)), reportError);`,
};
const site = await serve(async (path) => OWN_FILES[path] ?? readFile(new URL(path.slice(1), DIST)));
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });
/** A search for fixes that has sent nothing for this long is taken to be over. */
const QUIET_MS = 2000;
/** The figures of a large scene are drawn one by one, with less than this between them. */
const DRAWING_MS = 400;
const scratch = await mkdtemp(join(tmpdir(), "slurmscope-"));
let longestTask = 0;

/** Runs in the page: notes each input, each answer and figure once it is on the page, and each long task. */
function watch() {
  const seen = { input: 0, scene: 0, hasAnswer: false, figures: 0, fixes: 0, progress: 0, longestTask: 0 };
  Object.assign(window, { seen });
  for (const kind of ["keydown", "click"]) addEventListener(kind, () => (seen.input = performance.now()), true);
  new PerformanceObserver((tasks) => {
    for (const { duration } of tasks.getEntries()) seen.longestTask = Math.max(seen.longestTask, duration);
  }).observe({ type: "longtask" });
  new MutationObserver((changes) => {
    if (changes.some(({ target }) => target.parentElement?.closest(".boards"))) seen.figures = performance.now();
  }).observe(document, { subtree: true, childList: true, characterData: true });
  window.MessageChannel = class extends MessageChannel {
    constructor() {
      super();
      this.port1.addEventListener("message", ({ data }) => {
        if (!data) return;
        if (data.message?.response.Progress) seen.progress++;
        if (data.message?.response.Fuller) seen.fixes = performance.now();
        if (!data.message?.response.Scene) return;
        seen.hasAnswer = "Ok" in data.message.response.Scene.reply;
        // The app takes a message in a task of its own, which the first timer lets run.
        setTimeout(() => setTimeout(() => (seen.scene = performance.now())));
      });
    }
  };
}

/**
 * Milliseconds from an input to the answer that it brings.
 * @param {Page} page
 * @param {() => Promise<unknown>} input
 */
async function latency(page, input) {
  await input();
  await page.waitForFunction("seen.scene > seen.input", undefined, { timeout: 600_000 });
  return Number(await page.evaluate("seen.scene - seen.input"));
}

/**
 * Milliseconds from an input to the last figure of the scene that it brings.
 * @param {Page} page
 * @param {() => Promise<unknown>} input
 */
async function drawingLatency(page, input) {
  await latency(page, input);
  await page.waitForFunction(`performance.now() - Math.max(seen.scene, seen.figures) > ${DRAWING_MS}`);
  return Number(await page.evaluate("Math.max(seen.scene, seen.figures) - seen.input"));
}

/**
 * @template T
 * @param {string} text
 * @param {(page: Page) => Promise<T>} use
 */
async function withScenario(text, use) {
  const page = await browser.newPage({ serviceWorkers: "block", viewport: { width: 1440, height: 900 } });
  await page.addInitScript(watch);
  await latency(page, () => page.goto(`${site}/`));
  await page.getByRole("button", { name: "Your cluster" }).click();
  // A file given as bytes would be decoded in the page, and count as a long task.
  const file = join(scratch, "bench.case");
  await writeFile(file, text);
  await page.evaluate("seen.longestTask = 0");
  await drawingLatency(page, () => page.locator("input[type=file]").setInputFiles(file));
  const result = await use(page);
  longestTask = Math.max(longestTask, Number(await page.evaluate("seen.longestTask")));
  await page.close();
  return result;
}

/**
 * The first replay in a new worker, the best of the first three, and the best of all.
 * @param {string} text
 */
async function replaySeconds(text) {
  const page = await browser.newPage();
  await page.goto(`${site}/blank.html`);
  await page.waitForTimeout(NEW_TAB_MS);
  /** @type {number[]} */
  const times = await page.evaluate((text) => {
    const worker = new Worker("timer.js", { type: "module" });
    worker.postMessage(text);
    return new Promise((done, fail) => {
      worker.onmessage = ({ data }) => Array.isArray(data) && done(data);
      worker.onerror = ({ message }) => fail(new Error(message));
    });
  }, text);
  await page.close();
  return [1, 3, Infinity].map((count) => Math.min(...times.slice(0, count)) / 1000);
}

/** @param {Page} page */
async function keystrokeMedian(page) {
  if (await page.locator(".folded-away").count()) await page.getByRole("button", { name: "Show the editor" }).click();
  await page.locator(".editor").hover();
  await page.locator(".cm-content").click();
  await page.keyboard.press("Control+End");
  const times = [];
  for (let count = 0; count < 5; count++) {
    await page.waitForTimeout(200);
    times.push(await latency(page, () => page.keyboard.press("Space")));
  }
  return times.sort((a, b) => a - b)[2];
}

/**
 * Backwards, as that is the hard way: to some commands, and from each into its last job's turn.
 * @param {Page} page
 */
async function slowestSeek(page) {
  await page.getByRole("group", { name: "Step by" }).getByRole("button", { name: "Job" }).click();
  const stops = (await page.locator(".track button").all()).reverse();
  const times = [];
  for (const stop of stops.filter((_, place) => place < 4 || place % 20 === 0)) {
    times.push(await drawingLatency(page, () => stop.dispatchEvent("click")));
    times.push(await drawingLatency(page, () => page.keyboard.press("ArrowLeft")));
  }
  return Math.max(...times);
}

/**
 * Over waiting jobs from the head of the queue to its tail: the slowest answer, and the slowest last fix.
 * @param {Page} page
 */
async function slowestAnswer(page) {
  const jobs = await page.locator(".queue").getByRole("button", { name: /^Job / }).all();
  if (jobs.length === 0) throw new Error("the queue lists no job to ask about");
  const slowest = { answer: 0, fixes: 0 };
  for (const job of jobs.filter((_, place) => place % Math.ceil(jobs.length / 8) === 0)) {
    slowest.answer = Math.max(slowest.answer, await latency(page, () => job.dispatchEvent("click")));
    if (!(await page.evaluate("seen.hasAnswer"))) throw new Error("the scene came without its answer");
    await page.waitForFunction(`performance.now() - Math.max(seen.scene, seen.fixes) > ${QUIET_MS}`);
    slowest.fixes = Math.max(slowest.fixes, Number(await page.evaluate("seen.fixes - seen.input")));
  }
  return slowest;
}

/** @param {Page} page */
async function largeRun(page) {
  const [seconds, reports] = /** @type {number[]} */ (await page.evaluate("[(seen.scene - seen.input) / 1000, seen.progress]"));
  const steps = [];
  for (let count = 0; count < 5; count++) steps.push(await drawingLatency(page, () => page.keyboard.press("ArrowLeft")));
  const session = await browser.newBrowserCDPSession();
  const { processInfo } = await session.send("SystemInfo.getProcessInfo");
  const renderers = processInfo.filter(({ type }) => type === "renderer");
  const statuses = await Promise.all(renderers.map(({ id }) => readFile(`/proc/${id}/status`, "utf8")));
  const megabytes = Math.max(...statuses.map((status) => Number(/VmHWM:\s*(\d+)/.exec(status)?.[1]) / 1000));
  return { megabytes, seconds, reports, step: Math.max(...steps) };
}

/** @type {Record<string, number[]>} */
const replay = {};
const [keystrokes, seeks] = [[0], [0]];
for (const [name, text] of Object.entries(work.replay)) replay[name] = await replaySeconds(text);
for (const text of work.type) keystrokes.push(await withScenario(text, keystrokeMedian));
for (const text of work.seek) seeks.push(await withScenario(text, slowestSeek));
const why = await withScenario(work.why, slowestAnswer);
const large = work.large ? await withScenario(work.large, largeRun) : undefined;
const visit = await firstVisit(browser);
await browser.close();
await rm(scratch, { recursive: true });
const [keystroke, seek] = [Math.max(...keystrokes), Math.max(...seeks)];
console.log(JSON.stringify({ replay, keystroke, seek, why, large, longestTask, visit }));
