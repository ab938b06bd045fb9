import { get, post } from "../api.js";
import { add, isCurrent, memoryCard, memoryList } from "../cards.js";
import { h, icon } from "../dom.js";
import { pager } from "../pager.js";
import { href, remember, session, streamName } from "../session.js";
import {
  announce,
  button,
  checkbox,
  empty,
  field,
  heading,
  notice,
  region,
  searchBox,
  select,
  warnings,
} from "../ui.js";
import { leftOut, signalBars } from "../why.js";
import { TYPES, count, memories, number, percent } from "../words.js";
import { welcome } from "./welcome.js";

export const title = "Memories";

const STATUSES = { "": "Current", superseded: "No longer current", pending: "Waiting for review", all: "Everything" };
const FILTERS = ["type", "status", "from", "to"];
const RESULTS = 20;
const MOST_RESULTS = 1000;
/** Below this score a memory is probably unrelated to the search. */
const RELATED = 0.45;

export function render(params) {
  let wanted = RESULTS;

  /** A change of search or filter starts again from the first page. */
  function set(changes, load = results.reload) {
    Object.assign(params, changes, { cursor: "" });
    wanted = RESULTS;
    remember(params);
    explain.hidden = !params.q?.trim();
    load();
  }

  const bound = (name) => ({
    name,
    value: params[name] ?? "",
    onchange: ({ target }) => set({ [name]: target.value }),
  });
  const dated = (name) => h("input", { type: "date", max: "9999-12-31", ...bound(name) });
  const explain = checkbox("Explain the results", {
    checked: Boolean(params.why),
    onchange: ({ target }) => set({ why: target.checked ? "1" : "" }),
  });
  explain.hidden = !params.q?.trim();

  const results = region(async (signal, onChange) => {
    const asked = { ...params };
    if (!asked.q?.trim()) return list(asked, signal, onChange);
    const showMore = () => {
      wanted = Math.min(wanted * 2, MOST_RESULTS);
      results.reload();
    };
    return search(asked, wanted, signal, onChange, showMore);
  });

  const addButton = button([icon("plus"), "Add a memory"], () => add(params.stream, results.reload), "primary");
  return [
    heading(title, "See and correct what your agents know.", session.canWrite && addButton),
    h(
      "search.toolbar",
      searchBox("Search memories", {
        value: params.q ?? "",
        oninput: ({ target }) => set({ q: target.value }, results.reloadSoon),
      }),
      h(
        "div.filters",
        field("Type", select({ "": "Any type", ...TYPES }, bound("type"))),
        field("Status", select(STATUSES, bound("status"))),
        field("From", dated("from")),
        field("To", dated("to")),
        explain,
      ),
    ),
    results,
  ];
}

const isFiltered = (params) => FILTERS.some((name) => params[name]);
const clearFilters = ({ q }) => h("a", { href: href("memories", { q }) }, "Clear the filters");

async function list(params, signal, onChange) {
  const { stream, status, cursor } = params;
  const query = { stream, status, cursor, fact_type: params.type, date_from: params.from, date_to: params.to };
  const page = await get("api/memories", query, signal);
  announce(`${memories(page.items.length)} shown`);
  const pages = pager("memories", params, page.next_cursor);
  if (page.items.length) {
    return [
      memoryList(
        page.items.map((memory) => memoryCard(memory, { onChange })),
        "Newest memories",
      ),
      pages,
    ];
  }
  if (cursor) return [empty("There is nothing older"), pages];
  if (isFiltered(params)) return empty("Nothing fits these filters", clearFilters(params));
  return nothingYet(stream, signal);
}

async function nothingYet(stream, signal) {
  const { streams } = await get("v1/streams", {}, signal);
  const others = streams
    .filter((each) => each.memories)
    .sort((a, b) => b.memories - a.memories)
    .slice(0, 8);
  const waiting = streams.find((each) => each.id === stream)?.pending;
  const link = ({ id, memories: held }) =>
    h("a.button", { href: href("memories", { stream: id }) }, `${streamName(id)} · ${number(held)}`);
  if (!others.length && !waiting) return welcome();
  return empty(
    "This stream is empty",
    waiting > 0 && h("a", { href: href("review") }, `Review the ${memories(waiting)} waiting for it`),
    others.length > 0 && "These streams have memories:",
    others.length > 0 && h("span.choices", others.map(link)),
  );
}

async function search(params, wanted, signal, onChange, showMore) {
  const { type, status } = params;
  if (status === "pending") {
    return empty(
      "What waits for review cannot be searched yet",
      h("a", { href: href("review") }, "Open the review queue"),
    );
  }
  // Search has no filter for these two, so they are picked from a longer list of results.
  const picks = [
    type === "message" && ((hit) => !hit.fact_type),
    status === "superseded" && ((hit) => !isCurrent(hit)),
  ].filter(Boolean);
  const body = {
    query: params.q,
    stream: params.stream,
    top_k: Math.min(picks.length ? 10 * wanted : wanted, MOST_RESULTS),
    fact_type: type && type !== "message" ? type : null,
    date_from: params.from || null,
    date_to: params.to || null,
    include_superseded: Boolean(status),
    trace: Boolean(params.why),
  };
  const reply = await post("dashboard/search", body, signal);
  const picked = reply.items.filter((hit) => picks.every((pick) => pick(hit)));
  const hits = picked.slice(0, wanted);
  const hasMore = picked.length > wanted || (reply.items.length === body.top_k && body.top_k < MOST_RESULTS);
  const { close = [], distant = [] } = Object.groupBy(hits, (hit) => (hit.score >= RELATED ? "close" : "distant"));
  announce(`${count(close.length, "close match", "close matches")}, ${distant.length} weaker`);

  const card = (hit) =>
    memoryCard(hit, {
      onChange,
      aside: h("span.score", { "data-weak": hit.score < RELATED }, `${percent(hit.score)} match`),
      extra: params.why && signalBars(hit.signals),
    });
  return [
    warnings(reply),
    params.why && leftOut(reply.left_out),
    !hits.length && empty("Nothing matches", isFiltered(params) ? clearFilters(params) : "Try other words."),
    close.length > 0 && memoryList(close.map(card), "Close matches"),
    distant.length > 0 && [
      close.length ? h("h2.divider", "Weaker matches") : notice("Nothing matches closely. These come nearest."),
      memoryList(distant.map(card), "Weaker matches"),
    ],
    hasMore && h("div.pager", button("Show more results", showMore)),
  ];
}
