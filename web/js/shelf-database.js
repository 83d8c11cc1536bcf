// The scenarios in IndexedDB. No write ever replaces a version that its writer has not seen.

import { openDB } from "idb";

/**
 * @typedef {{ writer: string, count: number }} Version
 * @typedef {object} Kept A scenario. The fields that only the app reads are left out here.
 * @property {string} id
 * @property {Version} version
 * @property {Version} [base] The stored version that its writer began with.
 * @property {string} title
 * @property {string} [name] Stands in for the title.
 * @property {string} text
 * @property {string | { Lesson: string }} origin
 * @property {object} spot
 * @property {string} [board]
 * @property {object} [filter]
 * @property {boolean} [is_folded]
 * @property {[string, string][]} [swept]
 * @property {[string, string][][]} sources
 * @typedef {Pick<Kept, "id" | "version" | "title" | "name"> & { changed: number, size: number, isLesson: boolean, deleted?: number }} Card
 */

const STORES = ["cards", "scenarios", "sources"];
const DELETED_MS = 7 * 24 * 3600 * 1000;

/** @type {Promise<import("idb").IDBPDatabase> | undefined} */
let opened;

/** @type {Pick<Kept, "sources"> & { id?: string }} */
let lastWritten = { sources: [] };

async function database() {
  const forget = () => void (opened = undefined);
  opened ??= openDB("slurmscope", 1, {
    upgrade: (database) => STORES.forEach((store) => database.createObjectStore(store)),
    // A later release, in another tab, must be able to upgrade it.
    blocking: () => void opened?.then((database) => database.close()).then(forget),
    terminated: forget,
  });
  opened.catch(forget);
  return opened;
}

/**
 * Does all of some work, or none of it.
 * @template T
 * @param {(stores: import("idb").IDBPObjectStore<unknown, string[], string, "readwrite">[]) => Promise<T>} work
 */
async function transact(work) {
  const transaction = (await database()).transaction(STORES, "readwrite");
  const working = work(STORES.map((store) => transaction.objectStore(store)));
  const [result] = await Promise.all([working, transaction.done]);
  return result;
}

/**
 * @param {Kept} kept
 * @returns {Card}
 */
export function cardOf({ id, version, title, name, text, origin }) {
  return { id, version, title, name, changed: Date.now(), size: text.length, isLesson: typeof origin === "object" };
}

/** @returns {Promise<Card[]>} */
export const cards = async () => (await database()).getAll("cards");

/**
 * @param {string} id
 * @returns {Promise<Kept | undefined>}
 */
export function read(id) {
  return transact(async (stores) => {
    const [card, scenario, sources] = await Promise.all(stores.map((store) => store.get(id)));
    return card && { ...scenario, id, name: card.name, sources };
  });
}

/**
 * Stores a scenario, beside the stored one if another writer has changed that. Gives its id.
 * @param {Kept} kept
 */
export async function write(kept) {
  const { sources, ...scenario } = kept;
  const { version, base } = kept;
  const id = await transact(async ([cards, scenarios, allSources]) => {
    let { id, name } = kept;
    /** @type {Card | undefined} */
    let stored;
    while ((stored = await cards.get(id))) {
      const { writer, count } = stored.version;
      if (writer === version.writer && count >= version.count) return id;
      if (writer === version.writer || (writer === base?.writer && count === base.count)) break;
      // The same id each time, so that this writer's later versions go there too.
      [id, name] = [`${id}+${version.writer}`, `${stored.name ?? kept.title} (other version)`];
    }
    const hasSources = stored?.version.writer === version.writer && lastWritten.id === id && lastWritten.sources === sources;
    await scenarios.put(scenario, id);
    if (!hasSources) await allSources.put(sources, id);
    await cards.put({ ...cardOf(kept), id, name: stored ? stored.name : name }, id);
    return id;
  });
  lastWritten = { id, sources };
  return id;
}

/**
 * @param {string} id
 * @param {Partial<Card>} fields
 */
export const amend = (id, fields) =>
  transact(async ([cards]) => {
    const card = await cards.get(id);
    if (card) await cards.put({ ...card, ...fields }, id);
  });

/** A writer that no other is. */
export const newWriter = () => crypto.getRandomValues(new Uint32Array(2)).join("-");

/** @param {string} id */
export async function copy(id) {
  const [kept, writer] = [await read(id), newWriter()];
  if (kept) await write({ ...kept, id: writer, version: { writer, count: 1 }, name: `${kept.name ?? kept.title} (copy)` });
}

/** @param {string} id */
export const erase = (id) => transact((stores) => Promise.all(stores.map((store) => store.delete(id))));

export async function eraseExpired() {
  for (const { id, deleted } of await cards()) {
    if (deleted !== undefined && Date.now() - deleted > DELETED_MS) await erase(id);
  }
}
