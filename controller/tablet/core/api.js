// The one place that makes HTTP requests.

/** `code` is the service's Problem code, or "unreachable" when no reply came. */
export class ApiError extends Error {
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** A tag for paths that escapes each value: path`machines/${id}/arm`. */
export function path(strings, ...values) {
  return `api/${String.raw(strings, ...values.map(encodeURIComponent))}`;
}

// A browser allows six connections to a host. A request that nobody waits for is dropped by its `signal`, or slow
// ones could pile up in front of Stop.
async function request(address, { signal, ...options }, seconds) {
  const deadline = new AbortController();
  signal?.addEventListener("abort", () => deadline.abort());
  const timer = setTimeout(() => deadline.abort(), seconds * 1000);
  let response, body;
  try {
    response = await fetch(address, { ...options, cache: "no-store", signal: deadline.signal });
    body = await response.json();
  } catch {
    throw new ApiError("unreachable", "The dialin service did not answer.");
  } finally {
    clearTimeout(timer);
  }
  if (!response.ok) throw new ApiError(body.code, body.message ?? `The service had a fault (${response.status}).`);
  return body;
}

export function get(address, seconds, signal) {
  return request(address, { signal }, seconds);
}

export function upload(address, file, signal) {
  return request(address, { method: "POST", headers: { "Content-Type": "application/octet-stream" }, body: file, signal }, 120);
}

export function post(address, body = {}, seconds = 8) {
  const headers = { "Content-Type": "application/json" };
  return request(address, { method: "POST", headers, body: JSON.stringify(body) }, seconds);
}
