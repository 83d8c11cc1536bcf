// Puts the app on a page. Every file is found from this script's own address.

import { Connection, compileEngine } from "./connection.js";
import { download, readFiles } from "./files.js";

/**
 * @typedef {object} Options
 * @property {boolean} [page] The app is the whole page: it opens links, keeps a draft and takes keys.
 * @property {string} [scenario] The text to open, in place of the first example.
 * @property {string} [step] The step to open at, as a link names it.
 * @property {string} [job] The job to choose.
 */

/** @param {string} name */
const address = (name) => new URL(name, import.meta.url).href;

/** What the app needs of the browser. `web/src/js.rs` is its other side. */
const platform = {
  download,
  readFiles,
  /** @param {ConstructorParameters<typeof Connection>} parameters */
  connect: (...parameters) => new Connection(...parameters),
  /** @param {string} text */
  copy: async (text) => navigator.clipboard.writeText(text),

  /**
   * Fetches the editor once its place is in sight, and puts it there.
   * @param {HTMLElement} place
   * @param {import("./editor.js").Host["changed"]} changed
   * @param {import("./editor.js").Host["assist"]} assist
   */
  async openEditor(place, changed, assist) {
    await new Promise((seen) => {
      const observer = new IntersectionObserver((entries) => {
        if (entries.some((entry) => entry.isIntersecting)) seen(observer.disconnect());
      });
      observer.observe(place);
    });
    const { Editor } = await import(address("editor.js"));
    return new Editor(place, { changed, assist });
  },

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

/** @type {Promise<{ mount: (root: Element, platform: object, options: Options) => void }> | undefined} */
let app;

async function loadApp() {
  const wasm = fetch(address("app_bg.wasm"));
  const exports = await import(address("app.js"));
  await exports.default({ module_or_path: wasm });
  return exports;
}

/**
 * Replaces what `target` holds with the app, which takes the target's height if it has one.
 * @param {Element | ShadowRoot} target
 * @param {Options} [options]
 */
export async function mount(target, options = {}) {
  const styles = document.createElement("link");
  styles.rel = "stylesheet";
  styles.href = address("slurmscope.css");
  const styled = new Promise((yes, no) => Object.assign(styles, { onload: yes, onerror: no }));
  const root = document.createElement("div");
  root.className = "slurmscope";
  target.replaceChildren(styles, root);
  try {
    const [exports] = await Promise.all([(app ??= loadApp()), styled, compileEngine()]);
    exports.mount(root, platform, options);
  } catch (error) {
    root.textContent = "Slurmscope could not be loaded. Check the connection, and reload the page.";
    throw error;
  }
}
