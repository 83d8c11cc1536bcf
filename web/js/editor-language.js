// Colours for configuration files, commands and batch scripts. Their meaning is the core's to judge.

import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { tags } from "@lezer/highlight";

const PROGRAM = /^(sbatch|scontrol|scancel|sacctmgr|squeue|sinfo|sprio|sshare|sacct|include)\b/i;
const PLAYGROUND_VERB = /^(schedule|backfill|advance|run|expect)\b/;

/** @type {import("@codemirror/language").StreamParser<{ atCommand: boolean }>} */
const parser = {
  startState: () => ({ atCommand: true }),
  languageData: { commentTokens: { line: "#" } },
  token(stream, state) {
    if (stream.sol()) state.atCommand = true;
    if (stream.eatSpace()) return null;
    if (state.atCommand) {
      if (stream.match(/^[\w.-]+\$(?=\s)/)) return "labelName";
      state.atCommand = false;
      if (stream.match(/^#SBATCH/) || stream.match(PROGRAM) || stream.match(PLAYGROUND_VERB)) return "keyword";
    }
    if (stream.match(/^#.*/)) return "comment";
    if (stream.match(/^'[^']*'?|^"(\\.|[^"\\])*"?/)) return "string";
    if (stream.match(/^--[\w-]+|^-[A-Za-z]|^[A-Za-z][\w/]*(?=\s*=)/)) return "propertyName";
    if (stream.match(/^\d[\d:.-]*[KMGT]?B?(?![\w[])/i)) return "number";
    if (!stream.match(/^[^\s=,#'"]+/)) stream.next();
    return null;
  },
};

const colours = HighlightStyle.define([
  { tag: tags.keyword, color: "var(--syntax-command)", fontWeight: "600" },
  { tag: tags.labelName, color: "var(--syntax-user)" },
  { tag: tags.propertyName, color: "var(--syntax-key)" },
  { tag: tags.string, color: "var(--syntax-string)" },
  { tag: tags.number, color: "var(--syntax-number)" },
  { tag: tags.comment, color: "var(--syntax-comment)", fontStyle: "italic" },
]);

export const slurmLanguage = [StreamLanguage.define(parser), syntaxHighlighting(colours)];
