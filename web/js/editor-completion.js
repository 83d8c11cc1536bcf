// The editor's list of completions. The core says what can stand where.

import {
  acceptCompletion,
  autocompletion,
  completionKeymap,
  moveCompletionSelection,
  pickedCompletion,
} from "@codemirror/autocomplete";
import { Prec } from "@codemirror/state";
import { keymap } from "@codemirror/view";

/**
 * @typedef {import("@codemirror/view").EditorView} EditorView
 * @typedef {{ label: string, detail: string, doc: string }} HelpItem
 * @typedef {{ from: number, to: number, items: HelpItem[], is_correction: boolean }} Help
 */

/** @param {(position: number) => Promise<Help | undefined>} ask Its columns count in the whole file. */
export function completion(ask) {
  // A list that came by itself must not change what was typed, so Enter takes only what was asked for.
  let wanted = false;

  /** @param {import("@codemirror/autocomplete").CompletionContext} context */
  async function source(context) {
    if (context.state.readOnly) return null;
    wanted = context.explicit;
    if (!context.explicit && !context.matchBefore(/\S$/)) return null;
    const found = await ask(context.pos);
    if (!found) return null;
    const word = context.state.sliceDoc(found.from, found.to).toLowerCase();
    if (!context.explicit && found.items.some(({ label }) => label.toLowerCase() === word)) return null;
    const rest = found.to - context.pos;
    /** @type {import("@codemirror/autocomplete").Completion["apply"]} */
    const apply = (view, picked, from, to) => {
      view.dispatch({
        changes: { from, to: Math.min(to + rest, view.state.doc.lineAt(to).to), insert: picked.label },
        selection: { anchor: from + picked.label.length },
        annotations: pickedCompletion.of(picked),
        userEvent: "input.complete",
      });
    };
    const options = found.items.map(({ label, detail, doc }) => ({ label, detail, info: doc || undefined, apply }));
    return { from: found.from, options, filter: !found.is_correction };
  }

  /** @param {boolean} forward */
  const move = (forward) => (/** @type {EditorView} */ view) => (wanted = moveCompletionSelection(forward)(view));

  return [
    autocompletion({ icons: false, defaultKeymap: false, override: [source] }),
    Prec.highest(
      keymap.of([
        { key: "Tab", run: acceptCompletion },
        { key: "Enter", run: (view) => wanted && acceptCompletion(view) },
        { key: "ArrowDown", run: move(true) },
        { key: "ArrowUp", run: move(false) },
        ...completionKeymap.filter(({ key }) => key !== "Enter"),
      ]),
    ),
  ];
}
