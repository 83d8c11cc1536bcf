import { readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";

// @ts-ignore Packing puts it there.
import * as engine from "./built/engine.js";
import { loadOnce } from "./calls.js";

const lua = { read: () => readFileSync(new URL("./built/lua.wasm", import.meta.url)) };

export const load = () => loadOnce(engine, () => readFile(new URL("./built/engine_bg.wasm", import.meta.url)), lua);
