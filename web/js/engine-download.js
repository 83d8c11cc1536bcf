// Fetches and compiles the engine, once for all the apps on a page.

import { compilePacked } from "./wasm-download.js";

/** @type {Promise<WebAssembly.Module> | undefined} */
let compiled;

/** It has a "progress" event for each piece that arrives. */
export const download = Object.assign(new EventTarget(), { bytes: 0 });

/** @param {number} bytes */
function report(bytes) {
  download.bytes = bytes;
  download.dispatchEvent(new Event("progress"));
}

/** After a failure, the next call tries again. */
export function compileEngine() {
  compiled ??= compilePacked("engine_bg.wasm.xz", { priority: "low" }, report).catch((error) => {
    compiled = undefined;
    throw error;
  });
  return compiled;
}
