// Splits a built site's engine in two: the functions that a first visit calls, and the remainder.
// The JavaScript package takes the whole from target/engine. Usage: node web/split/build.js FOLDER

import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";

import { buildSync } from "esbuild";

import { rehearse } from "./rehearse.js";

const inSite = (/** @type {string} */ name) => join(process.argv[2], name);
const inScratch = (/** @type {string} */ name) => resolve("target/engine", name);
const [whole, counting, profile] = ["engine_bg.wasm", "counting.wasm", "profile"].map(inScratch);
/** @type {(program: string, ...words: string[]) => unknown} */
const run = (program, ...words) => execFileSync(program, words, { stdio: "inherit" });

async function writeProfile() {
  run("wasm-split", "--instrument", whole, "-o", counting);
  const bindings = await import(pathToFileURL(inScratch("engine.js")).href);
  const wasm = bindings.initSync({ module: readFileSync(counting) });
  rehearse(bindings);
  const size = wasm.__write_profile(0, 0);
  const place = wasm.__wbindgen_malloc(size, 8);
  wasm.__write_profile(place, size);
  writeFileSync(profile, new Uint8Array(wasm.memory.buffer, place, size));
}

/** wasm-bindgen's script has no way to pass further imports. */
function writeBindings() {
  const generated = readFileSync(inScratch("engine.js"), "utf8");
  const patched = generated.replaceAll("= __wbg_get_imports();", "= withStandIns(__wbg_get_imports(), () => wasm);");
  if (patched === generated) throw new Error("wasm-bindgen's script gathers its imports in another way now");
  buildSync({
    stdin: { contents: `import { withStandIns } from "./remainder.js";\n${patched}`, resolveDir: "web/split" },
    outfile: inSite("engine.js"),
    bundle: true,
    minify: true,
    format: "esm",
  });
}

for (const folder of [inScratch(""), inSite("engine")]) mkdirSync(folder, { recursive: true });
copyFileSync(inSite("engine.js"), inScratch("engine.js"));
// Functions of like names are alike, and compress better side by side.
run("wasm-opt", "--reorder-functions-by-name", "--strip-debug", inSite("engine_bg.wasm"), "-o", whole);
await writeProfile();
run("wasm-split", whole, "--profile", profile, "--export-prefix=%", "-o1", inSite("engine_bg.wasm"), "-o2", inSite("engine/remainder.wasm"));
writeBindings();
