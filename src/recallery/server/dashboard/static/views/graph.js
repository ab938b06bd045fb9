import { get, memoriesWithIds, path } from "../api.js";
import { memoryCard, memoryList } from "../cards.js";
import { fill, h, onWidth } from "../dom.js";
import { ENTITY_TYPES, picture, relationOf } from "../picture.js";
import { href } from "../session.js";
import { button, empty, heading, region, searchBox } from "../ui.js";
import { memories, number } from "../words.js";

export const title = "Graph";

const MEMORIES_SHOWN = 20;

const linkTo = (node) => href("graph", { around: node.name });

export function render({ stream, around }) {
  let part = "";
  const matches = region(async (signal) => {
    if (!part) return null;
    const { entities } = await get("v1/graph/entities", { stream, part, limit: 12 }, signal);
    const choice = (node) =>
      h("a.button", { href: linkTo(node) }, h("bdi.kind", { "data-kind": node.type }, node.name));
    return entities.length
      ? h("div.choices", entities.map(choice))
      : h("p.muted", { role: "status" }, "No name holds that.");
  });
  function oninput({ target }) {
    part = target.value.trim();
    matches.reloadSoon();
  }
  const onkeydown = (event) => event.key === "Enter" && matches.querySelector("a")?.click();

  // However large the graph, only as many names are drawn as can be read.
  const limit = innerWidth < 760 ? 12 : 24;
  const content = region(async (signal) => {
    const graph = await get("v1/graph", { stream, around, limit }, signal);
    if (graph.nodes.length) return explorer(graph, stream);
    return empty(
      "Nothing to draw yet",
      "The people, places and projects that this stream’s memories name will appear here.",
    );
  });
  return [
    heading(
      title,
      "The people and things that memories name. Choose a name to explore it, or a line to see why it is there.",
      around && h("a.button", { href: href("graph") }, "Overview"),
    ),
    h("search.toolbar", searchBox("Find a person, place or thing", { oninput, onkeydown }), matches),
    content,
  ];
}

function explorer(graph, stream) {
  const named = new Map(graph.nodes.map((node) => [node.id, node.name]));
  const center = graph.nodes.find((node) => node.id === graph.center);
  const sentence = (edge) => [
    h("bdi", named.get(edge.source)),
    " ",
    h("span.muted", relationOf(edge)),
    " ",
    h("bdi", named.get(edge.target)),
  ];
  const behind = h("section.section.behind");

  function showMemories(label, loadIds) {
    const found = region(async (signal) => {
      const { ids, total } = await loadIds(signal);
      const items = await memoriesWithIds(ids.slice(0, MEMORIES_SHOWN), signal);
      return [
        memoryList(
          items.map((memory) => memoryCard(memory)),
          "Memories",
        ),
        total > MEMORIES_SHOWN && h("p.muted", `The newest ${items.length} of ${memories(total)}.`),
      ];
    });
    fill(behind, h("h2", { tabindex: -1 }, label), found);
    return found;
  }

  function onEdge(edges) {
    const ids = [...new Set(edges.flatMap((edge) => edge.memory_ids))];
    const total = Math.max(ids.length, ...edges.map((edge) => edge.memory_count));
    const found = showMemories(
      edges.map((edge, at) => [at > 0 && "; ", sentence(edge)]),
      async () => ({ ids, total }),
    );
    behind.firstChild.focus({ preventScroll: true });
    found.addEventListener("loaded", () => behind.scrollIntoView({ block: "nearest" }));
  }

  if (center) {
    showMemories(["Memories about ", h("bdi", center.name)], async (signal) => {
      const { chunk_ids: ids } = await get(path`v1/graph/entity/${center.name}`, { stream }, signal);
      return { ids, total: ids.length };
    });
  }

  const canvas = h("div.canvas");
  onWidth(canvas, (width) => fill(canvas, picture(graph, width, { linkTo, onEdge })));
  const types = Object.keys(ENTITY_TYPES).filter((type) => graph.nodes.some((node) => node.type === type));
  const touchesCenter = (edge) => [edge.source, edge.target].includes(graph.center);
  const listed = graph.edges.toSorted(
    (a, b) => touchesCenter(b) - touchesCenter(a) || a.weak - b.weak || b.memory_count - a.memory_count,
  );
  return [
    h(
      "div.explorer",
      h(
        "div.card",
        canvas,
        h(
          "div.details.legend",
          types.map((type) => h("span.kind", { "data-kind": type }, ENTITY_TYPES[type])),
          graph.edges.some((edge) => edge.weak) && h("span", "Dotted: only mentioned together"),
          graph.total_entities > graph.nodes.length &&
            h(
              "strong",
              `The ${graph.nodes.length} ${center ? "closest" : "most connected"} of ${number(graph.total_entities)}`,
            ),
        ),
      ),
      h(
        "section.card.connections",
        h("h2", "Connections"),
        listed.length
          ? h(
              "ul",
              listed.map((edge) =>
                h(
                  "li",
                  button(h("span", sentence(edge)), () => onEdge([edge]), "row"),
                ),
              ),
            )
          : h("p.muted", "None is known yet."),
      ),
    ),
    behind,
  ];
}
