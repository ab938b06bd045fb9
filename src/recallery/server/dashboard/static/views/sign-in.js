import { call, keepKey } from "../api.js";
import { fill, h } from "../dom.js";
import { field, guarded, problem } from "../ui.js";

/** `refusal` is why the key that was in use no longer works. */
export function signIn(onSignedIn, refusal) {
  // With no name, the key cannot end up in an address even if the browser itself were to submit the form.
  const input = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const failure = h("div", refusal && problem(new Error(refusal)));

  async function submit() {
    const key = input.value.trim();
    await call("GET", "v1/whoami", { key });
    keepKey(key);
    await onSignedIn();
  }
  function refuse(error) {
    fill(failure, problem(error));
    input.select();
  }

  return h(
    "main.alone",
    h(
      "form.card",
      { onsubmit: guarded(submit, refuse) },
      h("div.brand", h("img", { src: "dashboard/logo.svg", alt: "" }), h("h1", "Sign in to Recallery")),
      // Password managers file a password under a user name.
      h("input", { hidden: true, autocomplete: "username", value: "Recallery" }),
      field(
        "Key",
        input,
        "The server’s admin token, or a key that an admin made for you. It is kept until you close this tab.",
      ),
      failure,
      h("button.button.primary", "Sign in"),
    ),
  );
}
