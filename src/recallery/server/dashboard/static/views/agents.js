// Each agent's settings, and how full its cap is.

import { call, get, path } from "../api.js";
import { h } from "../dom.js";
import { href, refreshStreams, session } from "../session.js";
import { ask, button, checkbox, field, meter, tag, toast } from "../ui.js";
import { count, number } from "../words.js";

const KINDS = { preference: "Preferences", fact: "Facts", context: "Context" };
const USERS_SHOWN = 8;

export async function agents(signal, reload) {
  const [{ agents: names }, streams] = await Promise.all([get("agents", {}, signal), refreshStreams()]);
  if (!names.length) return h("p.muted", "No agent keeps a memory of its own yet.");
  const ofAgent = Map.groupBy(streams, (stream) => stream.agent_id);
  const load = async (name) =>
    card(name, await get(path`agents/${name}/memory-settings`, {}, signal), ofAgent.get(name) ?? [], reload);
  return h("div.grid", await Promise.all(names.map(load)));
}

function card(name, settings, streams, reload) {
  const fullest = streams.toSorted((a, b) => b.memories - a.memories).slice(0, USERS_SHOWN);
  const usage = (stream) => {
    const share = stream.memories / settings.max_memories;
    return h(
      "li",
      h("a", { href: href("memories", { stream: stream.id }) }, h("bdi", stream.user_id)),
      meter(share, share >= 1 ? "bad" : share >= 0.8 ? "warn" : "good"),
      h("span.figure", `${number(stream.memories)} of ${number(settings.max_memories)}${share >= 1 ? ", full" : ""}`),
    );
  };
  return h(
    "article.card.padded.stack",
    h(
      "div.spread",
      h("h3", h("bdi", name)),
      session.me.is_admin && button("Settings", () => configure(name, settings, reload)),
    ),
    h(
      "div.details",
      settings.memory_enabled
        ? tag(settings.auto_approve ? "Remembers without asking" : "Asks first", "good")
        : tag("Memory is off", "warn"),
      h("span", settings.memory_types.map((kind) => KINDS[kind]).join(", ") || "No type is allowed"),
    ),
    streams.length
      ? h("ul.signals", fullest.map(usage))
      : h("p.muted", `Nothing yet. The limit is ${number(settings.max_memories)} for each user.`),
    streams.length > USERS_SHOWN &&
      h("p.muted", `and ${count(streams.length - USERS_SHOWN, "user")} with no more than these`),
  );
}

async function configure(name, settings, reload) {
  const limit = h("input", {
    type: "number",
    name: "limit",
    min: 1,
    max: 1_000_000,
    required: true,
    value: settings.max_memories,
  });
  const kind = ([value, label]) =>
    checkbox(label, { name: "kind", value, checked: settings.memory_types.includes(value) });
  const saved = await ask({
    title: `Settings of ${name}`,
    body: [
      checkbox("Memory is on", { name: "on", checked: settings.memory_enabled }),
      checkbox("Approve new memories without asking", { name: "auto", checked: settings.auto_approve }),
      h("fieldset", h("legend", "It may remember"), Object.entries(KINDS).map(kind)),
      field(
        "Most memories for each user",
        limit,
        "At the limit, new memories keep waiting. Lowering it removes nothing.",
      ),
    ],
    confirm: "Save",
    submit: (form) =>
      call("PUT", path`agents/${name}/memory-settings`, {
        body: {
          memory_enabled: form.has("on"),
          auto_approve: form.has("auto"),
          memory_types: form.getAll("kind"),
          max_memories: limit.valueAsNumber,
        },
      }),
  });
  if (!saved) return;
  toast("Saved.");
  reload();
}
