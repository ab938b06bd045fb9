// Explains a search: what lifted each result, and why other candidates were left out.

import { h } from "./dom.js";
import { percent, shortened } from "./words.js";

const SHOWN_PER_REASON = 8;

/** Ranking has dozens of signals. Each counts towards the first family that its name fits. */
const FAMILIES = [
  ["Dates", /date|when|time/],
  ["Who said it", /speaker|assistant|oneself/],
  ["The memory itself", /stored fact|length|new words|typical|asks|has a/],
  ["Messages around it", /nearby|passage|conversation|turn before|continues|answers/],
  ["Similar meaning", /meaning|topic|similar/],
  ["Same words", /words|phrase/],
  ["Other signals", /./],
];

const REASONS = {
  soft_deleted: "Deleted",
  event_date_out_of_range: "Outside the dates that you chose",
  bitemporal_out_of_range: "No longer true, or not yet",
  superseded: "Replaced by a newer version",
  extraction_meta_missing: "A message, while you asked for one type of fact",
  fact_type_filter: "Of another type",
  content_prefix_dedup: "Says the same as a better result",
  aggregation_subject_dedup: "Names the same item as a better result",
  truncated_top_k: "Ranked below the results shown",
};

export function signalBars(signals) {
  const grouped = Map.groupBy(Object.entries(signals), ([name]) => FAMILIES.find(([, fits]) => fits.test(name))[0]);
  const families = [...grouped]
    .map(([family, parts]) => ({ family, parts, total: parts.reduce((sum, [, value]) => sum + value, 0) }))
    .filter(({ total }) => Math.abs(total) >= 0.05)
    .sort((a, b) => b.total - a.total);
  const largest = Math.max(...families.map(({ total }) => Math.abs(total)));
  const signed = (value, digits) => `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(digits)}`;
  const bar = ({ family, parts, total }) =>
    h(
      "li",
      { title: parts.map(([name, value]) => `${name} ${signed(value, 2)}`).join("\n") },
      h("span", family),
      h(
        "span.meter",
        h(total < 0 ? "span.bad" : "span.good", { style: { width: percent(Math.abs(total) / largest) } }),
      ),
      h("span.figure", signed(total, 1)),
    );
  return h("ul.signals", { "aria-label": "What raised or lowered this result" }, families.map(bar));
}

export function leftOut(rejections) {
  const group = ([reason, dropped]) =>
    h(
      "details",
      h("summary", REASONS[reason] ?? reason, h("span.muted", ` · ${dropped.length}`)),
      h(
        "ul",
        dropped
          .slice(0, SHOWN_PER_REASON)
          .map((each) =>
            h(
              "li",
              h("bdi", shortened(each.content ?? "A deleted memory", 200)),
              h("span.figure", percent(each.score)),
            ),
          ),
        dropped.length > SHOWN_PER_REASON && h("li.muted", `and ${dropped.length - SHOWN_PER_REASON} more`),
      ),
    );
  return h(
    "section.card.left-out",
    h("h2", "What was left out, and why"),
    rejections.length
      ? [...Map.groupBy(rejections, (each) => each.reason)].map(group)
      : h("p.muted", "Nothing was left out."),
  );
}
