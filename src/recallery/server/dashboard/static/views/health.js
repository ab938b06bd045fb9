import { call, get, path, post } from "../api.js";
import { chart } from "../chart.js";
import { h } from "../dom.js";
import { refreshStreams, remember, session, streamName } from "../session.js";
import { action, heading, meter, region, section, select, table, tag, toast } from "../ui.js";
import { capitalised, count, number, relative, spaced } from "../words.js";
import { keys } from "./keys.js";

export const title = "Health";

const PERIODS = { 7: "Last week", 30: "Last 30 days", 90: "Last 90 days", 365: "Last year" };
const REFRESH_MS = 3000;
const STREAMS_SHOWN = 50;
const JOBS = {
  embed: "to be indexed by meaning",
  switch: "to be moved to another model",
  read: "to be read for facts and names",
  llm: "to be read by the LLM",
  llm_failed: "that the LLM gave up on",
  build_graph: "to be added to the graph",
  extract_entities: "to be read for names",
  re_embed: "to be indexed again",
  upgrade: "to be read again after an upgrade",
};
const WORKERS = {
  consolidation: "Merge repeated facts",
  decay: "Let unused memories fade",
  clustering: "Group facts into topics",
  purge: "Erase what was deleted",
  compaction: "Free up space",
  backup: "Back up the database",
  stats: "Record the counts",
};

export function render(params) {
  const { stream } = params;
  const period = select(PERIODS, {
    "aria-label": "Period",
    value: params.days in PERIODS ? params.days : 90,
    onchange() {
      remember({ days: period.value });
      growth.reload();
    },
  });
  const growth = region(async (signal) => counts(await get("v1/stats", { stream, days: period.value }, signal)));
  const index = region(async (signal) => {
    const status = await get("v1/status", {}, signal);
    if (isBusy(status.store)) setTimeout(() => index.isConnected && index.reload(), REFRESH_MS);
    return indexing(status);
  });
  return [
    heading(title, "How this stream has grown, and how the server is doing.", period),
    growth,
    section("Search index", "For all the streams that you can reach.", index),
    session.me.is_admin && [
      section("Streams", "With review on, all that is written to a stream waits for approval.", region(streams)),
      section("Housekeeping", "Workers that run by themselves.", region(workers)),
      section("Keys", "Give each person and program a key of their own.", region(keys)),
    ],
  ];
}

function counts({ samples }) {
  const now = samples.at(-1);
  const tile = (label, value) => h("div.card.tile", h("dt", label), h("dd", number(value)));
  return [
    h(
      "dl.tiles",
      tile("Current", now.memories),
      tile("Replaced", now.superseded),
      tile("Waiting for review", now.pending),
      tile("Deleted, not yet erased", now.deleted),
    ),
    h(
      "div.card.padded.stack",
      samples.length > 1
        ? chart(samples)
        : h("p.muted", "Counts are recorded every hour. A chart appears after the first."),
    ),
  ];
}

const isSettled = (state) => /^(ready|failed|not loaded)/.test(state);
const isBusy = ({ backlog, models }) =>
  Object.keys(backlog).some((kind) => kind !== "llm_failed") || !Object.values(models).every(isSettled);

function indexing({ store, version, uptime_secs: uptime }) {
  const row = (label, ...value) => [h("dt", label), h("dd", value)];
  const model = ([name, state]) => {
    const [word, ...cause] = state.split(": ");
    return h(
      "div",
      tag(capitalised(word), { ready: "good", failed: "bad" }[word] ?? "warn"),
      " ",
      name,
      cause.length > 0 && h("p.muted", cause.join(": ")),
    );
  };
  const backlog = Object.entries(store.backlog).map(([kind, jobs]) =>
    h("div", `${number(jobs)} ${JOBS[kind] ?? spaced(kind)}`),
  );
  const failures = Object.entries(store.llm_failures).map(([cause, calls]) => `${number(calls)} ${spaced(cause)}`);
  return h(
    "dl.card.padded.facts",
    row(
      "Found by meaning",
      h(
        "div.total",
        `${number(store.embedded)} of ${number(store.searchable)}`,
        meter(store.searchable ? store.embedded / store.searchable : 0),
      ),
    ),
    row("Backlog", backlog.length ? backlog : "None. Everything is indexed."),
    row("Model", Object.entries(store.models).map(model)),
    failures.length > 0 && row("Failed LLM calls since yesterday", failures.join(", ")),
    store.llm_cost_usd > 0 && row("LLM cost so far", `$${store.llm_cost_usd.toFixed(2)}`),
    row("Server", `Version ${version}, started ${relative(Date.now() / 1000 - uptime)}`),
  );
}

async function streams(signal, reload) {
  const own = (await refreshStreams()).filter((stream) => !stream.agent_id).sort((a, b) => b.memories - a.memories);
  if (!own.length) return h("p.muted", "A stream appears with its first memory.");
  const toggle = async ({ id, review }) => {
    await call("PUT", path`v1/streams/${id}`, { body: { review: !review } });
    toast(`Review is ${review ? "off" : "on"} for ${streamName(id)}.`);
    reload();
  };
  const row = (stream) => [
    h("strong", streamName(stream.id)),
    number(stream.memories),
    number(stream.pending),
    stream.review ? tag("On", "good") : tag("Off"),
    action(`Turn review ${stream.review ? "off" : "on"}`, () => toggle(stream), "quiet"),
  ];
  return [
    table(["Stream", "Memories", "Waiting", "Review", ""], own.slice(0, STREAMS_SHOWN).map(row)),
    own.length > STREAMS_SHOWN && h("p.muted", `The largest ${STREAMS_SHOWN} of ${count(own.length, "stream")}.`),
  ];
}

async function workers(signal, reload) {
  const { paused, workers: listed } = await get("admin/workers/status", {}, signal);
  const toggle = async () => {
    toast(`${(await post(`admin/workers/${paused ? "resume" : "pause"}`)).message}.`);
    reload();
  };
  const outcome = (worker) => {
    if (worker.paused) return tag("Paused", "warn");
    if (!worker.last_run_at) return tag("Not run yet");
    return worker.last_success_at < worker.last_run_at ? tag("Failed: see the log", "bad") : tag("Fine", "good");
  };
  const row = (worker) => [
    h("strong", WORKERS[worker.name] ?? worker.name),
    { 3600: "Hourly", 86400: "Daily" }[worker.interval_secs] ?? `Every ${count(worker.interval_secs, "second")}`,
    worker.last_run_at ? relative(worker.last_run_at) : "never",
    number(worker.items_processed_total),
    outcome(worker),
  ];
  return [
    table(["Task", "Runs", "Last run", "Items", "State"], listed.map(row)),
    h("div", action(paused ? "Resume all" : "Pause all", toggle)),
  ];
}
