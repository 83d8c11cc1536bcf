// A rule for a class that was renamed fails without a word.

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { test } from "node:test";

const textOf = (...folders) =>
  folders.flatMap((folder) => readdirSync(folder, { recursive: true }).filter((name) => name.includes(".")).map((name) => readFileSync(`${folder}/${name}`, "utf8"))).join("\n");

/** Their names are put together, or are another program's. */
const UNWRITTEN = /^(cm|syntax)-/;

test("every class in the styles is one that the code gives", () => {
  const selectors = textOf("web/styles").replace(/\/\*.*?\*\//gs, "").match(/[^;{}]+(?=\{)/g).join(" ");
  const code = textOf("web/src", "web/js", "web/book", "web/embed").replace(/^\s*\/\/.*/gm, "");
  const words = new Set(code.match(/[\w-]+/g));
  const classes = new Set(selectors.match(/(?<=\.)[a-z][\w-]*/g));
  assert.deepEqual([...classes].filter((name) => !words.has(name) && !UNWRITTEN.test(name)), []);
});
