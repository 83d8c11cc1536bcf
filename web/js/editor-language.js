// Colours the lines that the editor has in sight.

import { Decoration, EditorView } from "@codemirror/view";

import { tokens } from "./tokens.js";

export const slurmLanguage = EditorView.decorations.of(({ viewport, state: { doc } }) => {
  const marks = [];
  for (let number = doc.lineAt(viewport.from).number; number <= doc.lineAt(viewport.to).number; number++) {
    const line = doc.line(number);
    for (const { from, to, className } of tokens(line.text)) {
      marks.push(Decoration.mark({ class: className }).range(line.from + from, line.from + to));
    }
  }
  return Decoration.set(marks);
});
