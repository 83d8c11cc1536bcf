// What a first visit asks of the engine: it opens the first example, steps through it and shares it.

import { readFileSync } from "node:fs";

const END = { line: 2 ** 32 - 1, repeat: 0 };
const STEPS = 80;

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
  const bookmark = { text, at: END, origin: "Example" };
  send({ Edit: { Put: [bookmark, "Opened"] } });
  for (const width of [340, 800]) send({ Look: { width, board: "Schedule" } });
  for (let step = 0; step < STEPS; step++) send({ Step: ["Back", "Stage"] });
  send({ Go: END });
  for (const Job of ["1", "4"]) send({ Choose: { Job } });
  send({ Load: { revision: 1, bookmark, play: true } });
  send({ Export: "Link" });
}
