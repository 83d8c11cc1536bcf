// The worker: feeds the engine each app's requests, and time in which to work on them.

import { interpreterOf } from "./lua.js";

/** Between two slices of work, newer requests get their turn. */
const SLICE_MS = 5;
const REPORT_MS = 150;

/** @param {{ glue: string, module: WebAssembly.Module }} files */
async function load({ glue, module }) {
  const exports = await import(glue);
  await exports.default({ module_or_path: module });
  return exports;
}

/**
 * Serves one app, until it sends null.
 * @param {Awaited<ReturnType<typeof load>>} exports
 * @param {MessagePort} port
 */
function serve(exports, port) {
  let isSilent = false;
  const engine = new exports.Engine((/** @type {unknown} */ message) => isSilent || port.postMessage({ message }));

  /**
   * Works through a request whose messages the page has had from the recording, so that it has the same fixes.
   * @param {unknown} request
   */
  function catchUp(request) {
    isSilent = true;
    engine.receive(request);
    while (engine.work());
    isSilent = false;
  }

  // Unlike a timer, a message to oneself is not slowed down.
  const { port1: alarm, port2: wake } = new MessageChannel();
  let awake = false;
  let reported = 0;
  /**
   * The requests that have come while the page fetches the Lua interpreter.
   * @type {any[] | undefined}
   */
  let held;
  alarm.onmessage = () => {
    if (held) return void (awake = false);
    const begun = performance.now();
    do awake = engine.work();
    while (awake && performance.now() - begun < SLICE_MS);
    if (performance.now() - reported > REPORT_MS) {
      reported = performance.now();
      engine.report();
    }
    if (awake) wake.postMessage(null);
  };
  /** @param {any} request */
  function take(request) {
    if (held) return void held.push(request);
    if (request.CatchUp) catchUp(request.CatchUp);
    else engine.receive(request);
    if (!engine.needs_lua()) return;
    held = [];
    port.postMessage({ needsLua: true });
  }
  port.onmessage = ({ data }) => {
    if (data === null) {
      alarm.onmessage = null;
      port.close();
      return engine.free();
    }
    if (data.lua === undefined) {
      port.postMessage({ heard: true });
      take(data);
    } else {
      if (data.lua) exports.provide_lua(interpreterOf(data.lua));
      const requests = held ?? [];
      held = undefined;
      requests.forEach(take);
    }
    reported = performance.now();
    if (!awake) wake.postMessage(null);
    awake = true;
  };
  port.postMessage({ version: exports.Engine.version() });
}

/** @type {ReturnType<typeof load> | undefined} */
let loaded;
onmessage = ({ data, ports: [port] }) => (loaded ??= load(data)).then((exports) => serve(exports, port)).catch(reportError);
