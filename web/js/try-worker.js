// The worker of the `try` panel: it holds the snapshot, and answers one script at a time.

/** @type {Promise<any> | undefined} */
let engine;

/** @param {{ glue: string, module: WebAssembly.Module, snapshot: import("./try-engine.js").Snapshot }} opening */
async function start({ glue, module, snapshot: { scenario, link } }) {
  const exports = await import(glue);
  await exports.default({ module_or_path: module });
  return { ...exports, snapshot: link ? exports.scenario_of(link) : (scenario ?? "") };
}

onmessage = async ({ data }) => {
  engine ??= start(data);
  const clock = [Date.now() / 1000, -60 * new Date().getTimezoneOffset()];
  try {
    const { choices, try_script, snapshot } = await engine;
    postMessage({ value: data.applicant ? try_script(snapshot, data.script, data.applicant, ...clock) : choices(snapshot, ...clock) });
  } catch (error) {
    postMessage({ fault: /** @type {Error} */ (error).message });
  }
};

export {};
