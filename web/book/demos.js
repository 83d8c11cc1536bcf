// Puts the recorded cases of tests/cases/book into the pages. mdBook never sees them, so searches don't find them.

import { readFileSync } from "node:fs";

const CASES = "tests/cases/book";
const PASSES = ["schedule", "backfill"];

/** @param {string} text */
const escaped = (text) => text.replace(/[&<>"]/g, (mark) => `&#${mark.charCodeAt(0)};`);

/**
 * Where a demo is to go.
 * @param {string} name The case's name, and after a space which of its `expect` lines it opens on, if not the first.
 */
export const demoMark = (name) => `<slurm-demo name="${name}">\n</slurm-demo>`;

/**
 * A demo opens on the command before its `expect` line, with that line's job chosen. In a pass, it opens on that job's turn.
 * @param {string[]} lines
 * @param {number} place The index of the `expect` line.
 * @returns {{ line: number, attributes: Record<string, string> }}
 */
function opening(lines, place) {
  const line = 1 + lines.findLastIndex((text, other) => other < place && !text.startsWith("expect "));
  const [, job, ...claims] = lines[place].split(" ");
  if (job.startsWith("Error=")) {
    const isJob = /^(\w+\$ )?(sbatch|srun|salloc) /.test(lines[line - 1]);
    return { line, attributes: { step: `${line}`, ...(isJob ? { job: `line:${line}`, panels: "stepper verdict" } : { panels: "stepper" }) } };
  }
  const isOverTime = lines.some((text) => /^(backfill|advance|run|scontrol create reservation)\b/.test(text));
  const isOfPass = PASSES.includes(lines[line - 1]) && !claims.some((claim) => /^State=(?!RUNNING|PENDING)/.test(claim));
  const panels = `stepper verdict ${isOverTime ? "timeline" : "map"}`;
  return { line, attributes: { step: isOfPass ? `${line}/${job}` : `${line}`, job, panels } };
}

/** @param {string} reference */
function read(reference) {
  const [name, number = "1"] = reference.split(" ");
  const [caption, ...rest] = readFileSync(`${CASES}/${name}.case`, "utf8").trimEnd().split("\n");
  const place = rest.flatMap((line, place) => (line.startsWith("expect ") ? [place] : []))[Number(number) - 1];
  if (place === undefined) throw new Error(`the demo ${name} has no expect line number ${number}`);
  return { name, caption, rest, ...opening(rest, place) };
}

/**
 * What real Slurm said where a demo opens: its error, or the waiting job's reason. Empty if neither.
 * @param {string} reference
 * @returns {string}
 */
export function recordedWords(reference) {
  const { name, line, attributes } = read(reference);
  const rows = readFileSync(`${CASES}/${name}.jsonl`, "utf8").trimEnd().split("\n").map((row) => JSON.parse(row));
  // The recording counts the caption's line too.
  const past = rows.filter((row) => row.line <= line + 1);
  const job = Object.assign({}, ...past.map((row) => row.jobs?.[attributes.job ?? ""]));
  return past.at(-1)?.error ?? job.reason?.replaceAll("_", " ") ?? "";
}

/** @param {string} reference */
function demo(reference) {
  const { caption, rest, line, attributes } = read(reference);
  const kind = (/** @type {string} */ text, /** @type {number} */ other) =>
    other === line - 1 ? "opening" : text.startsWith("-- ") ? "section" : text.startsWith("expect ") ? "expectation" : "plain";
  const listing = rest.map((text, other) => `<span class="${kind(text, other)}">${escaped(text)}</span>`).join("");
  const settings = Object.entries(attributes).map(([key, value]) => ` ${key}="${escaped(value)}"`);
  return (
    `<figure class="demo"><figcaption>${escaped(caption)}</figcaption><pre class="listing">${listing}</pre>` +
    `<slurm-scope${settings.join("")}><span hidden>${escaped(rest.join("\n"))}</span></slurm-scope></figure>`
  );
}

/** @param {string} html */
export const withDemos = (html) => html.replace(/<slurm-demo name="([^"]*)">\s*<\/slurm-demo>/g, (_, reference) => demo(reference));
