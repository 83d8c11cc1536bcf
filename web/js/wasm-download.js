// Fetches and compiles a module that the site holds packed with xz, which is over a quarter smaller than gzip.

import { XzReadableStream } from "xz-decompress";

/** So much is unpacked in a few milliseconds. */
const SLICE_BYTES = 32_768;

/** Unlike a timer, a message is not slowed down in a tab that is out of sight. */
function nextTask() {
  const { port1, port2 } = new MessageChannel();
  port2.postMessage(null);
  return new Promise((done) => (port1.onmessage = done));
}

/**
 * A stored file arrives all at once, and unpacking it in one go would freeze the page.
 * @param {(bytes: number) => void} onProgress
 * @returns {TransformStream<Uint8Array, Uint8Array>}
 */
function inSlices(onProgress) {
  let bytes = 0;
  return new TransformStream({
    async transform(piece, slices) {
      onProgress((bytes += piece.length));
      for (let from = 0; from < piece.length; from += SLICE_BYTES) {
        slices.enqueue(piece.subarray(from, from + SLICE_BYTES));
        await nextTask();
      }
    },
  });
}

/**
 * @param {string} name
 * @param {RequestInit} [request]
 * @param {(bytes: number) => void} [onProgress] Hears how much has arrived.
 */
export async function compilePacked(name, request = {}, onProgress = () => {}) {
  const { ok, status, body } = await fetch(new URL(name, import.meta.url), request);
  if (!ok || !body) throw new Error(`${name} could not be fetched: status ${status}`);
  const wasm = new XzReadableStream(body.pipeThrough(inSlices(onProgress)));
  return WebAssembly.compileStreaming(new Response(wasm, { headers: { "Content-Type": "application/wasm" } }));
}
