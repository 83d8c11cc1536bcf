// Serves one build of the site from a cache of its own, so that no page gets files of two builds.

/* global BUILD */

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));
const { scope } = worker.registration;
/** @type {{ name: string, files: Record<string, string> }} */
// @ts-expect-error `build.js` defines it: the build's name, and each file's hash by its path.
const { name, files } = BUILD;
// Several versions may be hosted on one origin, each in its own folder.
const ours = `slurmscope ${scope} `;
const current = ours + name;

/** Only a scenario with a site script needs it, so it is stored once it has been used. */
const ON_DEMAND = "lua.wasm";

/**
 * The hash fails it while a host still has files of another build.
 * @param {string} path
 */
const checked = (path) => new Request(path, { integrity: files[path], cache: "no-cache" });

/** After a failure, the next visit tries again. */
async function store() {
  const wasUsed = await caches.match(ON_DEMAND, { ignoreVary: true });
  const cache = await caches.open(current);
  await cache.addAll(Object.keys(files).filter((path) => wasUsed || path !== ON_DEMAND).map(checked));
}

async function takeCharge() {
  const older = (await caches.keys()).filter((key) => key.startsWith(ours) && key !== current);
  await Promise.all(older.map((key) => caches.delete(key)));
  await worker.clients.claim();
}

/** Another tab may yet need a file of the older build. */
async function takeOverIfAlone() {
  const pages = await worker.clients.matchAll({ type: "window", includeUncontrolled: true });
  if (pages.filter(({ url }) => url.startsWith(scope)).length <= 1) await worker.skipWaiting();
}

/**
 * @param {Request} request
 * @param {string} path
 */
async function answer(request, path) {
  const find = () => caches.match(path, { cacheName: current, ignoreVary: true });
  if (path === ON_DEMAND && !(await find())) await (await caches.open(current)).add(checked(path));
  const stored = await find();
  // A browser won't open a page from a response that was redirected, as index.html often is.
  return stored ? new Response(stored.body, stored) : fetch(request);
}

worker.addEventListener("install", (event) => event.waitUntil(store()));
worker.addEventListener("activate", (event) => event.waitUntil(takeCharge()));
worker.addEventListener("message", (event) => event.waitUntil(takeOverIfAlone()));
worker.addEventListener("fetch", (event) => {
  const address = event.request.url.replace(/[?#].*/, "").replace(/\/$/, "/index.html");
  const path = address.slice(scope.length);
  if (address.startsWith(scope) && Object.hasOwn(files, path)) event.respondWith(answer(event.request, path));
});
