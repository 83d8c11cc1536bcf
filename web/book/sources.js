// The Markdown that mdBook is given: the pages that docs/SUMMARY.md lists, and those of the glossary.

import { existsSync, readFileSync, readdirSync } from "node:fs";
import { posix } from "node:path";

import { demoMark } from "./demos.js";
import { glossaryPages } from "./glossary.js";

const SUMMARY = "docs/SUMMARY.md";
const MESSAGES = "docs/messages.md";
/** A link or a picture, unless it stands in code. */
const LINK = /```[^]*?```|`[^`\n]*`|(!?)\[((?:[^[\]`]|`[^`]*`)*)\]\(([^)\s]+)\)/g;
const DEMO = /^\[Demo\]\(\.\.\/\.\.\/tests\/cases\/book\/([\w-]+)\.case\)$/gm;

/**
 * The rules lie at the book's top, and the manual in a folder.
 * @param {string} file
 */
function placeOf(file) {
  const name = posix.basename(file).toLowerCase().replace("readme", "index");
  return file.startsWith("docs/rules/") || file === MESSAGES ? name : `manual/${name}`;
}

/**
 * Gives a chapter's demos their places, and sets off the detail that follows them.
 * @param {string} text
 */
function withRulesMarked(text) {
  return text
    .replace(DEMO, (_, name) => demoMark(name))
    .replace(/(<\/slurm-demo>\n\n)(?!## |<)(?=.)/g, '$1<p class="detail">In detail</p>\n\n')
    .replace(/^\*Reads\* /gm, '<span class="reads">Reads</span> ')
    .replace(/\*\*(oddity\.?)\*\*/gi, '<strong class="oddity">$1</strong>');
}

/** @returns {Map<string, string | Buffer>} Each file's content, by its path in the book. */
export function sources() {
  const listed = [...readFileSync(SUMMARY, "utf8").matchAll(/\]\((.*)\)/g)].map(([, path]) => posix.join("docs", path));
  const written = ["docs", "docs/rules"].flatMap((folder) => readdirSync(folder).map((name) => `${folder}/${name}`));
  const unlisted = written.filter((file) => file.endsWith(".md") && file !== SUMMARY && !listed.includes(file));
  if (unlisted.length > 0) throw new Error(`${SUMMARY} doesn't list ${unlisted.join(", ")}`);

  /** @type {Map<string, string | Buffer>} */
  const files = new Map();
  /**
   * A link to a file that is no page of the book keeps only its words.
   * @param {string} file
   * @param {string} text
   * @param {string} folder Where the page will be.
   */
  const relinked = (file, text, folder) =>
    text.replace(LINK, (whole, picture, words, /** @type {string | undefined} */ link) => {
      if (link === undefined || /^(#|\w+:)/.test(link)) return whole;
      const [path, heading] = link.split(/(?=#)/);
      const target = posix.join(posix.dirname(file), path);
      if (!existsSync(target)) throw new Error(`${file} has a dead link: ${link}`);
      if (picture) files.set(placeOf(target), readFileSync(target));
      else if (!listed.includes(target)) return `${words} (\`${target}\` in the source)`;
      return `${picture}[${words}](${posix.relative(folder, placeOf(target))}${heading ?? ""})`;
    });

  /** @type {Map<string, string>} */
  const ruleOfDemo = new Map();
  for (const file of listed) {
    const [text, place] = [readFileSync(file, "utf8"), placeOf(file)];
    const isChapter = file.startsWith("docs/rules/");
    files.set(place, relinked(file, isChapter ? withRulesMarked(text) : text, posix.dirname(place)));
    for (const rule of isChapter ? text.split(/^## /m).slice(1) : []) {
      const name = rule.slice(0, rule.indexOf("\n"));
      const heading = name.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-");
      for (const [, demo] of rule.matchAll(DEMO)) if (!ruleOfDemo.has(demo)) ruleOfDemo.set(demo, `[${name}](../${place}#${heading})`);
    }
  }

  const { pages, contents, overview } = glossaryPages(ruleOfDemo);
  pages.forEach((text, path) => files.set(path, text));
  files.set(placeOf(MESSAGES), `${files.get(placeOf(MESSAGES))}\n${overview}`);
  const summary = relinked(SUMMARY, readFileSync(SUMMARY, "utf8"), ".");
  return files.set("SUMMARY.md", summary.replace("(messages.md)\n", () => `(messages.md)\n${contents}`));
}
