// Fetches and compiles the engine, once for all the apps on a page.

/** @type {Promise<WebAssembly.Module> | undefined} */
let compiled;

/** It has a "progress" event for each piece that arrives. */
export const download = Object.assign(new EventTarget(), { bytes: 0 });

/** @param {Response} response */
async function count({ body }) {
  download.bytes = 0;
  const reader = body?.getReader();
  for (let piece; (piece = (await reader?.read())?.value); ) {
    download.bytes += piece.length;
    download.dispatchEvent(new Event("progress"));
  }
}

async function compile() {
  const response = await fetch(new URL("engine_bg.wasm", import.meta.url), { priority: "low" });
  // A browser keeps the compiled code only of a response that comes straight from the fetch.
  const [, module] = await Promise.all([count(response.clone()), WebAssembly.compileStreaming(response)]);
  return module;
}

/** After a failure, the next call tries again. */
export function compileEngine() {
  compiled ??= compile().catch((error) => {
    compiled = undefined;
    throw error;
  });
  return compiled;
}
