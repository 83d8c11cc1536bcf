// The lessons and the gallery, as `web/src/library.rs` reads them. `gallery.json` says what the gallery shows.

import { readFileSync, readdirSync } from "node:fs";

/**
 * @typedef {{ file: string, job: string, reason: string, keywords: string, line?: number, title?: string }} Exhibit
 * @typedef {{ name: string, folder: string, items: Exhibit[] }} Room
 */

/** The lessons after these are about running a cluster, and then about what else a site has. */
const [LAST_FOR_USERS, LAST_FOR_ADMINISTRATORS] = [11, 19];

/**
 * What people call the trouble that a case's job is in.
 * @param {Exhibit} exhibit
 */
function trouble({ job, reason }) {
  if (job.startsWith("line:")) return "refused rejected denied error failed submission sbatch";
  return reason === "RUNNING" ? "running" : "pending PD waiting stuck queued blocked hangs never starts";
}

/** @param {string} path From this folder. */
const read = (path) => readFileSync(new URL(path, import.meta.url), "utf8");

/** @param {string} file */
function lesson(file) {
  const text = read(`lessons/${file}`);
  return { title: text.split("\n")[0], summary: text.match(/^Challenge: (.*(\n .*)*)/m)?.[1], text };
}

/**
 * A scenario begins with its title and then its symptom, or with the symptom if the gallery has its title.
 * @param {string} folder
 * @param {Exhibit} exhibit
 */
function exhibit(folder, exhibit) {
  const { file, title, keywords, ...place } = exhibit;
  const text = read(`${folder}/${file}.case`);
  const [heading, symptom] = [...(title ? [title] : []), ...text.split("\n")];
  return { title: heading, summary: symptom.replace(/^Symptom: /, ""), text, keywords: `${keywords} ${trouble(exhibit)}`, ...place };
}

export function library() {
  const lessons = readdirSync(new URL("lessons", import.meta.url)).sort().map(lesson);
  /** @type {Room[]} */
  const rooms = JSON.parse(read("gallery.json"));
  return [
    { name: "For those who submit jobs", has_lessons: true, items: lessons.slice(0, LAST_FOR_USERS) },
    { name: "For administrators", has_lessons: true, items: lessons.slice(LAST_FOR_USERS, LAST_FOR_ADMINISTRATORS) },
    { name: "Further on", has_lessons: true, items: lessons.slice(LAST_FOR_ADMINISTRATORS) },
    ...rooms.map(({ name, folder, items }) => ({ name, has_lessons: false, items: items.map((item) => exhibit(folder, item)) })),
  ];
}
