// A local web server for the built site and for pages that embed it.

import { readFile, readdir } from "node:fs/promises";
import { createServer } from "node:http";
import { extname } from "node:path";
import { gzipSync } from "node:zlib";

export const DIST = new URL("../../dist/", import.meta.url);
/** @type {Record<string, string>} */
const TYPES = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".css": "text/css",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

/** The files at the top of the site, which are those of a first visit, and their gzipped size. */
export async function firstVisit() {
  const names = (await readdir(DIST, { withFileTypes: true })).filter((entry) => entry.isFile()).map(({ name }) => name);
  const files = await Promise.all(names.map((name) => readFile(new URL(name, DIST))));
  return { names, bytes: files.reduce((sum, file) => sum + gzipSync(file, { level: 9 }).length, 0) };
}

/**
 * Starts a server on a free local port, and gives its address.
 * @param {(path: string) => Promise<string | Buffer>} content
 */
export async function serve(content) {
  const server = createServer(async (request, response) => {
    const path = new URL(request.url ?? "", "http://localhost").pathname.replace(/\/$/, "/index.html");
    const body = await content(path).catch(() => undefined);
    const headers = { "Content-Type": TYPES[extname(path)] ?? "text/plain", "Access-Control-Allow-Origin": "*" };
    response.writeHead(body === undefined ? 404 : 200, headers).end(body);
  });
  await new Promise((listening) => server.unref().listen(0, "127.0.0.1", () => listening(undefined)));
  return `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`;
}
