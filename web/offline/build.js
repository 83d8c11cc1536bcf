// Writes the service worker into a finished site: node web/offline/build.js FOLDER

import { createHash } from "node:crypto";
import { readFileSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

import { buildSync } from "esbuild";

const WORKER = "service-worker.js";
const site = process.argv[2];
const paths = readdirSync(site, { recursive: true, encoding: "utf8" })
  .filter((path) => path !== WORKER && statSync(join(site, path)).isFile())
  .sort();
const hash = (/** @type {string | Buffer} */ content) => createHash("sha256").update(content).digest("base64");
const hashes = paths.map((path) => hash(readFileSync(join(site, path))));
// Some hosts add to the pages that they serve, so those go unchecked.
const files = Object.fromEntries(paths.map((path, place) => [path, path.endsWith(".html") ? "" : `sha256-${hashes[place]}`]));

buildSync({
  entryPoints: [fileURLToPath(new URL(WORKER, import.meta.url))],
  outfile: join(site, WORKER),
  define: { BUILD: JSON.stringify({ name: hash(hashes.join()), files }) },
  bundle: true,
  minify: true,
});
