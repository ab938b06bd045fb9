import { get, memoriesWithIds, path, post } from "../api.js";
import { words } from "../cards.js";
import { fill, h } from "../dom.js";
import { session, streamName } from "../session.js";
import { action, ask, checkbox, empty, heading, notice, problem, region, section, toast } from "../ui.js";
import { capitalised, memories, percent, relative } from "../words.js";
import { agents } from "./agents.js";

export const title = "Review";

const BATCH = 50;
const DONE = { approve: "Approved", reject: "Rejected" };

export function render() {
  const ofAgents = region(agents);
  const waiting = region(async (signal, reload) => {
    const pending = await get("memory-approvals/pending", {}, signal);
    if (!pending.length)
      return h("div.card", empty("Nothing is waiting", "What an agent proposes to remember appears here."));
    const shown = pending.slice(0, BATCH);
    const replaced = await memoriesWithIds([...new Set(shown.flatMap((each) => each.replaces))], signal);
    return queue(shown, pending.length - shown.length, replaced, { onDecided: ofAgents.reload, onEmptied: reload });
  });
  return [
    heading(title, "Proposed memories, from all streams. An agent cannot use one until it is approved."),
    waiting,
    section("Agents", "What each may remember, and how full its memory is for each user.", ofAgents),
  ];
}

function queue(proposals, unshown, replaced, { onDecided, onEmptied }) {
  const canReview = session.me.can_review;
  const list = h("ol.card.rows", { "aria-label": "Waiting for review" });
  const rows = () => [...list.children];
  const box = (row) => row.querySelector("input");
  const selected = () => rows().filter((row) => box(row).checked);

  const all = checkbox("Select all", {
    onchange({ target }) {
      for (const row of rows()) box(row).checked = target.checked;
      recount();
    },
  });
  const tally = h("span.muted");
  const bulk = h(
    "div.actions",
    action("Approve selected", () => decide(selected(), "approve"), "primary"),
    action("Reject selected", rejectSelected),
  );

  function recount() {
    const [left, chosen] = [rows().length, canReview ? selected().length : 0];
    tally.textContent = chosen
      ? `${chosen} selected`
      : `${left + unshown} waiting${unshown ? `, the oldest ${left} shown` : ""}`;
    bulk.hidden = !chosen;
    Object.assign(box(all), { checked: chosen > 0 && chosen === left, indeterminate: chosen > 0 && chosen < left });
  }

  async function rejectSelected() {
    const chosen = selected();
    const question = {
      title: `Reject ${memories(chosen.length)}?`,
      body: h("p", "A rejection cannot be undone."),
      confirm: "Reject",
      danger: true,
    };
    if (await ask(question)) await decide(chosen, "reject");
  }

  /** One at a time and oldest first, so that at an agent's limit it is the later ones that keep waiting. */
  async function decide(chosen, decision) {
    const fresh = chosen.filter((row) => row.ariaBusy !== "true");
    let done = 0;
    for (const row of fresh) row.ariaBusy = true;
    for (const row of fresh) {
      try {
        await post(path`memory-approvals/${row.dataset.id}/action`, { action: decision });
        if (row.contains(document.activeElement) || fresh.length > 1)
          (row.nextElementSibling ?? row.previousElementSibling ?? list.closest(".region"))?.focus();
        row.remove();
        done += 1;
      } catch (error) {
        fill(row.querySelector(".failure"), problem(error));
        row.ariaBusy = false;
      }
    }
    if (!done) return recount();
    toast(
      `${DONE[decision]} ${memories(done)}.${done < fresh.length ? ` ${fresh.length - done} could not be; see why below.` : ""}`,
    );
    if (rows().length) recount();
    else onEmptied();
    onDecided();
  }

  function onkeydown(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const row = event.currentTarget;
    const next = () => row.nextElementSibling?.focus();
    const previous = () => row.previousElementSibling?.focus();
    // A key that is held down must not work through the whole queue.
    const once = (work) => () => canReview && !event.repeat && work();
    const command = {
      j: next,
      ArrowDown: next,
      k: previous,
      ArrowUp: previous,
      a: once(() => decide([row], "approve")),
      r: once(() => decide([row], "reject")),
      x: once(() => box(row).click()),
    }[event.key];
    if (!command) return;
    event.preventDefault();
    command();
  }

  function rowOf(proposal) {
    const row = h(
      "li.proposal",
      { tabindex: 0, "data-id": proposal.id, onkeydown },
      canReview &&
        h("input", {
          type: "checkbox",
          "aria-label": `Select: ${proposal.memory_content.slice(0, 80)}`,
          onchange: recount,
        }),
      describe(
        proposal,
        replaced.filter((old) => proposal.replaces.includes(old.id)),
      ),
      canReview &&
        h(
          "div.actions",
          action("Approve", () => decide([row], "approve"), "soft"),
          action("Reject", () => decide([row], "reject")),
        ),
    );
    return row;
  }

  fill(list, proposals.map(rowOf));
  recount();
  const key = (name) => h("kbd", name);
  return [
    canReview
      ? h("div.bulk", all, tally, bulk)
      : notice("Your key can see what is waiting, but cannot approve or reject it."),
    list,
    canReview &&
      h(
        "p.keys",
        "With a proposal in focus: ",
        key("↑"),
        key("↓"),
        " move, ",
        key("A"),
        " approve, ",
        key("R"),
        " reject, ",
        key("X"),
        " select",
      ),
  ];
}

function describe(proposal, replaced) {
  const quoted = (label, text) => h("blockquote", h("span.speaker", label), words(text));
  return h(
    "div.stack",
    words(proposal.memory_content),
    proposal.source_message && quoted("From the message", proposal.source_message),
    replaced.map((old) => quoted("Would replace", old.content)),
    h(
      "div.details",
      h(
        "bdi",
        proposal.agent_id ? `${proposal.agent_id}, for ${proposal.user_id}` : `Stream ${streamName(proposal.stream)}`,
      ),
      h("span", capitalised(proposal.memory_type)),
      proposal.confidence_score < 1 && h("span", `${percent(proposal.confidence_score)} sure`),
      h(
        "span",
        proposal.expires_at ? `expires ${relative(proposal.expires_at)}` : `proposed ${relative(proposal.created_at)}`,
      ),
    ),
    h("div.failure"),
  );
}
