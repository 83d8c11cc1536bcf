// Makes the book of docs/, the glossary and the demos, and fails on a dead link: node web/book/build.js SITE

import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

import { withDemos } from "./demos.js";
import { deadLinks } from "./links.js";
import { sources } from "./sources.js";

/** Of what mdBook writes, the template uses only the pages and these. */
const SCRIPTS = ["toc.js", "searcher.js", "searchindex.js", "elasticlunr.min.js", "mark.min.js"];

/**
 * @param {string} path
 * @param {string | Buffer} content
 */
function write(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

const book = join(process.argv[2], "book");
const work = mkdtempSync(join(tmpdir(), "slurmscope-book-"));
try {
  cpSync("web/book/book.toml", join(work, "book.toml"));
  cpSync("web/book/theme", join(work, "theme"), { recursive: true });
  for (const [path, content] of sources()) write(join(work, "src", path), content);
  execFileSync("mdbook", ["build", work], { stdio: "inherit", env: { ...process.env, MDBOOK_LOG: "warn" } });

  const made = join(work, "book");
  /** @type {Map<string, string>} */
  const pages = new Map();
  for (const path of readdirSync(made, { recursive: true, encoding: "utf8" })) {
    if (path.endsWith(".html")) pages.set(path, withDemos(readFileSync(join(made, path), "utf8")));
    else if (SCRIPTS.includes(path) || /^manual.*\.png$/.test(path)) cpSync(join(made, path), join(book, path));
  }
  // A result would name a page twice: as a chapter, and as its first heading.
  const index = join(book, "searchindex.js");
  write(index, readFileSync(index, "utf8").replace(/(?<="|» )([^"»]+) » \1(?=")/g, "$1"));
  pages.delete("toc.html");
  pages.forEach((html, path) => write(join(book, path), html));
  const dead = deadLinks(pages);
  if (dead.length > 0) throw new Error(`the book has dead links:\n${dead.join("\n")}`);
} finally {
  rmSync(work, { recursive: true });
}
