// The worker of the `try` panel: it holds the snapshot, and answers one script at a time.

import { interpreterOf } from "./lua.js";

/** @type {Promise<any> | undefined} */
let engine;
/** @type {((module: WebAssembly.Module | null) => void) | undefined} */
let onLua;

/** @param {{ glue: string, module: WebAssembly.Module, snapshot: import("./try-engine.js").Snapshot }} opening */
async function start({ glue, module, snapshot: { scenario, link } }) {
  const exports = await import(glue);
  await exports.default({ module_or_path: module });
  return { ...exports, snapshot: link ? exports.scenario_of(link) : (scenario ?? "") };
}

onmessage = async ({ data }) => {
  if (data.lua !== undefined) return onLua?.(data.lua);
  engine ??= start(data);
  const clock = [Date.now() / 1000, -60 * new Date().getTimezoneOffset()];
  try {
    const { choices, try_script, needs_lua, provide_lua, snapshot } = await engine;
    if (data.applicant && needs_lua(snapshot)) {
      postMessage({ needsLua: true });
      const module = await new Promise((give) => (onLua = give));
      if (module) provide_lua(interpreterOf(module));
    }
    postMessage({ value: data.applicant ? try_script(snapshot, data.script, data.applicant, ...clock) : choices(snapshot, ...clock) });
  } catch (error) {
    postMessage({ fault: /** @type {Error} */ (error).message });
  }
};
