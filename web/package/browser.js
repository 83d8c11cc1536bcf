// @ts-ignore Packing puts it there.
import * as engine from "./built/engine.js";
import { loadOnce } from "./calls.js";

export const load = () => loadOnce(engine, () => fetch(new URL("./built/engine_bg.wasm", import.meta.url)));
