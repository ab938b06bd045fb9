"""Loaders that turn LoCoMo, LongMemEval and everyday files into cases, and the recall measure."""

import gzip
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

TOP_K = 10

type Record = dict[str, Any]

_TURN_ID = re.compile(r"D\d+:\d+")
_SESSION = re.compile(r"session_\d+")
# Category 5 holds trick questions, which have no answer to find.
_LOCOMO_CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}


class DatasetError(ValueError):
    """The file is not one of the data sets that the benchmarks read."""


@dataclass(frozen=True, slots=True)
class Message:
    id: str
    role: str
    speaker: str | None
    content: str


@dataclass(frozen=True, slots=True)
class Conversation:
    id: str
    date: datetime
    messages: list[Message]


@dataclass(frozen=True, slots=True)
class Fact:
    """A statement stored on its own. A hit on it finds the evidence ids that it restates."""

    text: str
    restates: frozenset[str]


@dataclass(frozen=True, slots=True)
class Question:
    """A query and the ids that answer it. Only everyday questions can have no evidence."""

    text: str
    evidence: frozenset[str]
    date: datetime | None
    category: str


@dataclass(frozen=True, slots=True)
class Case:
    """What one stream holds, and what it is asked."""

    name: str
    conversations: list[Conversation] = field(default_factory=list)
    facts: list[Fact] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    language: str = "en"


def load(path: Path | str, *, facts: bool = False) -> list[Case]:
    """Read a data set, plain or `.gz`, recognised by its content. `facts` picks LoCoMo's facts over its messages."""
    try:
        with (gzip.open if Path(path).suffix == ".gz" else open)(path, "rb") as file:
            return list(_cases(json.load(file), facts))
    except KeyError as error:
        raise DatasetError(f"{path}: the field {error} is missing") from error
    except (OSError, EOFError, TypeError, ValueError) as error:
        raise DatasetError(f"{path}: {error}") from error


def recall_at_10(evidence: frozenset[str], hits: Sequence[Iterable[str]]) -> float:
    """The share of the evidence that the first ten hits find. Each hit is given as the ids that it stands for."""
    return len(evidence & set().union(*hits[:TOP_K])) / len(evidence)


def _cases(data: Any, facts: bool) -> Iterator[Case]:
    match data:
        case [{"conversation": _, "qa": _}, *_]:
            return map(_locomo_facts if facts else _locomo_messages, data)
        case _ if facts:
            raise ValueError("only a LoCoMo file has facts to choose")
        case [{"haystack_sessions": _}, *_]:
            answerable = (record for record in data if not record["question_id"].endswith("_abs"))
            return (case for case in map(_longmemeval, answerable) if case.questions)
        case {"streams": streams}:
            return map(_everyday, streams)
    raise ValueError("this is not a LoCoMo, LongMemEval or everyday file")


def _locomo_messages(record: Record) -> Case:
    sessions = record["conversation"]
    conversations = [
        Conversation(
            id=name,
            date=_utc(sessions[f"{name}_date_time"], "%I:%M %p on %d %B, %Y"),
            messages=[Message(turn["dia_id"], "user", turn["speaker"], _with_caption(turn)) for turn in turns],
        )
        for name, turns in sessions.items()
        if _SESSION.fullmatch(name)
    ]
    known = {message.id for conversation in conversations for message in conversation.messages}
    return Case(record["sample_id"], conversations, questions=_locomo_questions(record, known))


def _locomo_facts(record: Record) -> Case:
    facts = [
        Fact(text, _turn_ids(sources))
        for session in record["observation"].values()
        for entries in session.values()
        for text, sources in entries
    ]
    restated = {turn for fact in facts for turn in fact.restates}
    return Case(record["sample_id"], facts=facts, questions=_locomo_questions(record, restated))


def _locomo_questions(record: Record, findable: set[str]) -> list[Question]:
    return [
        Question(entry["question"], evidence, None, _LOCOMO_CATEGORIES[entry["category"]])
        for entry in record["qa"]
        if entry["category"] in _LOCOMO_CATEGORIES and (evidence := _turn_ids(entry["evidence"]) & findable)
    ]


def _with_caption(turn: Record) -> str:
    return " ".join(filter(None, (turn["text"], turn.get("blip_caption"))))


def _turn_ids(entries: str | list[str]) -> frozenset[str]:
    return frozenset(_TURN_ID.findall(str(entries)))


def _longmemeval(record: Record) -> Case:
    date_format = "%Y/%m/%d (%a) %H:%M"
    conversations, evidence = [], set()
    # The file's own session ids mark the answer, so sessions and messages are named by position.
    for number, (date, turns) in enumerate(zip(record["haystack_dates"], record["haystack_sessions"], strict=True)):
        messages = [Message(f"s{number}:{n}", turn["role"], None, turn["content"]) for n, turn in enumerate(turns)]
        evidence |= {message.id for message, turn in zip(messages, turns, strict=True) if turn.get("has_answer")}
        if messages:
            conversations.append(Conversation(f"s{number}", _utc(date, date_format), messages))
    asked = _utc(record["question_date"], date_format)
    question = Question(record["question"], frozenset(evidence), asked, record["question_type"])
    return Case(record["question_id"], conversations, questions=[question] if evidence else [])


def _everyday(stream: Record) -> Case:
    known = {fact["id"] for fact in stream["facts"]}
    questions = [
        Question(entry["text"], frozenset(entry["answers"]), None, "answerable" if entry["answers"] else "unrelated")
        for entry in stream["questions"]
    ]
    for question in questions:
        if unknown := question.evidence - known:
            raise ValueError(f"{question.text!r} is answered by {sorted(unknown)}, which {stream['name']} lacks")
    facts = [Fact(fact["text"], frozenset([fact["id"]])) for fact in stream["facts"]]
    return Case(stream["name"], facts=facts, questions=questions, language=stream["language"])


def _utc(text: str, date_format: str) -> datetime:
    return datetime.strptime(text, date_format).replace(tzinfo=UTC)
