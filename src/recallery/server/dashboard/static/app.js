// Signs in, draws the frame, and shows the view that the address names.

import { dropKey, get, hasKey } from "./api.js";
import { fill, h, icon } from "./dom.js";
import { go, href, place, refreshStreams, session, streamName } from "./session.js";
import { button, complain, empty, field, problem } from "./ui.js";
import * as conversation from "./views/conversation.js";
import * as graph from "./views/graph.js";
import * as health from "./views/health.js";
import * as history from "./views/history.js";
import * as memories from "./views/memories.js";
import * as preview from "./views/preview.js";
import * as review from "./views/review.js";
import { signIn } from "./views/sign-in.js";
import { number } from "./words.js";

const TABS = { memories, review, history, graph, preview, health };
const VIEWS = new Map(Object.entries({ ...TABS, conversation }));
const ROLES = {
  Admin: "Signed in as an admin",
  Writer: "Signed in to read and write",
  Reader: "Signed in to read only",
};

const app = document.getElementById("app");
const main = h("main");
const nav = h("nav", { "aria-label": "Views" });
const picker = h("select", { onchange: () => go(tabOf(place().view), { stream: picker.value }) });
const tabOf = (view) => (Object.hasOwn(TABS, view) ? view : "memories");

async function start() {
  try {
    session.keyless = !(await get("dashboard/access")).needs_key;
    if (session.keyless) dropKey();
    else if (!hasKey()) return askForKey();
    [session.me, { namespaces: session.namespaces }] = await Promise.all([get("v1/whoami"), get("v1/namespaces")]);
  } catch (error) {
    if (error.status !== 401) fill(app, h("main.alone", problem(error, start)));
    return;
  }
  fill(app, frame());
  showView();
}

function askForKey(reason) {
  const refused = hasKey() && reason;
  dropKey();
  Object.assign(session, { me: null, streams: new Map() });
  closeDialogs();
  fill(main);
  fill(app, signIn(start, refused)).querySelector("[type=password]").focus();
  document.title = "Sign in · Recallery";
}

function frame() {
  const account = hasKey() && [h("span", ROLES[session.me.role]), button("Sign out", () => askForKey(), "quiet")];
  return h(
    "div.frame",
    button("Skip to the content", focusHeading, "skip"),
    h(
      "header.side",
      h("a.brand", { href: "#/memories" }, h("img", { src: "dashboard/logo.svg", alt: "" }), h("span", "Recallery")),
      field("Stream", picker),
      nav,
      h("div.account", account),
    ),
    main,
  );
}

function showView() {
  const { view, params } = place();
  const shown = VIEWS.get(view);
  closeDialogs();
  fill(
    main,
    shown?.render(params) ?? empty("There is no such page", h("a", { href: href("memories") }, "See the memories")),
  );
  document.title = `${shown?.title ?? "Not found"} · Recallery`;
  drawSide();
  // If the server is down, the view says so. Saying it twice would not help.
  refreshStreams().catch((error) => error.status && complain(error));
}

function drawSide() {
  const { view, params } = place();
  const waiting = [...session.streams.values()].reduce((sum, stream) => sum + stream.pending, 0);
  // The links are kept and only updated, so that a refresh does not take the focus from one.
  if (!nav.children.length)
    fill(
      nav,
      Object.keys(TABS).map(() => h("a")),
    );
  Object.entries(TABS).forEach(([name, { title, shortTitle }], at) => {
    const link = nav.children[at];
    link.href = href(name);
    link.ariaCurrent = name === tabOf(view) ? "page" : null;
    if (!link.children.length) fill(link, icon(name), h("span.long", title), h("span.short", shortTitle ?? title));
    link.querySelector(".badge")?.remove();
    if (name === "review" && waiting) link.append(h("span.badge", number(waiting), h("span.unseen", " waiting")));
  });

  const ids = [...new Set([...session.me.streams, ...session.streams.keys(), params.stream])];
  const option = (id) => h("option", { value: id }, streamName(id));
  const ofAgents = new Set(ids.filter((id) => session.streams.get(id)?.agent_id));
  fill(
    picker,
    ids.filter((id) => !ofAgents.has(id)).map(option),
    ofAgents.size > 0 && h("optgroup", { label: "Kept by an agent" }, [...ofAgents].map(option)),
  ).value = params.stream;
}

function focusHeading() {
  main.querySelector("h1")?.focus({ preventScroll: true });
}

function closeDialogs() {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
}

addEventListener("hashchange", () => {
  if (!session.me) return;
  showView();
  scrollTo(0, 0);
  if (document.activeElement !== picker) focusHeading();
});
addEventListener("streams", () => session.me && drawSide());
addEventListener("unauthorized", (event) => (session.me || hasKey()) && askForKey(event.detail));
addEventListener("key-changed", start);
start();
