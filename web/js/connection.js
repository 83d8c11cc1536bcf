// The page's end of the line to the engine's worker.

/** A worker that takes longer to hear a request is busy with one piece of work that won't end. */
const PATIENCE_MS = 3000;
const UNLOADED = "its files could not be loaded; check the connection";

/** @type {Promise<WebAssembly.Module> | undefined} */
let compiled;

/** Fetches and compiles the engine, once for all the apps on a page. */
export function compileEngine() {
  compiled ??= WebAssembly.compileStreaming(fetch(new URL("engine_bg.wasm", import.meta.url)));
  return compiled;
}

export class Connection {
  #worker;
  /**
   * Requests that wait for the worker to start.
   * @type {unknown[] | undefined}
   */
  #early = [];
  /**
   * For each request that the worker has yet to hear, whether it is urgent.
   * @type {boolean[]}
   */
  #unheard = [];
  /** @type {number | undefined} */
  #watch;
  #onStuck;
  /** @type {unknown[]} */
  #inbox = [];

  /**
   * @param {string} version The only version of the engine that the app can talk to.
   * @param {(message: unknown) => void} onMessage
   * @param {(reason: string) => void} onFailure
   * @param {() => void} onStuck
   */
  constructor(version, onMessage, onFailure, onStuck) {
    this.#onStuck = onStuck;
    // A worker's script must be of the page's origin, but what that script imports need not be.
    const script = `import ${JSON.stringify(new URL("worker.js", import.meta.url))};`;
    const address = URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
    this.#worker = new Worker(address, { type: "module" });
    /** @param {string} reason */
    const fail = (reason) => {
      this.close();
      onFailure(reason);
    };
    // Messages that have come together are passed on together, so that the page is drawn once for all.
    const bell = new MessageChannel();
    bell.port1.onmessage = () => this.#inbox.splice(0).forEach((message) => onMessage(message));
    this.#worker.onerror = (event) => fail(this.#early ? UNLOADED : event.message);
    this.#worker.onmessage = ({ data }) => {
      if (data.heard) this.#unheard.shift();
      this.#stopWatching();
      this.#watchIfUrgent();
      if (data.message && this.#inbox.push(data.message) === 1) bell.port2.postMessage(null);
      if (!data.version) return;
      URL.revokeObjectURL(address);
      if (data.version === version) this.#open();
      else fail(`its version is ${data.version} and the page's is ${version}; reload the page`);
    };
    const glue = new URL("engine.js", import.meta.url).href;
    compileEngine().then(
      (module) => this.#worker.postMessage({ glue, module }),
      () => fail(UNLOADED),
    );
  }

  #open() {
    this.#early?.forEach((request) => this.#worker.postMessage(request));
    this.#early = undefined;
  }

  #watchIfUrgent() {
    if (this.#early || !this.#unheard.includes(true)) return;
    this.#watch ??= window.setTimeout(this.#onStuck, PATIENCE_MS);
  }

  #stopWatching() {
    clearTimeout(this.#watch);
    this.#watch = undefined;
  }

  /**
   * @param {unknown} request
   * @param {boolean} urgent Whether it is worth giving up a worker that doesn't hear it.
   */
  send(request, urgent) {
    this.#unheard.push(urgent);
    if (this.#early) this.#early.push(request);
    else this.#worker.postMessage(request);
    this.#watchIfUrgent();
  }

  close() {
    this.#stopWatching();
    this.#worker.onmessage = this.#worker.onerror = null;
    this.#worker.terminate();
    this.#early = [];
    this.#inbox = [];
  }
}
