// @ts-ignore Packing puts it there.
import * as engine from "./built/engine.js";
import { loadOnce } from "./calls.js";

const lua = { fetch: () => fetch(new URL("./built/lua.wasm", import.meta.url)) };

export const load = () => loadOnce(engine, () => fetch(new URL("./built/engine_bg.wasm", import.meta.url)), lua);
