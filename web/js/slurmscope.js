// Puts the app on a page. Every file is found from this script's own address.

import { copy } from "./clipboard.js";
import { Connection } from "./connection.js";
import { LazyEditor } from "./editor-preview.js";
import { compileEngine } from "./engine-download.js";
import { EngineWorker } from "./engine-worker.js";
import { download, readFiles } from "./files.js";
import { watchGrips } from "./grips.js";
import { fetchOpening } from "./opening.js";
import { watchPanning } from "./panning.js";
import { Shelf } from "./shelf.js";
import { bringIntoSight, isInSight } from "./sight.js";
import { mountTryPanel } from "./try-panel.js";
import { compilePacked } from "./wasm-download.js";

export { compileEngine };

const PANELS = ["why", "map", "timeline", "queue", "stepper", "editor"];
/** It is no part of the app, and stands above any other panels. */
const TRY = "try";
/** The top of `why` alone. */
const VERDICT = "verdict";
const DEMO_PANELS = ["stepper", "why", "timeline"];
/** About what a slow line carries while a request is on its way. */
const LEAD_BYTES = 40_000;

/**
 * @typedef {"light" | "dark" | null | undefined} Theme Without one, the page's `color-scheme` holds.
 * @typedef {object} Options
 * @property {boolean} [page] The app is the whole page: it opens links, keeps a shelf and takes keys.
 * @property {string | null} [scenario] The text that a demo shows.
 * @property {string | null} [link] A link or its fragment, in place of a scenario.
 * @property {string | null} [step] The step to open at, as a link names it.
 * @property {string | null} [job] The job to choose.
 * @property {string[] | null} [panels] Any of why, verdict, map, timeline, queue, stepper, editor and try.
 * @property {boolean} [editable] The reader may change the scenario.
 * @property {Theme} [theme]
 */

/** @param {string} name */
const address = (name) => new URL(name, import.meta.url).href;
const EDITOR = address("editor/editor.js");

/** What the app needs of the browser. `web/src/js.rs` is its other side. */
const platform = {
  download,
  readFiles,
  /** @param {(news: object) => void} onNews */
  openShelf: (onNews) => new Shelf(onNews),
  copy,
  watchGrips,
  watchPanning,
  isInSight,
  bringIntoSight,

  /**
   * @param {HTMLElement} place
   * @param {import("./editor.js").Host["changed"]} changed
   * @param {import("./editor.js").Host["assist"]} assist
   */
  openEditor: (place, changed, assist) => new LazyEditor(place, { changed, assist }, EDITOR),

  async fetchLibrary() {
    try {
      return await (await fetch(address("library/library.json"))).json();
    } catch (cause) {
      throw new Error("the list could not be loaded; check the connection, and open it again", { cause });
    }
  },

  cores: () => navigator.hardwareConcurrency,

  /**
   * @param {Element} element
   * @param {(width: number) => void} onWidth
   */
  watchWidth(element, onWidth) {
    const observer = new ResizeObserver(() => onWidth(element.clientWidth));
    observer.observe(element);
    return observer;
  },
};

/** @type {Promise<{ Mounted: new (root: Element, platform: object, options: object) => { unmount(): void } }> | undefined} */
let app;

/**
 * Asking for the engine only once the app is there would leave the line idle. The app tells of a failure.
 * @param {number} bytes How much of the app has arrived.
 */
async function leadEngine(bytes) {
  const opening = await fetchOpening();
  if (opening && opening.appBytes - bytes <= LEAD_BYTES) compileEngine().catch(() => {});
}

async function loadApp() {
  const [wasm, exports] = await Promise.all([compilePacked("app_bg.wasm.xz", {}, leadEngine), import(address("app.js"))]);
  await exports.default({ module_or_path: wasm });
  return exports;
}

/**
 * What a demo shows, as a link's fragment. Of two fields with one name, the later counts.
 * @param {Options} options
 */
function fragment({ scenario, link, step, job }) {
  const start = link ?? `v1&${new URLSearchParams({ text: scenario ?? "" })}&end`;
  const place = new URLSearchParams({ ...(step && { step }), ...(job && { job }) });
  return place.size > 0 ? `${start}&${place}` : start;
}

/**
 * The options as `web/src/main.rs` takes them.
 * @param {Options} options
 */
function completed(options) {
  const { page = false, editable = page } = options;
  const usual = page ? PANELS : [...DEMO_PANELS, ...(editable ? ["editor"] : [])];
  const site = page ? location.href.split("#")[0] : address("./");
  return { page, editable, site, link: fragment(options), panels: options.panels?.length ? options.panels : usual };
}

/**
 * Replaces what `target` holds with the app. A page takes the target's height, and a demo what it needs.
 * @param {Element | ShadowRoot} target
 * @param {Options} [options]
 * @returns {Promise<{ setTheme(theme: Theme): void, unmount(): void }>}
 */
export async function mount(target, options = {}) {
  const styles = document.createElement("link");
  styles.rel = "stylesheet";
  styles.href = address("slurmscope.css");
  const styled = new Promise((yes, no) => Object.assign(styles, { onload: yes, onerror: no }));
  const root = document.createElement("div");
  root.className = "slurmscope";
  /** @param {Theme} theme */
  const setTheme = (theme) => void (root.style.colorScheme = theme ?? "");
  setTheme(options.theme);
  target.replaceChildren(styles, root);

  const unknown = options.panels?.find((panel) => ![...PANELS, VERDICT, TRY].includes(panel));
  if (unknown !== undefined) {
    root.textContent = `Slurmscope has no panel "${unknown}". It has ${[...PANELS, VERDICT, TRY].join(", ")}.`;
    return { setTheme, unmount: () => root.remove() };
  }
  try {
    if (options.panels?.includes(TRY)) {
      await styled;
      const panels = options.panels.filter((panel) => panel !== TRY);
      const rest = panels.length > 0 ? await mount(root.appendChild(document.createElement("div")), { ...options, panels }) : undefined;
      const remove = mountTryPanel(root, { scenario: options.scenario, link: options.link });
      return { setTheme, unmount: () => (rest?.unmount(), remove()) };
    }
    const [{ Mounted }, opening] = await Promise.all([(app ??= loadApp()), fetchOpening(), styled]);
    const settings = completed(options);
    // It is small beside the engine, and so comes long before. The preview tells of a failure.
    if (settings.editable) import(EDITOR).catch(() => {});
    // What a reader types may stop an engine, so only demos that can't be edited share one.
    const hire = settings.editable ? () => new EngineWorker() : EngineWorker.shared;
    /** @param {ConstructorParameters<typeof Connection> extends [unknown, unknown, ...infer Rest] ? Rest : never} parameters */
    const connect = (...parameters) => new Connection(hire(), opening, ...parameters);
    const mounted = new Mounted(root, { ...platform, connect }, settings);
    return { setTheme, unmount: () => mounted.unmount() };
  } catch (error) {
    root.textContent = "Slurmscope could not be loaded. Check the connection, and reload the page.";
    throw error;
  }
}
