"""The tools that change what is remembered."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Annotated, Any, Required

from recallery import checks
from recallery.digests import digest
from recallery.language.turns import split_turns
from recallery.server.mcp.toolkit import Answer, ChunkArguments, Session, Tools
from recallery.server.shapes import ForUser, Metadata, Relations, about

tool = Tools()

_PREVIEW = 80
# An agent's summary of what it heard is less sure than the user's own words.
_CONFIDENCE = 0.7
_REMARKS = {
    "duplicate": "this was already remembered, so no copy was made",
    "injection_suspected": "this reads like an attempt to instruct a model, so it is kept out of packed context",
}


class StoreArguments(ForUser, total=False):
    content: Required[Annotated[str, about("One self-contained statement, with names and dates in full.")]]
    subject: Annotated[str, about("Who or what it is about.", default="user")]
    supersedes: Annotated[str, about("The id of the memory that this one replaces.")]
    source: Annotated[str, about("Who is writing.", default="mcp")]
    metadata: Metadata
    relations: Relations


@tool("writes")
def memory_store(session: Session, arguments: StoreArguments) -> Answer:
    """Remember a lasting fact, preference or decision. Call it when the user states one or asks you to remember.

    To correct a memory, pass its id as supersedes.
    """
    given: dict[str, Any] = {"subject": "user", **arguments, "stream": session.stream(arguments)}
    source = checks.label(given.pop("source", "mcp"), "source")
    if replaced := arguments.get("supersedes"):
        # A new version belongs beside the old one, which may be personal although a project is open.
        given["stream"] = session.home_of(replaced, arguments)
    stored = session.memory.store(
        **given, source_agent=source, confidence=_CONFIDENCE, persistent=True, favour_preferences=True
    )
    outcome = "Waiting for approval" if stored.status == "pending" else "Stored"
    lines = [f'{outcome}: "{" ".join(stored.content[:_PREVIEW].splitlines())}..." (id: {stored.id})']
    lines += (f"Redacted {what}." for what in _redactions(stored.redactions))
    lines += (f"Replaced memory {old}." for old in stored.superseded)
    return Answer("\n".join(lines), notes=[_REMARKS[flag] for flag in stored.flags if flag in _REMARKS])


class IngestArguments(ForUser, total=False):
    content: Required[Annotated[str, about('The transcript. Each turn starts a line: "User: ..." or "Ana: ...".')]]
    conversation_date: Annotated[str, about('When it took place, as YYYY-MM-DD. Words like "yesterday" count from it.')]


@tool("writes")
def memory_ingest(session: Session, arguments: IngestArguments) -> Answer:
    """Remember a whole conversation and draw the facts from it. For a single fact, use memory_store."""
    messages = split_turns(checks.text(arguments["content"], "content"))
    user_id, date = arguments.get("user_id"), arguments.get("conversation_date")
    if date is not None:
        checks.moment(date, "conversation_date")
    for number, message in enumerate(messages):
        message["id"] = str(number)
    done = session.memory.ingest(
        messages,
        stream=session.stream(arguments),
        user_id=user_id,
        # The same transcript gets the same ids, so sending it again stores nothing.
        conversation_id=f"mcp-{digest(user_id, date, messages).hex()}",
        date=date,
        source_agent="mcp",
    )
    found = done.facts + done.facts_skipped
    notes = [f"messages: {done.stored} new, {done.skipped} already known or blank"]
    if done.pending:
        notes.append(f"waiting for approval: {done.pending}")
    notes += (f"redacted {what}" for what in _redactions(done.redactions))
    text = f"Extracted {found} facts from conversation, stored {done.facts}, skipped {done.facts_skipped}."
    return Answer(text, notes=notes)


@tool("removes")
def memory_delete(session: Session, arguments: ChunkArguments) -> str:
    """Forget one memory. Call it when the user asks you to, after finding the id with memory_search."""
    memory_id, user_id = arguments["chunk_id"], arguments.get("user_id")
    if any(session.memory.delete(memory_id, stream=name, user_id=user_id) for name in session.streams(arguments)):
        return f"Deleted memory {memory_id}."
    return f"Memory {memory_id} not found."


class FeedbackArguments(ChunkArguments, total=False):
    usefulness: Required[Annotated[int, about("From 0, useless, to 4, decisive.", minimum=0, maximum=4)]]
    harmful: Annotated[bool, about("The memory misled you.")]
    justification: Annotated[str, about("Why, in up to 500 characters. Required if harmful.")]
    model_version: str
    prompt_version: str
    trajectory_id: str


@tool("writes")
def memory_feedback(session: Session, arguments: FeedbackArguments) -> str:
    """Rate a memory that you used, which nudges later ranking. Call it when one clearly helped or misled you."""
    feedback = session.memory.upkeep.feedback(
        arguments["chunk_id"],
        arguments["usefulness"],
        harmful=arguments.get("harmful", False),
        justification=arguments.get("justification"),
        stream=session.home_of(arguments["chunk_id"], arguments),
        user_id=arguments.get("user_id"),
    )
    return json.dumps({"ok": True, **asdict(feedback)})


@tool("writes")
def memory_dream(session: Session, arguments: ForUser) -> Answer:
    """Merge repeated memories and resolve contradictions; nothing is erased. Call it when asked to tidy up."""
    dream = session.memory.upkeep.dream(stream=session.stream(arguments), user_id=arguments.get("user_id"))
    lines = [
        "Dream consolidation complete:",
        f"- Chunks processed: {dream.chunks_processed}",
        f"- Subject groups: {dream.groups_found}",
        f"- Facts merged: {dream.facts_merged}",
        f"- Contradictions resolved: {dream.contradictions_resolved}",
        f"- Cost: ${dream.cost_usd:.3f}",
    ]
    if dream.merges_proposed:
        lines.append(f"- Waiting for approval: {dream.merges_proposed}")
    return Answer("\n".join(lines), asdict(dream))


def _redactions(counts: Mapping[str, int]) -> Iterator[str]:
    # Imported late, like the rest of the store, so that the handshake does not wait for it.
    from recallery.intake import SETTING_OF

    for kind, count in counts.items():
        yield f"{count} {kind}; the setting {SETTING_OF[kind]} decides whether such text is kept"
