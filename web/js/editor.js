// The text editor: one file at a time. Undo is the app's, which has one history for the whole scenario.
// Lines are those of the whole scenario, from 1. Columns are UTF-16 offsets, from 0.

import { defaultKeymap } from "@codemirror/commands";
import { setDiagnostics } from "@codemirror/lint";
import { Annotation, Compartment, EditorState, StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView, hoverTooltip, keymap, lineNumbers, runScopeHandlers, tooltips } from "@codemirror/view";

import { completion } from "./editor-completion.js";
import { slurmLanguage } from "./editor-language.js";
import { theme } from "./editor-theme.js";

/**
 * @typedef {{ line: number, from: number, to: number }} Place
 * @typedef {{ line: number, x: number, down: number }} Point In pixels: from the window's left, and the line's top.
 * @typedef {{ place: Place, typed: string, meant: string }} Correction
 * @typedef {import("./editor-completion.js").Help} Help
 * @typedef {object} Diagnostic
 * @property {"error" | "warning" | "note"} severity
 * @property {Place} place
 * @property {string} message
 * @property {string[]} hints
 * @property {Correction} [correction]
 * @typedef {object} Host
 * @property {(text: string) => void} changed The user edited the file on show.
 * @property {(hover: boolean, line: number, column: number) => Promise<Help | undefined>} assist
 *   Describes the word under the pointer, or completes the one at the cursor.
 */

/** Marks a change that the app made, which it needn't be told about. */
const fromApp = Annotation.define();

/** @type {import("@codemirror/state").StateEffectType<number | null>} */
const moveStepMark = StateEffect.define();

const stepMark = StateField.define({
  create: () => Decoration.none,
  update(marks, transaction) {
    const move = transaction.effects.find((effect) => effect.is(moveStepMark));
    if (!move) return marks.map(transaction.changes);
    if (move.value === null) return Decoration.none;
    return Decoration.set(Decoration.line({ class: "current-step" }).range(move.value));
  },
  provide: (field) => EditorView.decorations.from(field),
});

/**
 * The smallest single change from one text to another, which leaves the cursor where it was.
 * @param {string} before
 * @param {string} after
 */
