// The page's end of the line to the engine's worker.

import { download } from "./engine-download.js";
import { compileLua } from "./lua-download.js";
import { covers, recorded } from "./opening.js";

/**
 * @typedef {import("./opening.js").Request} Request
 * @typedef {{ percent: number, is_awaited: boolean }} Loading Awaited, if the screen lacks an answer until it is over.
 */

/** A worker that takes longer to hear a request is busy with one piece of work that won't end. */
const PATIENCE_MS = 3000;
const UNLOADED = "its files could not be loaded; check the connection, and reload the page";

/**
 * Each key that was typed has sent the text. Up to the first request that acts on a text, only the last one counts.
 * @param {{ request: Request, urgent: boolean }[]} waiting
 */
function withoutOutdatedLoads(waiting) {
  const acting = waiting.findIndex(({ request }) => !(request.Load || request.Look || request.Assist));
  const last = waiting.slice(0, acting < 0 ? undefined : acting).findLastIndex(({ request }) => request.Load);
  return waiting.filter(({ request }, place) => place >= last || !request.Load);
}

export class Connection {
  #worker;
  #port;
  /**
   * Requests that wait for the worker to start.
   * @type {{ request: Request, urgent: boolean }[] | undefined}
   */
  #early = [];
  #opening;
  /** The page has had the recorded messages, so the worker must not repeat them. */
  #hasShownOpening = false;
  /**
   * For each request that the worker has yet to hear, whether it is urgent.
   * @type {boolean[]}
   */
  #unheard = [];
  /** @type {number | undefined} */
  #watch;
  #onStuck;
  #onLoading;
  /** @type {Loading | undefined} */
  #loading;
  #closed = new AbortController();
  /** @type {unknown[]} */
  #inbox = [];
  #bell = new MessageChannel();

  /**
   * @param {import("./engine-worker.js").EngineWorker} worker
   * @param {import("./opening.js").Opening | undefined} opening
   * @param {string} version The only version of the engine that the app can talk to.
   * @param {(message: unknown) => void} onMessage
   * @param {(reason: string) => void} onFailure
   * @param {() => void} onStuck
   * @param {(loading: Loading | undefined) => void} onLoading
   */
  constructor(worker, opening, version, onMessage, onFailure, onStuck, onLoading) {
    this.#opening = opening;
    this.#onStuck = onStuck;
    this.#onLoading = onLoading;
    this.#worker = worker;
    const { signal } = this.#closed;
    /** @param {string} reason */
    const fail = (reason) => {
      if (signal.aborted) return;
      this.close();
      onFailure(reason);
    };
    this.#bell.port1.onmessage = () => this.#inbox.splice(0).forEach((message) => onMessage(message));
    this.#port = worker.open(signal, (reason) => fail(this.#early ? UNLOADED : reason));
    this.#port.onmessage = ({ data }) => {
      if (data.heard) this.#unheard.shift();
      this.#stopWatching();
      this.#watchIfUrgent();
      if (data.message) this.#deliver(data.message);
      if (data.needsLua) compileLua().then((lua) => this.#port.postMessage({ lua }));
      if (!data.version) return;
      if (data.version === version) this.#open();
      else fail(`its version is ${data.version} and the page's is ${version}; reload the page`);
    };
    download.addEventListener("progress", () => this.#bridge(), { signal });
  }

  /**
   * Messages that have come together are passed on together, so that the page is drawn once for all.
   * @param {unknown} message
   */
  #deliver(message) {
    if (this.#inbox.push(message) === 1) this.#bell.port2.postMessage(null);
  }

  /** Until the worker starts, shows the opening example's answer if that is what was asked, and the progress. */
  #bridge() {
    if (!this.#early || this.#closed.signal.aborted) return;
    const [opening, requests] = [this.#opening, this.#early.map(({ request }) => request)];
    const isCovered = opening !== undefined && covers(opening, requests);
    const messages = isCovered && !this.#hasShownOpening && recorded(opening, requests);
    if (messages) {
      this.#hasShownOpening = true;
      messages.forEach((message) => this.#deliver(message));
    }
    const percent = Math.min(100, Math.floor((100 * download.bytes) / (opening?.engineBytes ?? Infinity)));
    if (percent === this.#loading?.percent && isCovered !== this.#loading.is_awaited) return;
    this.#onLoading((this.#loading = { percent, is_awaited: !isCovered }));
  }

  #open() {
    const early = this.#early ?? [];
    this.#early = undefined;
    const shown = this.#hasShownOpening ? early.find(({ request }) => request.Load) : undefined;
    const current = withoutOutdatedLoads(early);
    // It goes first, as what the engine says meanwhile is not heard.
    if (shown && current.includes(shown)) this.send({ CatchUp: shown.request }, false);
    current.filter((sent) => sent !== shown).forEach(({ request, urgent }) => this.send(request, urgent));
    this.#onLoading(undefined);
  }

  #watchIfUrgent() {
    if (!this.#unheard.includes(true)) return;
    this.#watch ??= window.setTimeout(() => {
      this.#worker.retire();
      this.#onStuck();
    }, PATIENCE_MS);
  }

  #stopWatching() {
    clearTimeout(this.#watch);
    this.#watch = undefined;
  }

  /**
   * @param {Request & { CatchUp?: Request }} request
   * @param {boolean} urgent Whether it is worth giving up a worker that doesn't hear it.
   */
  send(request, urgent) {
    if (this.#closed.signal.aborted) return;
    if (this.#early) {
      this.#early.push({ request, urgent });
      // A link's request follows the example's at once, and the two must be judged together.
      queueMicrotask(() => this.#bridge());
      return;
    }
    this.#unheard.push(urgent);
    this.#port.postMessage(request);
    this.#watchIfUrgent();
  }

  close() {
    this.#closed.abort();
    this.#stopWatching();
    this.#port.onmessage = null;
    this.#inbox = [];
  }
}
