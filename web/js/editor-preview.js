// Shows a short file as the editor would, so that the first view need not wait for the editor.

import { tokens } from "./tokens.js";

/** @typedef {import("./editor.js").Editor} Editor */

const LONGEST_PREVIEW = 4000;

/**
 * @param {string} text
 * @param {number} number
 */
function previewLine(text, number) {
  const line = document.createElement("div");
  line.dataset.line = String(number);
  let done = 0;
  for (const { from, to, className } of tokens(text)) {
    const token = Object.assign(document.createElement("span"), { className, textContent: text.slice(from, to) });
    line.append(text.slice(done, from), token);
    done = to;
  }
  line.append(text.slice(done));
  return line;
}

/** It has the methods of an `Editor`, and hands the last call of each on once there is one. */
export class LazyEditor {
  #preview = document.createElement("div");
  #fetch;
  #file = "";
  /**
   * What was typed into the file on show, while the editor was on its way.
   * @type {(KeyboardEvent | string)[]}
   */
  #typed = [];
  /** @type {Editor | undefined} */
  #editor;
  /** @type {Map<string, (editor: Editor) => void>} */
  #calls = new Map();

  /**
   * @param {HTMLElement} place
   * @param {import("./editor.js").Host} host
   * @param {string} script The editor's address.
   */
  constructor(place, host, script) {
    const preview = this.#preview;
    /** @type {import("./editor.js").Point | undefined} */
    let point;
    const typed = this.#typed;
    const open = async () => {
      const { Editor } = await import(script);
      if (!preview.isConnected) return;
      const editor = (this.#editor = new Editor(place, host));
      const left = { scrolled: preview.scrollTop, focused: preview.matches(":focus"), point, typed };
      preview.remove();
      this.#calls.forEach((call) => call(editor));
      this.#calls.clear();
      if (left.scrolled || left.focused || point || typed.length > 0) editor.takeOver(left);
    };
    this.#fetch = () => void open().catch(() => preview.classList.add("unloaded"));
    Object.assign(preview, { className: "preview", role: "textbox", tabIndex: 0 });
    preview.onfocus = this.#fetch;
    // A finger may be about to scroll, and the preview must stay under it for that.
    preview.onpointerenter = ({ pointerType }) => pointerType === "touch" || this.#fetch();
    preview.onmousedown = ({ target, clientX: x, clientY: y }) => {
      const line = /** @type {Element} */ (target).closest("[data-line]") ?? preview.lastElementChild;
      if (line) point = { line: Number(line.getAttribute("data-line")), x, down: y - line.getBoundingClientRect().top };
    };
    preview.onkeydown = (event) => {
      if (event.key === "Tab") return;
      const isShortcut = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
      const isLetter = !isShortcut && [...event.key].length === 1;
      typed.push(isLetter ? event.key : event);
      if (isLetter || /^(Arrow|Home|End)/.test(event.key)) event.preventDefault();
    };
    preview.onpaste = ({ clipboardData }) => typed.push(clipboardData?.getData("text/plain") ?? "");
    preview.onblur = () => typed.length > 0 || (point = undefined);
    place.append(preview);
  }

  /**
   * @param {string} name
   * @param {(editor: Editor) => void} call
   * @param {boolean} beyondPreview
   */
  #pass(name, call, beyondPreview) {
    if (this.#editor) return call(this.#editor);
    this.#calls.set(name, call);
    if (beyondPreview) this.#fetch();
  }

  /** @type {Editor["setFile"]} */
  setFile(file, text, firstLine, readOnly) {
    this.#pass("file", (editor) => editor.setFile(file, text, firstLine, readOnly), text.length > LONGEST_PREVIEW);
    if (this.#editor) return;
    if (file !== this.#file) this.#typed.length = 0;
    this.#file = file;
    const lines = text.slice(0, LONGEST_PREVIEW).split(/\r?\n/);
    this.#preview.ariaLabel = `Text of ${file}`;
    this.#preview.replaceChildren(...lines.map((line, place) => previewLine(line, firstLine + place)));
  }

  /** @type {Editor["setDiagnostics"]} */
  setDiagnostics(diagnostics) {
    this.#pass("diagnostics", (editor) => editor.setDiagnostics(diagnostics), diagnostics.length > 0);
  }

  /** @type {Editor["markLine"]} */
  markLine(number) {
    this.#pass("mark", (editor) => editor.markLine(number), false);
    for (const line of this.#preview.children) {
      line.classList.toggle("current-step", line.getAttribute("data-line") === String(number));
    }
  }

  /** @type {Editor["reveal"]} */
  reveal(number, from, to) {
    this.#pass("reveal", (editor) => editor.reveal(number, from, to), true);
  }

  destroy() {
    this.#editor?.destroy();
    this.#preview.remove();
  }
}
