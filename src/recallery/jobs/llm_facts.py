"""Has the LLM draw facts from sentences in which the rules found none, and checks each against what was said."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from recallery import checks
from recallery.core import Core
from recallery.jobs.handlers import Commit
from recallery.jobs.judging import LONGEST_FACT, answers, content_terms, negations
from recallery.language import facts
from recallery.language.prose import statement_spans
from recallery.models.llm import Llm
from recallery.records import FACT_TYPES
from recallery.storage import memories
from recallery.storage.change import Change
from recallery.storage.rows import Entry, Row
from recallery.writing import drafts
from recallery.writing.admission import admit_facts
from recallery.writing.policy import Policy

_INSTRUCTIONS = f"""These are messages, sentence by sentence. List the lasting facts, preferences and events that each
speaker states. Leave out small talk and what is only supposed. Write each fact as one sentence in the third person
and in the message's language, using only that sentence's words, keeping every negation and time phrase as it is.
"id" is the message's. "quote" is copied exactly from one sentence. "type" is one of {", ".join(FACT_TYPES)}.
Reply as {{"facts": [{{"id": 0, "quote": "...", "fact": "...", "type": "fact"}}]}}, or as {{"facts": []}}."""

_MOST_SENTENCES = 40
_MOST_FACTS = 20
_CONFIDENCE = 0.7

type Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class _Message:
    row: Row
    spans: list[Span]
    """What its writer states in their own voice, and that has given no fact yet. No packed context is among it."""

    def sentences(self) -> list[str]:
        return [self.row.content[start:end] for start, end in self.spans]


def draw_facts(core: Core, llm: Llm, rows: Sequence[Row]) -> Commit:
    messages = [message for row in rows if row.role == "user" and (message := _read(core, row)).spans]
    found: dict[int, dict[str, Entry]] = {row.seq: {} for row in rows}
    if messages:
        data = [{"id": n, "speaker": _name(m.row), "sentences": m.sentences()} for n, m in enumerate(messages)]
        for message, answer in answers(llm.ask(_INSTRUCTIONS, {"messages": data}, needs="facts"), "facts", messages):
            kept = found[message.row.seq]
            if len(kept) < _MOST_FACTS and (fact := _checked(core, message, answer)):
                kept[fact.text] = drafts.draft(core, drafts.fact_row(message.row, fact, core.now()))

    def commit(change: Change, still_open: Sequence[Row]) -> None:
        # The message was approved, but these words were not, so a stream's review applies.
        admit_facts(core, change, Policy(change), [(row, f) for row in still_open for f in found[row.seq].values()])

    return commit


def _read(core: Core, row: Row) -> _Message:
    spans = list(islice(statement_spans(row.content, lambda _: True), _MOST_SENTENCES))
    taken = [(fact.start, fact.end) for fact in facts.extract(row.content, row.speaker)]
    encoded = row.content.encode()
    with core.database.read() as connection:
        for fact in memories.drawn_from(connection, row.stream, [row.seq]):
            start, end = (len(encoded[: at or 0].decode(errors="ignore")) for at in (fact.byte_start, fact.byte_end))
            taken.append((start, end))
    return _Message(row, [(a, b) for a, b in spans if not any(a < end and start < b for start, end in taken)])


def _checked(core: Core, message: _Message, answer: dict[str, Any]) -> facts.Fact | None:
    quote, text, row = answer.get("quote"), answer.get("fact"), message.row
    if not (isinstance(quote, str) and isinstance(text, str) and len(text) <= LONGEST_FACT):
        return None
    quote, text = quote.strip().rstrip(".!"), " ".join(text.split())
    span = next(((a, b) for a, b in message.spans if quote in row.content[a:b]), None)
    if span is None or not content_terms(quote) or checks.UNSTORABLE.search(text):
        return None
    # The whole sentence counts, since a quote can leave out the "not" that stands before it.
    if not _is_faithful(text, row.content[slice(*span)], _name(row)):
        return None
    cleaned = core.intake.clean(text)
    if cleaned.text != text or cleaned.injection_suspected:
        return None
    described = facts.describe(text, row.speaker)
    fact_type = answer["type"] if answer.get("type") in FACT_TYPES else described.fact_type
    return facts.Fact(text, *span, fact_type, described.subject, _CONFIDENCE)


def _is_faithful(text: str, sentence: str, speaker: str) -> bool:
    """It keeps the negations and brings no word of its own, as a single one can make it false: peanuts for prawns."""
    used = content_terms(text) - content_terms(speaker)
    return negations(text) == negations(sentence) and bool(used) and used <= content_terms(sentence)


def _name(row: Row) -> str:
    return row.speaker or "User"
