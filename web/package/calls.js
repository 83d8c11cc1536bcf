// The package's calls. `index.d.ts` describes them.

// @ts-ignore Packing puts it there.
import { interpreterOf } from "./built/lua.js";

/** @typedef {{ fetch?: () => Promise<Response>, read?: () => BufferSource }} LuaSource Only Node can read it within a call. */

/** @type {Promise<import("./index.js").Slurmscope> | undefined} */
let loaded;

/**
 * @param {any} engine The generated bindings.
 * @param {() => Promise<BufferSource | Response>} wasm
 * @param {LuaSource} lua
 */
export function loadOnce(engine, wasm, lua) {
  loaded ??= wasm().then(async (module_or_path) => {
    await engine.default({ module_or_path });
    return calls(engine, lua);
  });
  // A failed download may succeed the next time.
  loaded.catch(() => (loaded = undefined));
  return loaded;
}

/** The time and the time zone, in seconds. */
const clock = () => [Date.now() / 1000, -60 * new Date().getTimezoneOffset()];

/**
 * @param {string | { name: string; text: string }[]} input
 * @param {string} name What a bare string is called.
 */
function namesAndTexts(input, name) {
  const files = typeof input === "string" ? [{ name, text: input }] : input;
  if (!Array.isArray(files) || files.some((file) => typeof file?.name !== "string" || typeof file.text !== "string")) {
    throw new TypeError("this call takes a string, or a list of { name, text }");
  }
  return [files.map((file) => file.name), files.map((file) => file.text)];
}

/**
 * @param {any} engine
 * @param {LuaSource} lua
 * @returns {import("./index.js").Slurmscope}
 */
function calls(engine, lua) {
  /**
   * @param {string} scenario
   * @param {import("./index.js").Options} [options]
   */
  function played(scenario, { release } = {}) {
    if (typeof scenario !== "string") throw new TypeError("a scenario is a string");
    if (engine.needs_lua(scenario)) {
      if (!lua.read) throw new Error("this scenario has a job_submit.lua: first `await prepare(scenario)`");
      engine.provide_lua(interpreterOf(new WebAssembly.Module(lua.read())));
    }
    return release ? engine.with_release(scenario, release) : scenario;
  }
  return {
    async prepare(scenario) {
      if (!lua.fetch || !engine.needs_lua(scenario)) return;
      engine.provide_lua(interpreterOf(await WebAssembly.compileStreaming(lua.fetch())));
    },
    import(input) {
      /** @type {[string, string, [string, string | null][], [number, string][]]} */
      const [scenario, added, assumptions, lines] = engine.import_files(...namesAndTexts(input, ""));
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
    lint: (input, options) => engine.lint(...namesAndTexts(input, "-"), options?.release, options?.from),
    queue: (scenario, options) => engine.queue(played(scenario, options), options?.line),
    try(snapshot, script, options = {}) {
      if (typeof script !== "string") throw new TypeError("a script is a string");
      const { user, account, partition, qos } = options;
      return engine.try_script(played(snapshot, options), script, { user, account, partition, qos }, ...clock());
    },
    choices: (snapshot) => engine.choices(played(snapshot), ...clock()),
    check: (scenario, options) => engine.check(played(scenario, options)),
    diff: (first, second) => engine.diff(played(first), played(second)),
    history: (scenario, options) => engine.history(played(scenario, options)),
    draw: (scenario, figure, options) =>
      engine.draw(played(scenario, options), figure, options?.line, options?.job, options?.width ?? 800),
    link: (scenario, base, options) =>
      `${base.split("#")[0]}#${engine.link(played(scenario, options), options?.line?.toString(), options?.job, options?.siteScript ?? false)}`,
  };
}
