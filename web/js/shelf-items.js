// What the shelf keeps outside its database, in the storage that can be written without waiting.

import { newWriter } from "./shelf-database.js";

/**
 * @typedef {import("./shelf-database.js").Kept} Kept
 * @typedef {"localStorage" | "sessionStorage"} Area Named, since even looking at one may be refused.
 */

/** What this tab shows. */
export const SHOWN = "slurmscope.shown";
/** With a writer after it: changes that a page could not store before it was left. */
export const UNSTORED = "slurmscope.unstored.";
/** Storage version 1 had one scenario in each area. */
const VERSION_1 = "slurmscope.work";

/**
 * @param {Area} area
 * @param {string} key
 */
export function readItem(area, key) {
  try {
    return JSON.parse(window[area].getItem(key) ?? "");
  } catch {
    return undefined;
  }
}

/**
 * Tells whether the browser allowed it.
 * @param {Area} area
 * @param {string} key
 * @param {unknown} value Without one, the item is removed.
 */
export function writeItem(area, key, value) {
  try {
    if (value === undefined) window[area].removeItem(key);
    else window[area].setItem(key, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

function unstoredKeys() {
  try {
    return Object.keys(localStorage).filter((key) => key.startsWith(UNSTORED));
  } catch {
    return [];
  }
}

/**
 * The scenario that version 1 kept in an area. The tab goes on showing the one that was its own.
 * @param {Area} area
 * @returns {Kept | undefined}
 */
function migrated(area) {
  const { version, text, step, job, origin = "Own" } = readItem(area, VERSION_1) ?? {};
  if (version !== 1 || typeof text !== "string") return undefined;
  const first = text.trim().split("\n", 1)[0].trim();
  const title = /^(--|#|$)/.test(first) ? "Untitled" : first;
  const writer = newWriter();
  const kept = { id: writer, version: { writer, count: 1 }, title, text, origin, spot: { step, job }, board: "Schedule", sources: [] };
  if (area === "localStorage") return kept;
  if (origin !== "Example") {
    writeItem(area, SHOWN, { ...kept, text: "" });
    return kept;
  }
  if (writeItem(area, SHOWN, { ...kept, id: undefined })) writeItem(area, VERSION_1, undefined);
  return undefined;
}

/** The scenarios that belong in the database, each with the way to drop it once it is there. */
export function leftovers() {
  /** @type {(area: Area, key: string, kept: Kept | undefined) => { kept: Kept, forget(): void }[]} */
  const found = (area, key, kept) => (kept ? [{ kept, forget: () => void writeItem(area, key, undefined) }] : []);
  return [
    ...found("sessionStorage", VERSION_1, migrated("sessionStorage")),
    ...found("localStorage", VERSION_1, migrated("localStorage")),
    ...unstoredKeys().flatMap((key) => found("localStorage", key, readItem("localStorage", key))),
  ];
}
