// Keeps a copy of the page's own files for worker.js. Browsers allow this only on loopback or trusted HTTPS.

export async function keepPageForOffline() {
  if (!navigator.serviceWorker) return;
  try {
    await navigator.serviceWorker.register("worker.js");
    await document.fonts.ready;
    const files = performance.getEntriesByType("resource").map((entry) => entry.name);
    const own = new Set([".", ...files.filter((address) => !address.includes("/api/"))]);
    const cache = await caches.open("page");
    await cache.addAll([...own].map((address) => new Request(address, { cache: "force-cache" })));
  } catch (error) {
    console.info("This page cannot be reloaded while the service is away:", error.message);
  }
}
