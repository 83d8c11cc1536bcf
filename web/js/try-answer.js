// Draws what would become of a script.

import { copy } from "./clipboard.js";

/** @typedef {import("../package/index.js").Prospect} Prospect */

const CERTAINTY = {
  known: "",
  likely: "Likely, but not everything is known",
  unknown: "The snapshot shows too little to say more",
};

/**
 * An element. Strings among its children are text, and empty ones are left out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...(Node | string | false)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties, ...children) {
  const made = document.createElement(tag);
  Object.assign(made, properties);
  made.append(...children.filter((child) => child !== false).filter(Boolean));
  return made;
}

/**
 * Sets options, and what stands between backticks, as code.
 * @param {string} text
 */
const prose = (text) =>
  text.split(/(`[^`]+`|(?<= )--[^\s,]*[^\s,.:)])/).map((piece, place) => (place % 2 ? element("code", { className: "word" }, piece.replaceAll("`", "")) : piece));

/**
 * @param {string} className
 * @param {string} text
 */
const paragraph = (className, text) => text !== "" && element("p", { className }, ...prose(text));

/** @param {string[]} sentences */
const list = (sentences) => sentences.length > 0 && element("ul", { className: "remarks" }, ...sentences.map((text) => element("li", {}, ...prose(text))));

/** @param {Prospect} prospect */
export function drawProspect(prospect) {
  const { accepted, never, error, warnings, given, caveats } = prospect;
  const tone = !accepted || never ? "bad" : prospect.acceptance === "known" ? "good" : "unsure";
  const inScript = warnings.map(({ sentence, lines }) => (lines.length ? `Line ${lines[0]}: ${sentence}` : sentence));
  return [
    element(
      "div",
      { className: `outcome ${tone}` },
      element("h3", {}, prospect.verdict),
      error !== "" && element("pre", { tabIndex: 0 }, error),
      paragraph("when", prospect.outlook),
      paragraph("", prospect.summary),
      paragraph("doubt", CERTAINTY[prospect.certainty]),
    ),
    ...inScript.map((text) => paragraph("caution", text)),
    given.length > 0 && element("section", {}, element("h3", {}, "What it gets"), ...given.map(grant)),
    alternatives(prospect),
    caveats.length > 0 && element("details", {}, element("summary", {}, `What could change this answer (${caveats.length})`), list(caveats)),
  ].filter((part) => part !== false);
}

/** @param {import("../package/index.js").Grant} part */
function grant({ summary, charge, notes }) {
  return element("div", { className: "grant" }, element("p", {}, element("strong", {}, `${summary}.`)), list([charge, ...notes]));
}

/** @param {Prospect} prospect */
function alternatives({ alternatives: rows, accepted, never }) {
  const heading = (/** @type {string} */ text) => element("th", { scope: "col" }, text);
  return (
    rows.length > 0 &&
    element(
      "section",
      {},
      element("h3", {}, accepted && !never ? "Requests that would start sooner" : "Requests that could run"),
      element("table", {}, element("thead", {}, element("tr", {}, ...["Starts", "Change", "In your script"].map(heading))), element("tbody", {}, ...rows.map(row))),
    )
  );
}

/** @param {import("../package/index.js").Alternative} alternative */
function row({ when, summary, warning, lines, remove }) {
  const button = element("button", { type: "button", className: "link", ariaLabel: `Copy ${lines.join(" ")}` }, "Copy");
  const say = (/** @type {string} */ word) => () => button.replaceChildren(word);
  button.onclick = () => copy(`${lines.join("\n")}\n`).then(say("Copied"), say("Not copied"));
  return element(
    "tr",
    {},
    element("th", { scope: "row" }, when || "not known"),
    element("td", {}, ...prose(summary), warning !== "" && element("small", {}, warning)),
    element(
      "td",
      {},
      lines.length > 0 && element("div", { className: "lines" }, element("pre", {}, lines.join("\n")), button),
      remove.length > 0 && element("small", {}, ...prose(`Take out ${remove.join(" and ")}.`)),
    ),
  );
}
