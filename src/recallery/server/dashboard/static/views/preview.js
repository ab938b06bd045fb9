import { post } from "../api.js";
import { words } from "../cards.js";
import { h } from "../dom.js";
import { field, heading, meter, notice, region, section, select, tag, warnings } from "../ui.js";
import { count, number } from "../words.js";

export const title = "What the agent sees";
export const shortTitle = "Agent";

const BUDGETS = [250, 500, 1000, 2000, 4000, 8000];
const TIERS = {
  high: ["Confident", "good"],
  medium: ["Less sure", "neutral"],
  conflict: ["Conflict: the agent should ask", "warn"],
};
const NO_MEMORIES = "This stream has no memories yet.";
const REASONS = {
  cold_start_grace: NO_MEMORIES,
  scope_empty: NO_MEMORIES,
  zero_chunks: "No memory bears on this message.",
  all_low_tier: "No memory is close enough to this message.",
  below_threshold: "Some memories are close, but none can be put as a plain statement.",
  degraded_retrieval: "The memories could not be read.",
  timeout_partial: "The search took too long.",
};

export function render({ stream }) {
  function oninput() {
    snippets.reloadSoon();
    pack.reloadSoon();
  }
  const message = h("textarea", { rows: 2, dir: "auto", placeholder: "Am I allergic to anything?", oninput });
  const user = h("input", { placeholder: "Anyone", autocomplete: "off", oninput });
  const budgets = Object.fromEntries(BUDGETS.map((size) => [size, count(size, "token")]));
  const budget = select(budgets, { value: 4000, onchange: () => pack.reload() });
  const scope = () => ({ stream, user_id: user.value.trim() || null });

  const snippets = region(async (signal) => {
    if (!message.value.trim()) return h("div.card.padded.muted", "Type a message to see them.");
    return ambient(await post("dashboard/ambient", { ...scope(), hint: message.value }, signal));
  });
  const pack = region(async (signal) => {
    const size = Number(budget.value);
    return contextPack(
      await post("v1/context-pack", { ...scope(), query: message.value, budget_tokens: size }, signal),
      size,
    );
  });

  return [
    heading(title, "Try a message and see what memory would add to the agent’s prompt. Nothing is saved."),
    h(
      "div.toolbar",
      field("A message to the agent", message),
      h("div.filters", field("Sent by user", user), field("Room for the context pack", budget)),
    ),
    h(
      "div.columns",
      section("Ambient snippets", "A few facts, added before each reply.", snippets),
      section("Context pack", "A briefing for the start of a task.", pack),
    ),
  ];
}

function ambient(reply) {
  if (!reply.snippets.length)
    return [warnings(reply), h("div.card.padded.muted", REASONS[reply.reason], " ", reply.error)];
  const tokens = reply.snippets.reduce((sum, snippet) => sum + snippet.tokens, 0);
  const row = (snippet) =>
    h(
      "li.memory",
      words(snippet.text),
      h("div.details", tag(...TIERS[snippet.tier]), h("span", count(snippet.tokens, "token"))),
    );
  return [
    warnings(reply),
    h(
      "div.card",
      h("div.total", h("strong", count(tokens, "token")), h("span.muted", `found in ${reply.latency_ms.total} ms`)),
      h("ol.rows", reply.snippets.map(row)),
    ),
  ];
}

function contextPack(reply, budget) {
  const cut = reply.sections_truncated;
  return [
    warnings(reply),
    h(
      "div.card",
      h(
        "div.total",
        h("strong", `${number(reply.total_tokens)} of ${count(budget, "token")}`),
        meter(reply.total_tokens / budget),
      ),
      reply.context
        ? h("pre.pack", { tabindex: 0, role: "group", "aria-label": "The context pack" }, reply.context)
        : h("p.padded.muted", "The pack is empty."),
    ),
    cut.length > 0 && notice(`Shortened to fit: ${cut.join(", ")}.`),
  ];
}
