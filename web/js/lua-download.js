// Fetches and compiles the Lua interpreter, once a scenario has a site script.

/** @type {Promise<WebAssembly.Module | null> | undefined} */
let compiled;

async function compile() {
  const address = new URL("lua.wasm", import.meta.url);
  // On a first visit the service worker comes later, and keeps only what it has seen fetched.
  if (navigator.serviceWorker && !navigator.serviceWorker.controller) {
    navigator.serviceWorker.addEventListener("controllerchange", () => fetch(address).catch(console.info), { once: true });
  }
  return WebAssembly.compileStreaming(fetch(address));
}

/** Null if it can't be had, which the engine then tells the user. The next call tries again. */
export function compileLua() {
  compiled ??= compile().catch(() => {
    compiled = undefined;
    return null;
  });
  return compiled;
}
