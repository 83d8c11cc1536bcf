// The main flow in Firefox.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";

import { launch, openTab } from "./bidi.js";
import { FILES } from "./cluster.js";
import { DIST, serve } from "./server.js";

const ARROW_RIGHT = "\uE014";

/**
 * Runs in the page.
 * @param {Record<string, string>} files
 */
function dropFiles(files) {
  const dataTransfer = new DataTransfer();
  for (const [name, text] of Object.entries(files)) dataTransfer.items.add(new File([text], name));
  document.querySelector(".app")?.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
  return true;
}

const decision = () => document.querySelector(".decision")?.textContent;

test("in Firefox, a dropped configuration leads to a reason and to a link that shows the same", async (t) => {
  const site = await serve((path) => readFile(new URL(path.slice(1), DIST)));
  const firefox = await launch(t);
  const tab = await openTab(firefox, `${site}/`);
  await tab.see(".reason", "Priority");
  await tab.until(dropFiles, FILES);
  await tab.see(".map", "pear2");
  await tab.click(".editor", "");
  await tab.see(".cm-content", "ClusterName=orchard");

  await tab.click(".add button", "Job");
  await tab.click(".form label", "GPUs per node");
  await tab.type("gpu:1");
  for (const job of [1, 2, 3]) {
    await tab.click("button", "Submit and schedule");
    await tab.see(".queue .job", `Job ${job}`);
  }
  await tab.see(".why h2", "job 3");
  await tab.see(".reason", "Resources");

  await tab.click("button", "Step back");
  await tab.see(".decision strong", "Main pass");
  await tab.type(`2${ARROW_RIGHT}`);
  await tab.see(".decision strong", "Backfill pass: job 3");
  await tab.click(".stages button", "Fit on each node");
  await tab.see(".stages [aria-current]", "Fit on each node");
  const step = await tab.until(decision);

  await tab.click("button", "Share");
  // An imported cluster is shared under other names, unless the sender says otherwise.
  await tab.see("dialog", "node[1-2]");
  await tab.click("dialog label", "Use other names");
  await tab.see("dialog", "pear[1-2]");
  const link = await tab.until(() => document.querySelector("dialog")?.querySelector("input[readonly]")?.value);
  const other = await openTab(firefox, link.value);
  await other.see(".why h2", "job 3");
  assert.deepEqual(await other.until(decision), step);
});
