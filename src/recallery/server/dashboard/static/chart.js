// Counts over time.

import { fill, h, onWidth, svg } from "./dom.js";
import { day, number } from "./words.js";

const SERIES = { memories: "Current", superseded: "Replaced", pending: "Waiting for review" };
const HEIGHT = 220;
const INSET = { top: 12, right: 8, bottom: 26 };

export function chart(samples) {
  const holder = h("div");
  return [
    onWidth(holder, (width) => fill(holder, plot(samples, width))),
    h(
      "div.details",
      Object.entries(SERIES).map(([name, label]) => h("span.kind", { "data-kind": name }, label)),
    ),
  ];
}

/** A round step that covers `most` in four. */
function stepFor(most) {
  const power = 10 ** Math.max(0, Math.floor(Math.log10(most / 4)));
  return [1, 2, 3, 5, 10].map((factor) => factor * power).find((step) => 4 * step >= most);
}

function plot(samples, width) {
  const [first, last] = [samples[0], samples.at(-1)];
  const step = stepFor(
    samples.reduce((most, sample) => Math.max(most, ...Object.keys(SERIES).map((name) => sample[name])), 1),
  );
  const left = 14 + 8 * number(4 * step).length;
  const x = (time) =>
    left + ((time - first.taken_at) / (last.taken_at - first.taken_at || 1)) * (width - left - INSET.right);
  const y = (value) => HEIGHT - INSET.bottom - (value / (4 * step)) * (HEIGHT - INSET.top - INSET.bottom);
  // A count is recorded only when it has changed, so it holds until the next one.
  const steps = (name) =>
    `M${left} ${y(first[name])}${samples.map((sample) => `H${x(sample.taken_at)}V${y(sample[name])}`).join("")}`;
  const summary = `From ${number(first.memories)} current memories on ${day(first.taken_at)} to ${number(last.memories)} now`;
  return svg(
    "svg.chart",
    { viewBox: `0 0 ${width} ${HEIGHT}`, role: "img", "aria-label": summary },
    [0, 1, 2, 3, 4].map((at) => [
      svg("line", { x1: left, x2: width - INSET.right, y1: y(at * step), y2: y(at * step) }),
      svg("text", { x: left - 8, y: y(at * step) + 4, "text-anchor": "end" }, number(at * step)),
    ]),
    svg("path.area", { d: `${steps("memories")}V${y(0)}H${left}z` }),
    Object.keys(SERIES)
      .toReversed()
      .map((name) => svg("path.series", { "data-kind": name, d: steps(name) })),
    svg("text", { x: left, y: HEIGHT - 6 }, day(first.taken_at)),
    svg("text", { x: width - INSET.right, y: HEIGHT - 6, "text-anchor": "end" }, "Now"),
  );
}
