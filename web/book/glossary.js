// A page for each entry of the table of Slurm's words. The head of glossary.txt describes its form.

import { readFileSync } from "node:fs";

import { demoMark, recordedWords } from "./demos.js";

const TABLE = "core/src/syntax/catalog/glossary.txt";
const REASON_CODES = "core/src/explain/glossary/reasons-26.05.txt";

/** Each section that has pages: its title, what its words are, and whether its causes must be shown or excused. */
const SECTIONS = /** @type {const} */ ([
  ["reasons", "Reasons", "A job's reason, as `squeue` and `scontrol show job` print it", true],
  ["limits", "Limits", "A job's reason, or the line before a refusal", true],
  ["errors", "Errors", "An error of `sbatch`, `srun`, `salloc` or `scontrol`, or a line in a job's output", true],
  ["job states", "Job states", "A job's state", false],
  ["node states", "Node states", "A node's state, as `sinfo` and `scontrol show node` print it", false],
  ["drain reasons", "Nodes' reasons", "A node's reason, as `sinfo -R` prints it", false],
  ["log", "Lines of the log", "A line in the log of `slurmctld` or `slurmd`", false],
]);
/** @type {Record<string, string>} */
const EXCUSES = {
  outside: "it happens outside the scheduler, which is all that the playground plays",
  unmodelled: "the playground doesn't model this",
  unrecorded: "we have no small case of it that was recorded on real Slurm",
};
/** @type {Record<string, string>} */
const STAND_INS = { job: "JOBID", user: "$USER" };
/** @type {Record<string, string>} */
const WHO = { user: "The job's owner", administrator: "An administrator", configuration: "An administrator" };

const WHOSE_LIMIT = "It is an association's if the code begins with `Assoc`, and otherwise a QOS's.";

/**
 * @typedef {{ text: string, demo?: string, unplayed?: string }} Cause
 * @typedef {{ forms: string[], fields: Record<string, string>, causes: Cause[], whole: Cause }} Entry
 */

