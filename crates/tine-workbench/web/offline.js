// The static page's service worker, which lets it be opened again with no network. The files of one
// build are kept together, so a page never meets the checker of another. `scripts/build-page` fills
// in the first two constants.

const VERSION = "";
const FILES = ["./index.html"];

const scope = /** @type {any} */ (self);
const PREFIX = `tine ${scope.registration.scope} `;
const CACHE = PREFIX + VERSION;

scope.addEventListener("install", (/** @type {any} */ event) => {
  const requests = FILES.map((file) => new Request(file, { cache: "no-cache" }));
  event.waitUntil(caches.open(CACHE).then((cache) => cache.addAll(requests)));
});

scope.addEventListener("activate", (/** @type {any} */ event) => event.waitUntil(dropOlder()));

scope.addEventListener("fetch", (/** @type {any} */ event) => {
  const { origin, pathname } = new URL(event.request.url);
  const address = origin + pathname.replace(/\/$/, "/index.html");
  const kept = caches.match(address, { cacheName: CACHE });
  event.respondWith(kept.then((response) => response ?? fetch(event.request)));
});

async function dropOlder() {
  for (const name of await caches.keys()) {
    if (name.startsWith(PREFIX) && name !== CACHE) await caches.delete(name);
  }
}
