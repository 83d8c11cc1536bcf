// Fetches the part of the engine that opening the app doesn't need, at the first call into it.
// It runs in the worker, which may wait for the network.

function fetchRemainder() {
  const request = new XMLHttpRequest();
  request.open("GET", new URL("engine/remainder.wasm", import.meta.url), false);
  request.responseType = "arraybuffer";
  postMessage({ fetching: true });
  request.send();
  postMessage({ fetching: false });
  if (request.status !== 200) throw new Error(`engine/remainder.wasm gave status ${request.status}`);
  return new WebAssembly.Module(request.response);
}

/**
 * Until the remainder is there, each of its functions has a stand-in, named by its slot in a table.
 * @param {WebAssembly.Imports} imports
 * @param {() => WebAssembly.Exports} exports
 */
export function withStandIns(imports, exports) {
  /** @param {number} slot */
  function load(slot) {
    const tables = Object.values(exports()).filter((value) => value instanceof WebAssembly.Table);
    const candidates = tables.filter((table) => slot < table.length);
    const before = candidates.map((table) => table.get(slot));
    new WebAssembly.Instance(fetchRemainder(), { primary: exports() });
    return candidates.map((table) => table.get(slot)).find((held, place) => held !== before[place]);
  }
  const standIn = (/** @type {number} */ slot) => (/** @type {unknown[]} */ ...values) => load(slot)(...values);
  const standIns = new Proxy({}, { get: (_, slot) => standIn(Number(slot)) });
  return new Proxy(imports, { get: (own, name) => own[String(name)] ?? standIns });
}
