// The shelf, as one tab sees it. `web/src/state/shelf.rs` is its other side.

import { download } from "./files.js";
import * as database from "./shelf-database.js";
import { SHOWN, UNSTORED, leftovers, readItem, writeItem } from "./shelf-items.js";

/** @typedef {import("./shelf-database.js").Kept} Kept */

/** Keys that follow each other within this time are stored together. */
const PAUSE_MS = 120;
const RETRY_MS = 3000;

const MOMENT = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });

/** @param {import("./shelf-database.js").Card} card */
function described({ id, name, title, changed, size, isLesson, deleted }) {
  const amount = size < 1e6 ? `${Math.ceil(size / 1e3)} kB` : `${(size / 1e6).toFixed(1)} MB`;
  const details = [...(isLesson ? ["Lesson"] : []), MOMENT.format(changed), amount].join(" · ");
  return { id, name: name ?? title, details, is_deleted: deleted !== undefined };
}

export class Shelf {
  #tell;
  #channel = new BroadcastChannel("slurmscope.shelf");
  /**
   * The last version of each writer, until it is stored.
   * @type {Map<string, Kept>}
   */
  #unstored = new Map();
  #isRefused = false;
  /** @type {number | undefined} */
  #timer;
  /** Work on the database is done in the order in which it was asked for. */
  #turn = Promise.resolve();
  /** @type {string | undefined} */
  #shown;

  /** @param {(news: object) => void} tell */
  constructor(tell) {
    this.#tell = tell;
    this.#channel.onmessage = ({ data: id }) => this.#inTurn(() => this.#follow(id));
    addEventListener("beforeunload", (event) => {
      if (!this.#setAside() || this.#isRefused) event.preventDefault();
    });
    // A phone closes a hidden tab without a word, and a tab that was frozen has missed the news.
    addEventListener("pagehide", () => this.#setAside());
    document.addEventListener("visibilitychange", () => {
      if (document.hidden) this.#setAside();
      else this.#inTurn(() => this.#follow(this.#shown));
    });
    this.#inTurn(() => this.#resume());
  }

  /**
   * @param {Kept} kept
   * @param {Kept["sources"]} sources The same array for as long as they are the same.
   */
  keep(kept, sources) {
    this.#unstored.set(kept.version.writer, { ...kept, sources });
    this.#storeAfter(PAUSE_MS);
  }

  /** @param {{ kind: "Remember", what: Kept } | { kind: "Rename", what: [string, string] } | { kind: "Open" | "Copy" | "Download" | "Delete" | "Restore" | "Erase", what: string }} order */
  order({ kind, what }) {
    if (kind === "Remember") {
      this.#shown = what.id;
      return void writeItem("sessionStorage", SHOWN, what);
    }
    this.#inTurn(async () => {
      await this.#store();
      if (kind === "Open") return this.#tell({ Opened: await this.#read(what) });
      if (kind === "Download") {
        const { name, title, text } = await this.#read(what);
        return download(`${name ?? title}.case`, text);
      }
      if (kind === "Rename") await database.amend(what[0], { name: what[1].trim() || undefined });
      if (kind === "Copy") await database.copy(what);
      if (kind === "Delete") await database.amend(what, { deleted: Date.now() });
      if (kind === "Restore") await database.amend(what, { deleted: undefined });
      if (kind === "Erase") await database.erase(what);
      this.#channel.postMessage(undefined);
    });
  }

  /** @param {() => Promise<void>} work */
  #inTurn(work) {
    this.#turn = this.#turn
      .then(work)
      .catch(() => this.#tell({ Failed: "the browser refused that, or the scenario is no longer on the shelf" }))
      .then(() => this.#list());
  }

  /** @param {number} milliseconds */
  #storeAfter(milliseconds) {
    if (this.#timer !== undefined) return;
    this.#timer = window.setTimeout(() => {
      this.#timer = undefined;
      this.#inTurn(() => this.#store());
    }, milliseconds);
  }

  async #store() {
    for (const [writer, kept] of [...this.#unstored]) {
      const id = await database.write(kept).catch(() => undefined);
      if (id === undefined) {
        this.#isRefused = true;
        this.#storeAfter(RETRY_MS);
        continue;
      }
      if (this.#unstored.get(writer) === kept) {
        this.#unstored.delete(writer);
        writeItem("localStorage", UNSTORED + writer, undefined);
      }
      this.#tell({ Stored: { id, version: kept.version } });
      this.#channel.postMessage(id);
    }
    if (this.#unstored.size === 0) this.#isRefused = false;
  }

  /** A page that is being left can't wait for the database. Tells whether all found room elsewhere. */
  #setAside() {
    return [...this.#unstored].map(([writer, kept]) => writeItem("localStorage", UNSTORED + writer, kept)).every(Boolean);
  }

  /**
   * What the browser refuses to store is still at hand while the page is open.
   * @param {string} id
   */
  async #read(id) {
    const kept = [...this.#unstored.values()].findLast((kept) => kept.id === id) ?? (await database.read(id));
    if (!kept) throw new Error("not on the shelf");
    return kept;
  }

  async #cards() {
    const unstored = [...this.#unstored.values()].map(database.cardOf);
    const stored = await database.cards().catch(() => []);
    const byId = new Map([...unstored, ...stored].map((card) => [card.id, card]));
    return [...byId.values()].sort((one, other) => other.changed - one.changed);
  }

  async #list() {
    this.#tell({ Listed: { cards: (await this.#cards()).map(described), is_refused: this.#isRefused } });
  }

  /** @param {string | undefined} id */
  async #follow(id) {
    const kept = id !== undefined && id === this.#shown && (await database.read(id).catch(() => undefined));
    if (kept) this.#tell({ Changed: kept });
  }

  async #resume() {
    for (const { kept, forget } of leftovers()) {
      await database.write(kept).then(forget, () => this.keep(kept, kept.sources));
      this.#channel.postMessage(kept.id);
    }
    await database.eraseExpired().catch(() => undefined);
    /** @type {Kept | undefined} */
    const shown = readItem("sessionStorage", SHOWN);
    if (shown && shown.id === undefined) return this.#tell({ Resumed: shown });
    const cards = (await this.#cards()).filter(({ deleted }) => deleted === undefined);
    // This tab's last changes may have become a scenario of their own.
    const own = cards.find(({ version }) => version.writer === shown?.version.writer) ?? cards.find(({ id }) => id === shown?.id);
    const card = own ?? cards.at(0);
    const kept = card && (await this.#read(card.id).catch(() => undefined));
    this.#tell({ Resumed: kept && own && shown ? { ...kept, spot: shown.spot, board: shown.board, filter: shown.filter ?? { terms: [] }, is_folded: shown.is_folded ?? false, swept: shown.swept ?? [] } : (kept ?? null) });
  }
}