/** As `core/src/explain/glossary/table.rs` names the pages. @param {string} words */
const slug = (words) => (words.replaceAll("*", "tres").toLowerCase().match(/[a-z0-9]+/g) ?? []).join("-");
/** Options and settings become code, and nothing else has a meaning. @param {string} text */
const prose = (text) =>
  text.replace(/(?<![\w-])(--?[A-Za-z][\w-]*(?:=[\w:]*)?)|[*_<>[\]#$]/g, (mark, option) => (option ? `\`${option}\`` : `\\${mark}`));
const code = (/** @type {string[]} */ words) => words.map((word) => `\`${word}\``).join(", ");

/** @param {string} name */
function section(name) {
  const [, text] = readFileSync(TABLE, "utf8").split(`\n[${name}]\n`);
  return text.split(/^\[/m)[0].trimEnd();
}

const pairs = (/** @type {string} */ name) => Object.fromEntries(section(name).split("\n").map((line) => line.split(/ = (.*)/)));

/**
 * @param {string} name
 * @returns {Entry[]}
 */
function entries(name) {
  return section(name)
    .split(/\n(?! )/)
    .map((block) => {
      const [words, ...lines] = block.split("\n  ");
      /** @type {Entry} */
      const entry = { forms: words.split(" | "), fields: {}, causes: [], whole: { text: "" } };
      for (const [field, text = ""] of lines.map((line) => line.split(/ (.*)/))) {
        if (field === "cause") entry.causes.push({ text });
        else if (field === "demo" || field === "unplayed") (entry.causes.at(-1) ?? entry.whole)[field] = text;
        else entry.fields[field] = text;
      }
      return entry;
    });
}

/** A command, with stand-ins for the names that it needs. @param {string} line */
const typed = (line) => line.replace(/[<>]/g, "").replace(/\{(\w+)\}/g, (_, name) => STAND_INS[name] ?? name.toUpperCase());

/** @param {string} [names] */
function nextCommands(names) {
  if (names === undefined) return [];
  const commands = pairs("commands");
  const topics = names.replace("limits", "qos associations").split(" ");
  const lines = topics.map((topic) => `    ${typed(commands[topic])}`);
  return ["## What to run next", lines.join("\n"), "Paste the message and that output into the app, and it says what they show of the cause."];
}

/**
 * Slurm's reason codes for an entry of `[limits]`.
 * @param {Entry} entry
 */
function limitCodes({ forms }) {
  const resources = `(${Object.keys(pairs("resources")).join("|")})`;
  const scopes = forms.map((form) => form.replace("*", resources));
  const pattern = new RegExp(`^(Assoc|QOS)?(${scopes.join("|")})(Limit)?$`, "i");
  return readFileSync(REASON_CODES, "utf8").split(/\s+/).filter((code) => pattern.test(code));
}

/**
 * @param {Entry} entry
 * @param {(typeof SECTIONS)[number]} kind
 * @param {Map<string, string>} ruleOfDemo
 */
function page(entry, [name, , what, needsDemos], ruleOfDemo) {
  const { fields, whole } = entry;
  const isLimit = name === "limits";
  const forms = isLimit ? limitCodes(entry) : entry.forms;
  const first = (isLimit && (forms.findLast((form) => /cpu/i.test(form)) ?? forms.at(-1))) || forms[0];
  const isByResource = isLimit && entry.forms[0].includes("*");
  const title = isByResource ? `${first} and its kin` : first;
  const meaning = fields.means.replace("{owner}", "the QOS or association").replace("{resource}", "CPUs");
  /** @type {Set<string>} */
  const shown = new Set();
  const evidence = (/** @type {Cause} */ { text, demo, unplayed = whole.unplayed }) => {
    if (demo === undefined) {
      if (needsDemos && !Object.hasOwn(EXCUSES, unplayed ?? "")) throw new Error(`${TABLE}: "${title}" needs demo or unplayed: ${text}`);
      return unplayed === whole.unplayed && text ? [] : unplayed ? [`*No demo: ${EXCUSES[unplayed]}.*`] : [];
    }
    if (shown.has(demo)) return ["The same demo as above shows this."];
    shown.add(demo);
    const rule = ruleOfDemo.get(demo.split(" ")[0]);
    const said = needsDemos ? recordedWords(demo) : "";
    const isOtherwise = said && !forms.some((form) => said.toLowerCase().includes(form.toLowerCase()));
    const lastLine = said.replace(/^[^]*\n/, "").replace(/^.*(error|fatal|failed): /, "");
    const notes = [rule && `The rule: ${rule}.`, isOtherwise && `For this demo, Slurm's words are "${prose(lastLine)}".`];
    return [notes.filter(Boolean).join(" "), demoMark(demo)];
  };
  const [who, cure, command] = fields.cure?.split(" | ") ?? [];
  const others = forms.filter((form) => form !== first);
  const blocks = [
    `# ${prose(title)}`,
    `<p class="kind">${what.replace(/`(.*?)`/g, "<code>$1</code>")}</p>`,
    prose(meaning) + ("never" in fields ? " Waiting will not help." : ""),
    ...(fields.not ? [`> **Don't be misled.** ${prose(fields.not)}`] : []),
    ...(isByResource ? ["The same goes for memory, nodes, GPUs (`GRES`) and the other resources that the codes below name."] : []),
    ...(isLimit ? [`The [limit](../limits.md) is set as \`${fields.setting.split(" ").at(-1)}\`. ${WHOSE_LIMIT}`] : []),
    ...(others.length > 0 ? [`<span class="reads">Also</span> ${code(others)}`] : []),
    ...(entry.causes.length === 0 ? evidence(whole) : [entry.causes.length > 1 ? "## Causes, the likeliest first" : "## The cause"]),
    ...entry.causes.flatMap((cause) => [`<div class="cause">\n\n${prose(cause.text)}\n\n</div>`, ...evidence(cause)]),
    ...(whole.unplayed && entry.causes.some(({ demo, unplayed }) => !demo && !unplayed) ? [`*${shown.size > 0 ? "The rest have no" : "No"} demo: ${EXCUSES[whole.unplayed]}.*`] : []),
    ...(cure ? ["## What to do", `${WHO[who]} can do this: ${prose(cure[0].toLowerCase() + cure.slice(1))}`, `    ${typed(command)}`] : []),
    ...nextCommands(fields.next),
  ];
  return { title, meaning, path: `${slug(name)}/${slug(entry.forms[0])}.md`, text: `${blocks.join("\n\n")}\n` };
}

/**
 * @param {Map<string, string>} ruleOfDemo A link to the rule that each demo belongs to.
 * @returns The pages by their paths, their lines in the table of contents, and a list of the sections.
 */
export function glossaryPages(ruleOfDemo) {
  /** @type {Map<string, string>} */
  const pages = new Map();
  let [contents, overview] = ["", "| Messages | Each is |\n|---|---|\n"];
  for (const kind of SECTIONS) {
    const [name, heading, what] = kind;
    const own = entries(name).map((entry) => page(entry, kind, ruleOfDemo));
    own.sort((one, other) => one.title.localeCompare(other.title, "en"));
    const rows = own.map(({ title, meaning, path }) => `| [${prose(title)}](${path}) | ${prose(meaning)} |\n`);
    const index = `all-${slug(name)}.md`;
    pages.set(index, `# ${heading}\n\n${what}.\n\n| Slurm says | It means |\n|---|---|\n${rows.join("")}`);
    own.forEach(({ path, text }) => pages.set(path, text));
    contents += `- [${heading}](${index})\n${own.map(({ title, path }) => `  - [${prose(title)}](${path})\n`).join("")}`;
    overview += `| [${heading}](${index}) | ${what} |\n`;
  }
  return { pages, contents, overview };
}
