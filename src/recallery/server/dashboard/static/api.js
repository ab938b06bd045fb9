// Calls the REST API. The key travels in a header and is kept for this tab only.

const KEY = "recallery-key";

export const hasKey = () => sessionStorage.getItem(KEY) !== null;
export const keepKey = (key) => sessionStorage.setItem(KEY, key);
export const dropKey = () => sessionStorage.removeItem(KEY);

/** A query string of the values that are set, with its question mark. */
export function queryString(values = {}) {
  const given = Object.entries(values).filter(([, value]) => value != null && value !== "");
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

/** Tags a template, so that each value in it stays one segment of the path. */
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

/** Resolves to the reply, or rejects with the server's own message. */
export async function call(method, route, { query, body, signal, key = sessionStorage.getItem(KEY) } = {}) {
  const headers = {};
  // A header holds bytes, while a token may hold any character.
  if (key !== null) headers.Authorization = `Bearer ${String.fromCharCode(...new TextEncoder().encode(key))}`;
  if (body) headers["Content-Type"] = "application/json";
  let response;
  try {
    response = await fetch(route + queryString(query), {
      method,
      headers,
      signal,
      body: body && JSON.stringify(body),
      cache: "no-store",
    });
  } catch {
    throw new Error("Recallery did not answer. Check that the server is still running.");
  }
  const reply = await response.json().catch(() => null);
  if (response.ok && reply !== null) return reply;
  const message = reply?.error ?? `The server's reply could not be read (status ${response.status}).`;
  if (response.status === 401) dispatchEvent(new CustomEvent("unauthorized", { detail: message }));
  throw Object.assign(new Error(message), { status: response.status });
}

export const get = (route, query, signal) => call("GET", route, { query, signal });
export const post = (route, body, signal) => call("POST", route, { body, signal });

/** The memories with these ids, less any that have been deleted meanwhile. */
export async function memoriesWithIds(ids, signal) {
  const one = (id) =>
    get(path`api/memories/${id}`, {}, signal).catch((error) => (error.status === 404 ? null : Promise.reject(error)));
  return (await Promise.all(ids.map(one))).filter(Boolean);
}
