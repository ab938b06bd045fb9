// What an empty store shows: how to get memories into it.

import { fill, h } from "../dom.js";
import { session } from "../session.js";
import { copyable, field, select } from "../ui.js";

const CLIENTS = {
  "claude-code": "Claude Code",
  cursor: "Cursor",
  vscode: "VS Code",
  codex: "Codex",
  "claude-desktop": "Claude Desktop",
};

export function welcome() {
  const base = new URL(".", location.href).href.replace(/\/$/, "");
  const steps = h("div.stack");
  const client = select(CLIENTS, { onchange: showSteps });

  function showSteps() {
    // Claude Desktop's settings file takes no URL.
    const byUrl = client.value !== "claude-desktop";
    fill(
      steps,
      copyable(`recallery connect ${client.value}${byUrl ? ` --url ${base}` : ""}`),
      h(
        "p.muted",
        byUrl && !session.keyless && "First put your key in the variable RECALLERY_AUTH_TOKEN. ",
        !byUrl && "Run it where the memories are kept. ",
        "Then restart the client and ask it to remember something.",
      ),
    );
  }
  showSteps();

  return h(
    "div.card.welcome",
    h("h2", "Nothing is remembered yet"),
    h("p.muted", "Connect a client, and what it learns will appear here."),
    field("Your client", client),
    steps,
    h("h3", "Any other MCP client"),
    copyable(`${base}/mcp`),
    h("h3", "Your own program"),
    h(
      "p",
      "Send what should be remembered to ",
      h("code", "POST /v1/store"),
      ". ",
      h("a", { href: "openapi.json" }, "All the routes"),
    ),
  );
}
