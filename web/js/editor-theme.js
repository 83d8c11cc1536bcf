// The editor's look, in the app's own colours, so that it follows the theme.

import { EditorView } from "@codemirror/view";

/** @param {string} colour */
const squiggle = (colour) => ({
  backgroundImage: "none",
  textDecoration: `underline wavy var(${colour}) 1px`,
  textUnderlineOffset: "3px",
});

export const theme = EditorView.theme({
  "&": { height: "100%", color: "var(--ink)", backgroundColor: "var(--surface)", fontSize: "0.8125em" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.6" },
  ".cm-content": { caretColor: "var(--ink)", padding: "0.5em 0" },
  ".cm-line": { padding: "0 0.75em 0 2em", textIndent: "-1.5em" },
  ".cm-gutters": { color: "var(--muted)", backgroundColor: "var(--surface)", border: "none" },
  ".cm-lineNumbers .cm-gutterElement": { minWidth: "2.5em", padding: "0 0.25em 0 0.5em" },
  ".cm-lintRange-error": squiggle("--bad"),
  ".cm-lintRange-warning": squiggle("--warn"),
  ".cm-lintRange-info": squiggle("--muted"),
  ".cm-tooltip": {
    color: "var(--ink)",
    backgroundColor: "var(--surface)",
    border: "1px solid var(--line)",
    borderRadius: "6px",
    boxShadow: "0 6px 20px rgb(0 0 0 / 0.16)",
  },
  ".cm-tooltip-autocomplete > ul": { fontFamily: "var(--mono) !important" },
  ".cm-tooltip-autocomplete > ul > li[aria-selected]": {
    color: "var(--ink) !important",
    backgroundColor: "var(--accent-soft) !important",
  },
  ".cm-tooltip-autocomplete::before": {
    content: '"Tab completes"',
    display: "block",
    padding: "0.1em 0.4em",
    color: "var(--muted)",
    fontSize: "0.85em",
  },
  ".cm-diagnosticAction": {
    display: "flex",
    margin: "0.4em 0 0",
    color: "var(--on-accent)",
    backgroundColor: "var(--accent)",
  },
  ".cm-completionDetail": { color: "var(--muted)", fontStyle: "normal" },
  ".cm-help, .cm-diagnostic, .cm-tooltip.cm-completionInfo": {
    maxWidth: "min(24em, 80vw)",
    padding: "0.4em 0.7em",
    whiteSpace: "pre-line",
  },
  ".cm-help strong": { display: "block", fontFamily: "var(--mono)" },
});
