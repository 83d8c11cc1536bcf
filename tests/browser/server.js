// A local web server for the built site and for pages that embed it.

import { createServer } from "node:http";
import { extname } from "node:path";

export const DIST = new URL("../../dist/", import.meta.url);
/** @type {Record<string, string>} */
const TYPES = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".css": "text/css",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

/**
 * Starts a server on a free local port, and gives its address.
 * @param {(path: string) => Promise<string | Buffer>} content
 * @param {Record<string, string>} [more] Further headers.
 */
export async function serve(content, more = {}) {
  const server = createServer(async (request, response) => {
    const path = new URL(request.url ?? "", "http://localhost").pathname.replace(/\/$/, "/index.html");
    const body = await content(path).catch(() => undefined);
    const headers = { "Content-Type": TYPES[extname(path)] ?? "text/plain", "Access-Control-Allow-Origin": "*", ...more };
    response.writeHead(body === undefined ? 404 : 200, headers).end(body);
  });
  await new Promise((listening) => server.unref().listen(0, "127.0.0.1", () => listening(undefined)));
  return `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`;
}
