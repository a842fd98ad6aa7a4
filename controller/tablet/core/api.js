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

async function request(address, options, seconds) {
  const deadline = new AbortController();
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

export function get(address, seconds = 60) {
  return request(address, {}, seconds);
}

export function upload(address, file) {
  return request(address, { method: "POST", headers: { "Content-Type": "application/octet-stream" }, body: file }, 120);
}

export function post(address, body = {}, seconds = 8) {
  const headers = { "Content-Type": "application/json" };
  return request(address, { method: "POST", headers, body: JSON.stringify(body) }, seconds);
}
