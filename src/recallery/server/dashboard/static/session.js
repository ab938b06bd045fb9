// Who is signed in, which streams they reach, and where in the dashboard they are.

import { get, queryString } from "./api.js";

export const DEFAULT_STREAM = "__user_default__";

export const session = {
  me: null,
  keyless: false,
  namespaces: {},
  /** Streams by id, with their counts. */
  streams: new Map(),
  get canWrite() {
    return this.me.role !== "Reader";
  },
};

/** Counting a large store takes a moment, so only what shows the counts waits for this. */
export async function refreshStreams() {
  const { streams } = await get("v1/streams");
  session.streams = new Map(streams.map((stream) => [stream.id, stream]));
  dispatchEvent(new Event("streams"));
  return streams;
}

export function streamName(id) {
  const stream = session.streams.get(id);
  if (stream?.agent_id) return `${stream.agent_id}, for ${stream.user_id}`;
  const label = Object.keys(session.namespaces).find((name) => session.namespaces[name] === id);
  return label ?? (id === DEFAULT_STREAM ? "Default" : id);
}

/** The view and the parameters that the address names. */
export function place() {
  const [, view, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  const params = Object.fromEntries(new URLSearchParams(query));
  return { view: view || "memories", params: { ...params, stream: params.stream || session.me.stream_id } };
}

/** The address of a view, in the present stream unless `params` names another. */
export function href(view, params = {}) {
  const { stream, ...rest } = { stream: place().params.stream, ...params };
  return `#/${view}${queryString({ stream: stream === session.me.stream_id ? null : stream, ...rest })}`;
}

export function go(view, params) {
  location.hash = href(view, params);
}

/** Keeps the address true while someone types, without adding a step to Back. */
export const remember = (params) => history.replaceState(null, "", href(place().view, params));
