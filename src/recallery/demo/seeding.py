"""Plays the sample's days through the library, so that versions, the graph and the counts arise as in real use."""

import time
import tomllib
from itertools import cycle
from pathlib import Path
from typing import Any

from recallery import checks
from recallery.memory import Memory
from recallery.records import DAY, Message, Relation, day_of
from recallery.settings import Settings

_SAMPLE = Path(__file__).with_name("sample.toml")
_ENTITIES = Path(__file__).with_name("entities.toml")
_USER = "noor"


def demo_settings(folder: Path, port: int) -> Settings:
    """Defaults only. Nothing is read from the environment or a file, so no real store or endpoint can be reached."""
    tables: dict[str, dict[str, Any]] = {name: {} for name in Settings.model_fields}
    tables["server"] = {"port": checks.between(port, "port", 0, 65535)}
    tables["storage"] = {"data_dir": folder}
    tables["search"] = {"entities_file": _ENTITIES}
    tables["pii"] = {"blocklist_file": folder / "pii_blocklist.txt"}
    return Settings.model_validate(tables)


def seed(settings: Settings) -> None:
    """Fill an empty store. The sample's days count back from now."""
    sample = tomllib.loads(_SAMPLE.read_text(encoding="utf-8"))
    now = today = time.time()
    latest: dict[str, str] = {}
    with Memory(settings=settings, clock=lambda: now) as memory:
        for agent_id, chosen in sample["agents"].items():
            memory.review.configure(agent_id, **chosen)
        for day in sample["day"]:
            now = today - day["ago"] * DAY
            if "talk" in day:
                memory.ingest(_turns(day["talk"]), stream=day.get("stream"), date=day_of(memory.now()))
            for fact in day.get("facts", ()):
                _store(memory, day.get("stream"), fact, latest)
            for proposal in day.get("proposals", ()):
                _propose(memory, proposal)
            memory.upkeep.run("stats")


def _turns(talk: list[str]) -> list[Message]:
    voices = cycle((("user", _USER.title()), ("assistant", None)))
    return [{"role": role, "speaker": name, "content": text} for (role, name), text in zip(voices, talk, strict=False)]


def _store(memory: Memory, stream: str | None, fact: dict[str, Any], latest: dict[str, str]) -> None:
    """Facts with the same `thread` are versions of one another. `latest` holds each thread's current id."""
    thread = fact.get("thread", fact["text"])
    relations = [Relation(subject=a, relation=how, object=b) for a, how, b in fact.get("links", ())]
    latest[thread] = memory.store(
        fact["text"], stream=stream, relations=relations or None, supersedes=latest.get(thread, ()), source_agent="mcp"
    ).id


def _propose(memory: Memory, proposal: dict[str, Any]) -> None:
    proposed = memory.review.propose(
        proposal["agent"],
        _USER,
        proposal["text"],
        memory_type=proposal["type"],
        confidence=proposal.get("confidence", 1.0),
        source_message=proposal["said"],
    )
    if proposal.get("approved"):
        memory.review.approve(proposed.id)
