import { get, path } from "../api.js";
import { words } from "../cards.js";
import { h } from "../dom.js";
import { href } from "../session.js";
import { empty, heading, region } from "../ui.js";
import { dayOf, speakerOf } from "../words.js";

export const title = "Conversation";

const REACH = 25;

export function render({ id = "" }) {
  const thread = region(async (signal) => {
    const [opened, { messages }] = await Promise.all([
      get(path`api/memories/${id}`, {}, signal),
      get(path`api/memories/${id}/conversation`, { reach: REACH }, signal),
    ]);
    if (!messages.length) return empty("No messages are left of this conversation");
    const at = messages.findIndex((message) => message.id === (opened.source_id ?? opened.id));
    const further = (label, message) =>
      h("div.pager", h("a.button", { href: href("conversation", { id: message.id }) }, label));
    return [
      at >= REACH && further("Earlier messages", messages[0]),
      h(
        "ol.thread",
        messages.map((message, index) => turn(message, messages[index - 1], messages[0], index === at && opened)),
      ),
      messages.length - at > REACH && further("Later messages", messages.at(-1)),
    ];
  });
  thread.addEventListener("loaded", () => thread.querySelector("[aria-current]")?.scrollIntoView({ block: "center" }));
  return [heading(title, "The message that you opened is outlined, among those around it."), thread];
}

function turn(message, before, first, opened) {
  const isNewDay = !before || dayOf(before) !== dayOf(message);
  const isReply =
    message.role === "assistant" || (first.role !== "assistant" && speakerOf(message) !== speakerOf(first));
  return [
    isNewDay && h("li.divider", dayOf(message)),
    h(
      isReply ? "li.turn.reply" : "li.turn",
      { "aria-current": opened && "true" },
      h("bdi.speaker", speakerOf(message)),
      words(message.content),
      opened?.fact_type && h("div.drawn", h("span.speaker", "Remembered as"), words(opened.content)),
    ),
  ];
}
