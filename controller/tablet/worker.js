// Lets the page reload while the service is away. The network always comes first, and the API is never touched.

self.addEventListener("activate", (event) => event.waitUntil(self.clients.claim()));

self.addEventListener("fetch", (event) => {
  const { request } = event;
  if (request.method !== "GET" || new URL(request.url).pathname.includes("/api/")) return;
  const kept = async () => (await caches.match(request, { ignoreSearch: true, ignoreVary: true })) ?? Response.error();
  event.respondWith(fetch(request).catch(kept));
});
