// The parts that every view is made of.

import { fill, h, icon } from "./dom.js";
import { capitalised } from "./words.js";

const TYPING_PAUSE_MS = 180;
const TOAST_MS = 6000;

export const heading = (title, lead, ...actions) =>
  h("header.heading", h("div", h("h1", { tabindex: -1 }, title), h("p.muted", lead)), actions);

export const section = (title, lead, ...children) =>
  h("section.section", h("h2", title), lead && h("p.muted", lead), children);

export const button = (label, onclick, kind = "plain") =>
  h(`button.button.${kind}`, { type: "button", onclick }, label);
export const tag = (label, tone = "neutral") => h(`span.tag.${tone}`, label);
export const empty = (title, ...more) =>
  h(
    "div.empty",
    h("h2", title),
    more.map((each) => each && h("p", each)),
  );
export const notice = (...children) => h("p.notice", children);
export const warnings = (reply) => reply.warnings?.map((warning) => notice(capitalised(warning)));
export const problem = (error, retry) =>
  h("div.problem", { role: "alert" }, h("span", capitalised(error.message)), retry && button("Try again", retry));

export const field = (label, control, hint) =>
  h("div.field", h("label", h("span", label), control), hint && h("small.muted", hint));

export const checkbox = (label, attributes) => h("label.check", h("input", { type: "checkbox", ...attributes }), label);

export const select = (options, attributes) =>
  h(
    "select",
    attributes,
    Object.entries(options).map(([value, label]) => h("option", { value }, label)),
  );

export const searchBox = (label, attributes) =>
  h(
    "div.search",
    icon("search"),
    h("input", { type: "search", "aria-label": label, placeholder: label, autocomplete: "off", ...attributes }),
  );

export const table = (titles, rows) =>
  h(
    "div.card.scrolls",
    h(
      "table",
      h(
        "thead",
        h(
          "tr",
          titles.map((title) => h("th", { scope: "col" }, title || h("span.unseen", "Actions"))),
        ),
      ),
      h(
        "tbody",
        rows.map((cells) =>
          h(
            "tr",
            cells.map((cell, at) => h("td", { "data-title": titles[at] }, cell)),
          ),
        ),
      ),
    ),
  );

export const meter = (share, tone = "good") =>
  h("span.meter", { "aria-hidden": "true" }, h(`span.${tone}`, { style: { width: `${Math.min(share, 1) * 100}%` } }));

/** Text to copy. The clipboard exists only on HTTPS and on this machine; elsewhere one click selects it all. */
export function copyable(text) {
  const copy = action("Copy", () => navigator.clipboard.writeText(text).then(() => toast("Copied.")));
  return h("div.copyable", h("code", text), navigator.clipboard && copy);
}

export function announce(message) {
  document.getElementById("announcer").textContent = message;
}

export function toast(message) {
  const shown = h("div.toast", message);
  fill(document.getElementById("toasts"), shown);
  setTimeout(() => shown.remove(), TOAST_MS + 40 * message.length);
}

/** A failure stays until it is dismissed. A refused key is left to the sign-in form. */
export function complain(error) {
  if (error.status === 401) return;
  const dismiss = button("Dismiss", () => shown.remove(), "quiet");
  const shown = h("div.toast.bad", { role: "alert" }, capitalised(error.message), dismiss);
  fill(document.getElementById("toasts"), shown);
}

/** Wraps a handler so that it runs once at a time. The control is not disabled, which would cost it the focus. */
export function guarded(work, onError = complain) {
  let running = false;
  return async (event) => {
    event.preventDefault();
    if (running) return;
    const control = event.currentTarget;
    running = control.ariaBusy = true;
    try {
      await work(event);
    } catch (error) {
      onError(error);
    } finally {
      running = control.ariaBusy = false;
    }
  };
}

export const action = (label, work, kind) => button(label, guarded(work), kind);

/**
 * A part of the page that shows what `load(signal, reload)` resolves to. Each `reload` abandons the load before it,
 * so a slow reply never replaces a newer one. `reloadSoon` first waits for a pause in typing.
 */
export function region(load) {
  const element = h("div.region", { tabindex: -1 }, h("p.loading", "Loading…"));
  let controller, timer;

  function begin() {
    controller?.abort();
    clearTimeout(timer);
    element.ariaBusy = true;
    return (controller = new AbortController()).signal;
  }

  element.reload = async () => {
    const signal = begin();
    const content = await load(signal, element.reload).catch((error) => problem(error, element.reload));
    if (signal.aborted) return;
    const hadFocus = element.contains(document.activeElement);
    fill(element, content).ariaBusy = false;
    if (hadFocus) element.focus({ preventScroll: true });
    element.dispatchEvent(new Event("loaded"));
  };
  element.reloadSoon = () => {
    begin();
    timer = setTimeout(() => element.isConnected && element.reload(), TYPING_PAUSE_MS);
  };
  element.reload();
  return element;
}

/**
 * Opens a modal form. `submit` gets its values, and if that throws, the form stays open with the message.
 * Resolves to what `submit` gave, or to null if the form was cancelled.
 */
export function ask({ title, body, confirm, danger, submit = () => true, cancel = "Cancel" }) {
  const { promise, resolve } = Promise.withResolvers();
  const failure = h("div");
  let saving = null;

  async function save() {
    const outcome = await (saving = Promise.resolve(submit(new FormData(form))));
    dialog.close();
    resolve(outcome);
  }

  const form = h(
    "form",
    { onsubmit: guarded(save, (error) => (dialog.open ? fill(failure, problem(error)) : complain(error))) },
    h("h2", title),
    body,
    failure,
    h(
      "div.buttons",
      cancel && h("button.button", { type: "button", autofocus: danger, onclick: () => dialog.close() }, cancel),
      h(`button.button.${danger ? "danger" : "primary"}`, confirm),
    ),
  );
  function onclose() {
    dialog.remove();
    // What was sent before the form was closed still takes effect.
    resolve(saving?.catch(() => null) ?? null);
  }
  function onkeydown(event) {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  }
  const dialog = h("dialog", { "aria-label": title, onclose, onkeydown }, form);
  document.body.append(dialog);
  dialog.showModal();
  return promise;
}
