// Bundles the scripts and styles, and packs the library: `node web/bundle.js --outdir=dist`.

import { copyFile, mkdir, writeFile } from "node:fs/promises";
import { parseArgs } from "node:util";

import { build } from "esbuild";

import { library } from "./library.js";

const { outdir = "dist" } = parseArgs({ options: { outdir: { type: "string" } } }).values;

await build({
  entryPoints: [
    { in: "web/js/slurmscope.js", out: "slurmscope" },
    { in: "web/js/worker.js", out: "worker" },
    { in: "web/js/try-worker.js", out: "try-worker" },
    { in: "web/styles/slurmscope.css", out: "slurmscope" },
    { in: "web/offline/offline.js", out: "offline" },
    { in: "web/js/editor.js", out: "editor/editor" },
    { in: "web/embed/slurm-scope.js", out: "embed/slurm-scope" },
    { in: "web/embed/frame.js", out: "embed/frame" },
    { in: "web/book/page.js", out: "book/book" },
    { in: "web/book/book.css", out: "book/book" },
  ],
  outdir,
  bundle: true,
  minify: true,
  format: "esm",
  loader: { ".svg": "dataurl" },
  logLevel: "warning",
});

await copyFile("web/embed/index.html", `${outdir}/embed/index.html`);
await mkdir(`${outdir}/library`, { recursive: true });
await writeFile(`${outdir}/library/library.json`, JSON.stringify(library()));