function difference(before, after) {
  const shorter = Math.min(before.length, after.length);
  let head = 0;
  while (head < shorter && before[head] === after[head]) head++;
  let tail = 0;
  while (tail < shorter - head && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return { from: head, to: before.length - tail, insert: after.slice(head, after.length - tail) };
}

/**
 * Mends a slip in a diagnostic's stretch, wherever typing has moved that since.
 * @param {Correction} correction
 * @param {Place} stretch
 * @returns {import("@codemirror/lint").Action}
 */
const quickFix = ({ place, typed, meant }, stretch) => ({
  name: `Change to ${meant}`,
  apply(view, start) {
    const from = start + place.from - stretch.from;
    const to = from + typed.length;
    if (view.state.sliceDoc(from, to) === typed) view.dispatch({ changes: { from, to, insert: meant } });
  },
});

/**
 * Dictation and a keyboard's own clipboard insert several lines as one key. Left to the browser, that can make
 * CodeMirror misread a long file's page, and join two lines where the drawn part begins.
 * @param {InputEvent} event
 * @param {EditorView} view
 */
function insertLines({ inputType, data, cancelable }, view) {
  if (inputType !== "insertText" || !data?.includes("\n") || !cancelable || view.state.readOnly) return false;
  view.dispatch(view.state.replaceSelection(data), { scrollIntoView: true });
  return true;
}

export class Editor {
  #host;
  #view;
  #file = "";
  #firstLine = 1;
  #readOnly = false;
  /** @type {number | undefined} */
  #markedLine;
  #settings = new Compartment();
  /** @type {Map<string, EditorState>} */
  #hidden = new Map();

  /**
   * @param {HTMLElement} parent May lie in a shadow root.
   * @param {Host} host
   */
  constructor(parent, host) {
    this.#host = host;
    this.#view = new EditorView({ parent, state: this.#newState("") });
  }

  /**
   * Shows a file, or brings the one on show up to date.
   * @param {string} file
   * @param {string} text
   * @param {number} firstLine
   * @param {boolean} readOnly
   */
  setFile(file, text, firstLine, readOnly) {
    const view = this.#view;
    const unchanged = file === this.#file && firstLine === this.#firstLine && readOnly === this.#readOnly;
    const cursor = view.hasFocus ? this.#cursor() : undefined;
    const isOther = file !== this.#file;
    if (isOther) {
      this.#hidden.set(this.#file, view.state);
      view.setState(this.#hidden.get(file) ?? this.#newState(text));
    }
    [this.#file, this.#firstLine, this.#readOnly] = [file, firstLine, readOnly];
    if (!unchanged) view.dispatch({ effects: this.#settings.reconfigure(this.#currentSettings()) });
    const [shown, wanted] = [view.state.doc.toString(), text.replace(/\r\n?/g, "\n")];
    if (shown !== wanted) {
      const changes = difference(shown, wanted);
      // With the focus here the change is an undo, which should be seen.
      const selection = cursor && !isOther ? { anchor: changes.from + changes.insert.length } : undefined;
      view.dispatch({ changes, selection, scrollIntoView: Boolean(selection), annotations: fromApp.of(true) });
    }
    // A heading that was just typed has made the cursor's line part of another file.
    const line = isOther && cursor && this.#line(cursor.line);
    if (line) view.dispatch({ selection: { anchor: Math.min(line.from + cursor.column, line.to) } });
  }

  #cursor() {
    const { doc, selection } = this.#view.state;
    const line = doc.lineAt(selection.main.head);
    return { line: line.number + this.#firstLine - 1, column: selection.main.head - line.from };
  }

  /** @param {Diagnostic[]} diagnostics Those of other files are passed over. */
  setDiagnostics(diagnostics) {
    const shown = diagnostics.flatMap(({ severity, place, message, hints, correction }) => {
      const line = this.#line(place.line);
      if (!line) return [];
      const [from, to] = [place.from, place.to].map((column) => Math.min(line.from + column, line.to));
      const level = severity === "note" ? /** @type {const} */ ("info") : severity;
      const actions = correction && !this.#readOnly ? [quickFix(correction, place)] : [];
      return [{ from, to, severity: level, message: [message, ...hints].join("\n").replaceAll("`", ""), actions }];
    });
    this.#view.dispatch(setDiagnostics(this.#view.state, shown));
  }

  /** @param {number | undefined} number The line of the current step. */
  markLine(number) {
    const start = this.#line(number ?? 0)?.from ?? null;
    this.#view.dispatch({ effects: moveStepMark.of(start) });
    if (start !== null && number !== this.#markedLine && !this.#view.hasFocus) this.#scrollTo(start);
    this.#markedLine = number;
  }

  /**
   * Unlike CodeMirror's own way, this never scrolls the page.
   * @param {number} position
   */
  #scrollTo(position) {
    this.#view.requestMeasure({
      read: (view) => view.lineBlockAt(Math.min(position, view.state.doc.length)),
      write({ top, bottom }, { scrollDOM: box }) {
        if (top < box.scrollTop || bottom > box.scrollTop + box.clientHeight) box.scrollTop = top - box.clientHeight / 2;
      },
    });
  }

  /**
   * Selects part of a line, or all of it if the part is empty, and moves the focus there.
   * @param {number} number
   * @param {number} from
   * @param {number} to
   */
  reveal(number, from, to) {
    const line = this.#line(number);
    if (!line) return;
    const [anchor, head] = (from < to ? [from, to] : [0, line.length]).map((at) => Math.min(line.from + at, line.to));
    this.#view.dispatch({ selection: { anchor, head }, effects: EditorView.scrollIntoView(anchor, { y: "center" }) });
    this.#view.focus();
  }

  /**
   * Goes on where the preview was left, with the keys that were pressed there.
   * @param {{ scrolled: number, focused: boolean, point?: Point, typed: (KeyboardEvent | string)[] }} preview
   */
  takeOver({ scrolled, focused, point, typed }) {
    const view = this.#view;
    // Asking for a position has the editor lay itself out, so that it can scroll.
    view.coordsAtPos(0);
    view.scrollDOM.scrollTop = scrolled;
    const line = this.#line(point?.line ?? 0);
    if (point && line) {
      const y = view.documentTop + view.lineBlockAt(line.from).top + point.down;
      const near = view.posAtCoords({ x: point.x, y }, false);
      view.dispatch({ selection: { anchor: Math.min(Math.max(near, line.from), line.to) } });
    }
    if (focused || point) view.focus();
    for (const input of this.#readOnly ? [] : typed) {
      if (typeof input === "string") view.dispatch(view.state.replaceSelection(input), { scrollIntoView: true });
      else runScopeHandlers(view, input, "editor");
    }
  }

  destroy() {
    this.#view.destroy();
  }

  /** @param {number} number */
  #line(number) {
    const { doc } = this.#view.state;
    const within = number - this.#firstLine + 1;
    return within >= 1 && within <= doc.lines ? doc.line(within) : undefined;
  }

  #currentSettings() {
    const offset = this.#firstLine - 1;
    return [
      lineNumbers({ formatNumber: (number) => String(number + offset) }),
      EditorState.readOnly.of(this.#readOnly),
      EditorView.contentAttributes.of({ "aria-label": `Text of ${this.#file}`, tabindex: "0" }),
    ];
  }

  /** @param {string} doc */
  #newState(doc) {
    const extensions = [
      this.#settings.of(this.#currentSettings()),
      keymap.of(defaultKeymap),
      completion((position) => this.#assist(false, position)),
      // The panel would cut off what stands out beyond it.
      tooltips({ tooltipSpace: (view) => view.dom.getBoundingClientRect() }),
      hoverTooltip((_, position) => this.#help(position)),
      EditorView.lineWrapping,
      // A dropped file is the app's to take, as a whole file.
      EditorView.domEventHandlers({ drop: (event) => Boolean(event.dataTransfer?.files.length) }),
      EditorView.domEventHandlers({ beforeinput: insertLines }),
      EditorView.updateListener.of((update) => {
        const byUser = update.transactions.some((change) => change.docChanged && !change.annotation(fromApp));
        if (byUser) this.#host.changed(update.state.doc.toString());
      }),
      slurmLanguage,
      EditorState.languageData.of(() => [{ commentTokens: { line: "#" } }]),
      stepMark,
      theme,
    ];
    return EditorState.create({ doc, extensions });
  }

  /**
   * @param {boolean} hover
   * @param {number} position
   */
  async #assist(hover, position) {
    const line = this.#view.state.doc.lineAt(position);
    const help = await this.#host.assist(hover, line.number + this.#firstLine - 1, position - line.from);
    return help && { ...help, from: line.from + help.from, to: line.from + help.to };
  }

  /** @param {number} position */
  async #help(position) {
    const help = await this.#assist(true, position);
    if (!help) return null;
    const [{ label, detail, doc }] = help.items;
    const dom = document.createElement("div");
    dom.className = "cm-help";
    dom.append(Object.assign(document.createElement("strong"), { textContent: label }), `${doc}\n${detail}`);
    return { pos: help.from, end: help.to, above: true, create: () => ({ dom }) };
  }
}
