// The `try` panel's line to its worker.

import { compileEngine } from "./engine-download.js";
import { compileLua } from "./lua-download.js";

/** @typedef {{ scenario?: string | null, link?: string | null }} Snapshot Its text, or a link that holds it. */

const UNLOADED = "Slurmscope could not be loaded. Check the connection, and reload the page.";

export class TryEngine {
  #snapshot;
  /** @type {Worker | undefined} */
  #worker;
  #isBusy = false;
  /** Counts the questions, so that one which was given up stays unanswered. */
  #asked = 0;

  /** @param {Snapshot} snapshot */
  constructor(snapshot) {
    this.#snapshot = snapshot;
  }

  /** @returns {Promise<import("../package/index.js").Choices>} */
  choices() {
    return this.#ask({});
  }

  /**
   * @param {string} script
   * @param {import("../package/index.js").Applicant} applicant
   * @returns {Promise<import("../package/index.js").Prospect>}
   */
  tryScript(script, applicant) {
    return this.#ask({ script, applicant });
  }

  /** Gives up the question that is under way, whose promise then never settles. */
  cancel() {
    this.#asked += 1;
    if (this.#isBusy) this.close();
  }

  close() {
    this.#asked += 1;
    this.#worker?.terminate();
    [this.#worker, this.#isBusy] = [undefined, false];
  }

  /** @param {object} question */
  async #ask(question) {
    this.cancel();
    const number = this.#asked;
    const module = await compileEngine().catch((cause) => Promise.reject(new Error(UNLOADED, { cause })));
    return new Promise((answer, fail) => {
      if (number !== this.#asked) return;
      const glue = new URL("engine.js", import.meta.url).href;
      const opening = this.#worker ? {} : { glue, module, snapshot: this.#snapshot };
      const worker = (this.#worker ??= openWorker());
      this.#isBusy = true;
      worker.onmessage = ({ data }) => {
        if (data.needsLua) return void compileLua().then((lua) => worker.postMessage({ lua }));
        this.#isBusy = false;
        if ("fault" in data) fail(new Error(data.fault));
        else answer(data.value);
      };
      worker.onerror = () => {
        this.close();
        fail(new Error(UNLOADED));
      };
      worker.postMessage({ ...opening, ...question });
    });
  }
}

/** A worker's script must be of the page's origin, but what that script imports need not be. */
function openWorker() {
  const script = `import ${JSON.stringify(new URL("try-worker.js", import.meta.url).href)};`;
  const address = URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
  const worker = new Worker(address, { type: "module" });
  worker.addEventListener("message", () => URL.revokeObjectURL(address), { once: true });
  return worker;
}
