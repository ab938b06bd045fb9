// Draws entities and their relations.

import { svg } from "./dom.js";
import { layOut, overlap } from "./layout.js";
import { shortened, spaced } from "./words.js";

export const ENTITY_TYPES = {
  PERSON: "Person",
  ORGANIZATION: "Organisation",
  PROJECT: "Project",
  TECHNOLOGY: "Technology",
  PLACE: "Place",
  CONCEPT: "Other",
};

const NODE_HEIGHT = 28;
const TOUCHING = { x: 2, y: 2 };
const ruler = new OffscreenCanvas(1, 1).getContext("2d");

export const relationOf = (edge) => spaced(edge.relation);

function textWidth(text, size) {
  ruler.font = `600 ${size}px ${getComputedStyle(document.body).fontFamily}`;
  return ruler.measureText(text).width;
}

/** `linkTo(node)` gives the address that a node leads to, and `onEdge(edge)` handles a click on a line. */
export function picture({ nodes, edges, center }, width, { linkTo, onEdge }) {
  const height = Math.min(560, 200 + 28 * nodes.length);
  const boxes = nodes.map((node) => {
    const label = shortened(node.name, width < 500 ? 16 : 24);
    return { node, label, width: textWidth(label, 13) + 36, height: NODE_HEIGHT };
  });
  const index = new Map(nodes.map((node, at) => [node.id, at]));
  const ends = (edge) => [index.get(edge.source), index.get(edge.target)];
  layOut(boxes, edges.map(ends), width, height);

  // Several relations of one pair share a line, which shows the first and leads to the memories of all.
  const pairs = [...Map.groupBy(edges, (edge) => ends(edge).sort().join()).values()];
  const taken = [...boxes];
  const lines = pairs.map((between) => {
    const [edge] = between;
    const [from, to] = ends(edge).map((at) => boxes[at]);
    const text = relationOf(edge) + (between.length > 1 ? ` +${between.length - 1}` : "");
    const spots = [0.5, 0.62, 0.38, 0.72, 0.28].map((share) => ({
      ...along(from, to, share),
      width: textWidth(text, 11),
      height: 13,
    }));
    const free =
      !edge.weak &&
      spots.find((spot) => taken.every((box) => overlap(spot, box, TOUCHING).some((depth) => depth <= 0)));
    if (free) taken.push(free);
    const tip = border(to, from);
    const line = { x1: from.x, y1: from.y, x2: tip.x, y2: tip.y };
    const spot = free || spots[0];
    return svg(
      "g.edge",
      { "data-weak": edge.weak, "data-crowded": !free, onclick: () => onEdge(between) },
      svg("line.reach", line),
      svg("line.stroke", { ...line, "marker-end": !edge.weak && "url(#arrow)" }),
      svg("text", { x: spot.x, y: spot.y }, text),
    );
  });

  const light = (id) => () =>
    lines.forEach((line, at) => line.classList.toggle("lit", [pairs[at][0].source, pairs[at][0].target].includes(id)));
  const pill = ({ node, label, x, y, width: across }) =>
    svg(
      "a.node",
      {
        href: linkTo(node),
        "data-kind": node.type,
        "aria-current": node.id === center && "true",
        "aria-label": node.name,
      },
      svg("title", node.name),
      svg("rect", {
        x: x - across / 2,
        y: y - NODE_HEIGHT / 2,
        width: across,
        height: NODE_HEIGHT,
        rx: NODE_HEIGHT / 2,
      }),
      svg("circle", { cx: x - across / 2 + 14, cy: y, r: 4 }),
      svg("text", { x: x + 6, y }, label),
    );
  const pills = boxes.map((box) => {
    const element = pill(box);
    for (const name of ["pointerenter", "focus"]) element.addEventListener(name, light(box.node.id));
    for (const name of ["pointerleave", "blur"]) element.addEventListener(name, light(null));
    return element;
  });

  const arrow = {
    id: "arrow",
    viewBox: "0 0 8 8",
    refX: 8,
    refY: 4,
    markerWidth: 8,
    markerHeight: 8,
    markerUnits: "userSpaceOnUse",
    orient: "auto",
  };
  return svg(
    "svg.picture",
    { viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": "People and things, and how they are connected" },
    svg("marker", arrow, svg("path", { d: "M0 0.5L8 4L0 7.5z" })),
    svg("g", { "aria-hidden": "true" }, lines),
    pills,
  );
}

const along = (from, to, share) => ({ x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share });

/** Where a line from `other` meets a box. */
function border(box, other) {
  const share = Math.min(
    box.width / 2 / Math.abs(other.x - box.x),
    (box.height / 2 + 1) / Math.abs(other.y - box.y),
    1,
  );
  return along(box, other, share);
}
