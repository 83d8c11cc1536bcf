// The package's calls. `index.d.ts` describes them.

/** @type {Promise<import("./index.js").Slurmscope> | undefined} */
let loaded;

/**
 * @param {any} engine The generated bindings.
 * @param {() => Promise<BufferSource | Response>} wasm
 */
export function loadOnce(engine, wasm) {
  loaded ??= wasm().then(async (module_or_path) => {
    await engine.default({ module_or_path });
    return calls(engine);
  });
  // A failed download may succeed the next time.
  loaded.catch(() => (loaded = undefined));
  return loaded;
}

/**
 * @param {any} engine
 * @returns {import("./index.js").Slurmscope}
 */
function calls(engine) {
  /**
   * @param {string} scenario
   * @param {import("./index.js").Options} [options]
   */
  function played(scenario, { release } = {}) {
    if (typeof scenario !== "string") throw new TypeError("a scenario is a string");
    return release ? engine.with_release(scenario, release) : scenario;
  }
  return {
    import(input) {
      const files = typeof input === "string" ? [{ name: "", text: input }] : input;
      if (!Array.isArray(files) || files.some((file) => typeof file?.name !== "string" || typeof file.text !== "string")) {
        throw new TypeError("an import takes a string, or a list of { name, text }");
      }
      /** @type {[string, string, [string, string | null][], [number, string][]]} */
      const [scenario, added, assumptions, lines] = engine.import_files(files.map(({ name }) => name), files.map(({ text }) => text));
      return {
        scenario,
        added,
        assumptions: assumptions.map(([text, command]) => ({ text, command })),
        passed_over: lines.map(([line, text]) => ({ line, text })),
      };
    },
    replay(scenario, options) {
      const { text, diagnostics } = engine.replay(played(scenario, options));
      const lines = /** @type {string} */ (text).split("\n").filter(Boolean);
      return { rows: lines.map((line) => JSON.parse(line)), diagnostics };
    },
    expand: (scenario, options) => engine.expand(played(scenario, options)),
    why: (scenario, job, options) => engine.why(played(scenario, options), String(job ?? ""), options?.line),
    check: (scenario, options) => engine.check(played(scenario, options)),
    diff: (first, second) => engine.diff(played(first), played(second)),
    history: (scenario, options) => engine.history(played(scenario, options)),
    draw: (scenario, figure, options) =>
      engine.draw(played(scenario, options), figure, options?.line, options?.job, options?.width ?? 800),
    link: (scenario, base, options) =>
      `${base.split("#")[0]}#${engine.link(played(scenario, options), options?.line?.toString(), options?.job)}`,
  };
}
