// The page's side of working offline. A newer version is stored whole while the old one is in use,
// and takes over when the page is next opened.

const MOST_TRIES = 5;
const PAUSE_MS = 1000;

// The change reloads the page, which would lose a paste or a form that is being filled in.
let isInUse = false;
for (const kind of ["keydown", "pointerdown", "paste"]) addEventListener(kind, () => (isInUse = true), { once: true, capture: true });

/** @param {ServiceWorkerContainer} workers */
async function keep(workers) {
  const { waiting } = await workers.register(new URL("service-worker.js", import.meta.url));
  if (!waiting) return;
  workers.addEventListener("controllerchange", () => location.reload());
  // Chromium drops the change if it comes while the older worker is still serving this page's files.
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    await new Promise((done) => setTimeout(done, PAUSE_MS));
    if (isInUse) return;
    waiting.postMessage("take over");
  }
}

// Plain HTTP and private windows allow no service worker, and the app works without one.
if (navigator.serviceWorker) keep(navigator.serviceWorker).catch(console.info);
