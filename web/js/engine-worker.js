// A worker that holds the engine, for one app or for several.

import { compileEngine } from "./engine-download.js";

export class EngineWorker {
  /** @type {EngineWorker | undefined} */
  static #shared;
  #worker;
  #script;
  #glue = new URL("engine.js", import.meta.url).href;
  /**
   * Each app's handler of a failure.
   * @type {Set<(reason: string) => void>}
   */
  #apps = new Set();

  /** The one that a page's demos have together. */
  static shared = () => (EngineWorker.#shared ??= new EngineWorker());

  constructor() {
    // A worker's script must be of the page's origin, but what that script imports need not be.
    const imports = [new URL("worker.js", import.meta.url).href, this.#glue].map((file) => `import ${JSON.stringify(file)};`);
    this.#script = URL.createObjectURL(new Blob(imports, { type: "text/javascript" }));
    this.#worker = new Worker(this.#script, { type: "module" });
    this.#worker.onerror = (event) => this.#fail(event.message);
  }

  /**
   * Gives an app a line of its own to the engine. The worker ends with its last line.
   * @param {AbortSignal} signal Ends the line.
   * @param {(reason: string) => void} onFailure
   */
  open(signal, onFailure) {
    const { port1: ours, port2: theirs } = new MessageChannel();
    this.#apps.add(onFailure);
    compileEngine().then(
      (module) => this.#worker.postMessage({ glue: this.#glue, module }, [theirs]),
      (error) => this.#fail(String(error)),
    );
    signal.addEventListener("abort", () => {
      ours.postMessage(null);
      this.#apps.delete(onFailure);
      if (this.#apps.size > 0) return;
      this.retire();
      this.#worker.terminate();
      URL.revokeObjectURL(this.#script);
    });
    return ours;
  }

  /** No further app is given this worker. */
  retire() {
    if (EngineWorker.#shared === this) EngineWorker.#shared = undefined;
  }

  /** @param {string} reason */
  #fail(reason) {
    this.retire();
    [...this.#apps].forEach((tell) => tell(reason));
  }
}
