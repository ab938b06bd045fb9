// Making and revoking keys.

import { call, get, keepKey, path, post } from "../api.js";
import { h } from "../dom.js";
import { session, streamName } from "../session.js";
import { ask, button, checkbox, copyable, field, notice, select, table, tag, toast } from "../ui.js";
import { day } from "../words.js";

const ROLES = { writer: "Read and write", reader: "Read only", admin: "Admin" };

export async function keys(signal, reload) {
  const { keys: listed } = await get("admin/keys", {}, signal);
  const row = (key) => [
    [h("strong", h("bdi", key.name)), key.id === session.me.key_id && [" ", tag("Yours", "good")]],
    ROLES[key.role],
    key.role === "admin" ? "All" : key.streams.map(streamName).join(", "),
    day(key.created_at),
    button("Revoke", () => revoke(key, reload), "quiet"),
  ];
  return [
    session.keyless && notice("There is no key yet, so anyone who can reach this server is an admin."),
    listed.length > 0 && table(["Name", "Access", "Streams", "Made", ""], listed.map(row)),
    h(
      "div",
      button("Make a key", () => create(reload)),
    ),
  ];
}

async function create(reload) {
  const isFirst = session.keyless;
  const own = [...new Set([session.me.stream_id, ...session.streams.keys()])].filter(
    (id) => !session.streams.get(id)?.agent_id,
  );
  const reach = h(
    "div.stack",
    { hidden: isFirst },
    h(
      "fieldset",
      h("legend", "Streams that it reaches"),
      own.map((id) => checkbox(streamName(id), { name: "stream", value: id })),
      h("small.muted", "With none ticked, it gets a new private stream."),
    ),
    field(
      "User",
      h("input", { name: "user", autocomplete: "off" }),
      "Optional. The key also reaches what agents remember of this user.",
    ),
    checkbox("It may approve and reject, if it may write", { name: "reviews", checked: true }),
  );
  const role = select(isFirst ? { admin: ROLES.admin } : ROLES, {
    onchange: () => (reach.hidden = role.value === "admin"),
  });
  const made = await ask({
    title: "Make a key",
    body: [
      isFirst &&
        notice(
          "From the first key on, everyone needs a key to use this server, and that cannot be undone. So the first is an admin’s.",
        ),
      field("Name", h("input", { name: "name", required: true, autocomplete: "off" })),
      field("Access", role),
      reach,
    ],
    confirm: "Make the key",
    async submit(form) {
      const limits = {
        streams: form.has("stream") ? form.getAll("stream") : null,
        user_id: form.get("user").trim() || null,
        can_review: form.has("reviews"),
      };
      const key = await post("admin/keys", { name: form.get("name"), role: role.value, ...(!reach.hidden && limits) });
      if (isFirst) keepKey(key.secret);
      return key;
    },
  });
  if (!made) return;
  await ask({
    title: "Copy the key now",
    body: [h("p", "It is shown only this once. Keep it somewhere safe."), copyable(made.secret)],
    confirm: "Done",
    cancel: null,
  });
  if (isFirst) dispatchEvent(new Event("key-changed"));
  else reload();
}

async function revoke(key, reload) {
  const revoked = await ask({
    title: `Revoke “${key.name}”?`,
    body: [
      h("p", "Whatever uses this key loses access at once. The memories stay."),
      key.id === session.me.key_id && notice("You are signed in with this key, and will need another to get back in."),
    ],
    confirm: "Revoke",
    danger: true,
    submit: () => call("DELETE", path`admin/keys/${key.id}`),
  });
  if (!revoked) return;
  toast("Revoked.");
  reload();
}
