// The <slurm-scope> element. docs/embedding.md describes its attributes.

import { watchPageTheme } from "./theme.js";

/** A demo starts to load this far before it comes into sight. */
const AHEAD = "200px";
const APP = new URL("../slurmscope.js", import.meta.url).href;

/** @typedef {{ setTheme(theme?: "light" | "dark"): void, unmount(): void }} Demo */

/**
 * Takes away the indentation that a page's source gave the whole text, and the empty lines around it.
 * @param {string} text
 */
function unindented(text) {
  const lines = text.replace(/^\s*\n/, "").trimEnd().split("\n");
  const depth = lines.reduce((least, line) => (line.trim() ? Math.min(least, line.search(/\S/)) : least), Infinity);
  return lines.map((line) => `${line.slice(depth)}\n`).join("");
}

class SlurmScope extends HTMLElement {
  static observedAttributes = ["src", "link", "step", "job", "panels", "editable", "theme"];

  #root = this.attachShadow({ mode: "open" });
  /** For a page's styles: `:state(shown)`. */
  #states = this.attachInternals().states;
  #place = document.createElement("div");
  #sight = new IntersectionObserver((entries) => entries.some((entry) => entry.isIntersecting) && this.#load(), {
    rootMargin: AHEAD,
  });
  /**
   * Ends the demo that is shown or on its way.
   * @type {AbortController | undefined}
   */
  #life;
  /** @type {(() => void) | undefined} */
  #applyTheme;

  constructor() {
    super();
    const style = new CSSStyleSheet();
    // The app takes its width from outside, so where a row or grid asks for its own, it would have none.
    style.replaceSync(":host { display: block; inline-size: 100%; min-inline-size: 0; margin-block: 1em } :host([hidden]) { display: none }");
    this.#root.adoptedStyleSheets = [style];
    this.#root.append(this.#place);
    this.#showOwnText();
  }

  connectedCallback() {
    this.#sight.observe(this);
  }

  disconnectedCallback() {
    this.#sight.disconnect();
    this.#life?.abort();
  }

  /** @param {string} name */
  attributeChangedCallback(name) {
    if (name === "theme") this.#applyTheme?.();
    else if (this.isConnected) this.#sight.observe(this);
  }

  #showOwnText(complaint = "") {
    const note = Object.assign(document.createElement("p"), { role: "alert", textContent: complaint });
    this.#place.replaceChildren(...(complaint ? [note] : []), document.createElement("slot"));
  }

  async #scenario() {
    const source = this.getAttribute("src");
    if (source === null) return this.hasAttribute("link") ? undefined : unindented(this.textContent ?? "");
    // A snapshot changes under its address.
    const response = await fetch(source, { cache: "no-cache" });
    if (!response.ok) throw new Error(`${source} gave status ${response.status}`);
    return response.text();
  }

  async #load() {
    this.#sight.disconnect();
    this.#life?.abort();
    const { signal } = (this.#life = new AbortController());
    try {
      const [{ mount }, scenario] = await Promise.all([import(APP), this.#scenario()]);
      if (signal.aborted) return;
      const place = document.createElement("div");
      this.#place.replaceChildren(place);
      /** @type {Demo} */
      const demo = await mount(place, {
        scenario,
        link: this.getAttribute("link"),
        step: this.getAttribute("step"),
        job: this.getAttribute("job"),
        panels: this.getAttribute("panels")?.match(/[^\s,]+/g),
        editable: this.hasAttribute("editable") && this.getAttribute("editable") !== "false",
      });
      if (signal.aborted) return demo.unmount();
      signal.addEventListener("abort", () => demo.unmount());
      this.#states.add("shown");
      this.#applyTheme = watchPageTheme(this, signal, (pages) => {
        const own = this.getAttribute("theme");
        demo.setTheme(own === "light" || own === "dark" ? own : pages);
      });
    } catch (error) {
      if (!signal.aborted) this.#showOwnText(`This Slurmscope demo could not be loaded: ${/** @type {Error} */ (error).message}.`);
    }
  }
}

if (!customElements.get("slurm-scope")) customElements.define("slurm-scope", SlurmScope);
