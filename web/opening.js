// Records what a built engine says to the page's opening requests: node web/opening.js FOLDER
// `js/opening.js` shows that while the engine loads.

import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** Of the figures, which the page shrinks to fit. */
const WIDTHS = [350, 420, 500, 600, 720, 860, 1040, 1400];

const site = process.argv[2];
const wasm = readFileSync(join(site, "engine_bg.wasm"));
const [appBytes, engineBytes] = ["app", "engine"].map((name) => statSync(join(site, `${name}_bg.wasm.xz`)).size);
const glue = await import(`data:text/javascript;base64,${readFileSync(join(site, "engine.js"), "base64")}`);
glue.initSync({ module: wasm });

/** @type {{ response: { Scene?: { reply: object }, Fuller?: object } }[]} */
const posted = [];
const engine = new glue.Engine((/** @type {(typeof posted)[0]} */ message) => posted.push(message));

/** @param {unknown} request */
function responses(request) {
  engine.receive(request);
  while (engine.work());
  return posted.splice(0);
}

const load = glue.Engine.opening_load(readFileSync(new URL("examples/idle-node.case", import.meta.url), "utf8"));
// Each scene below has the whole answer.
const messages = responses(load).filter(({ response }) => !response.Scene && !response.Fuller);
const looks = WIDTHS.map((width) => glue.Engine.opening_look(width)).map((request) => ({ request, messages: responses(request) }));
if (!looks.every(({ messages }) => "Ok" in (messages[0].response.Scene?.reply ?? {}))) throw new Error("the opening example has no answer");
writeFileSync(join(site, "opening.json"), JSON.stringify({ appBytes, engineBytes, load, messages, looks }));
