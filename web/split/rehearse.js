// What a first visit asks of the engine: it opens the first example, with its answer and fixes.

import { readFileSync } from "node:fs";

// The page sends every field, even an empty one, and reading one takes code of its own.
const END = { line: 2 ** 32 - 1, pass: undefined, job: undefined, partition: undefined, repeat: 0, stage: undefined };

/** @param {any} bindings The engine's, ready to use. */
export function rehearse(bindings) {
  const engine = new bindings.Engine(() => {});
  /** @param {unknown} request */
  function send(request) {
    engine.receive(request);
    do engine.report();
    while (engine.work());
  }
  bindings.Engine.version();
  const text = readFileSync(new URL("../examples/idle-node.case", import.meta.url), "utf8");
  const bookmark = { text, at: END, subject: undefined, origin: "Example" };
  for (const cause of ["Resumed", "Opened"]) send({ Edit: { Put: [bookmark, cause] } });
  for (const width of [340, 571, 800]) send({ Look: { window: undefined, width, board: "Schedule" } });
}
