"""Fact data for a stored memory, and the facts that a message states."""

import re
from dataclasses import dataclass

from recallery.language.clauses import Clause, Sentence, parse, parse_opening
from recallery.language.gloss import Word
from recallery.language.person import as_instruction, rewritten
from recallery.language.prose import statement_spans
from recallery.language.vocabulary import lemmas, spellings

PREFERENCE, PROJECT_STATE, FACT, EVENT, EXPERIENCE = (
    "preference_or_decision",
    "project_state",
    "fact",
    "event",
    "experience",
)
_VALUES = frozenset({"name", "number", "ordinal", "clock", "weekday", "month", "date"})
# In a longer message, a sentence that is not about its writer is most likely pasted.
_SHORT_MESSAGE = 400
_RETRACTED = re.compile(r"just kidding|just joking|\bjk\b|żartuję|brincadeira", re.IGNORECASE)
_STANDING = re.compile(
    r"^(?:from now on|going forward|in (?:the )?future),? |,? (?:from now on|going forward)\b", re.IGNORECASE
)


@dataclass(frozen=True, slots=True)
class FactData:
    """What kind of memory a text is, and whom or what it is about."""

    fact_type: str
    subject: str | None


@dataclass(frozen=True, slots=True)
class Fact:
    """A self-contained statement, drawn from `start:end` of a message."""

    text: str
    start: int
    end: int
    fact_type: str
    subject: str | None
    confidence: float


def _listed(name: str) -> frozenset[str]:
    return lemmas("facts", name)


def _fact_type(clause: Clause) -> str:
    verb, marks = clause.verb, clause.marks
    stems = {word.stem for word in (*clause.subject, *clause.words)}
    happened = clause.tense in ("past", "perfect")
    if (verb in _listed("liking") and not happened) or verb in _listed("deciding") or "decided" in marks:
        return PREFERENCE
    if clause.tense == "order" or "favourite" in stems or "fan" in stems or (verb == "name" and not clause.subject):
        return PREFERENCE
    at_work = clause.tense == "ongoing" and verb == "work" and clause.part("on") is not None
    about_project = any(word.stem in _listed("projects") for word in clause.subject)
    technical = any(word.known and word.known.type == "TECHNOLOGY" for word in clause.words)
    ours = clause.person == "we" and (technical or not stems.isdisjoint(_listed("projects")))
    if (
        at_work
        or about_project
        or ours
        or (verb in _listed("project_verbs") and (clause.tense == "ongoing" or technical))
    ):
        return PROJECT_STATE
    if "history" in marks or (
        happened
        and "dated" not in marks
        and (
            verb in _listed("lessons") or (clause.tense == "perfect" and verb in ("be", "visit", "try", "work", "travel"))
        )
    ):
        return EXPERIENCE
    if verb == "bear" or marks & {"since", "lasting"}:
        return FACT
    return (
        EVENT
        if happened
        or clause.tense == "future"
        or ("dated" in marks and (marks & {"ahead", "passing", "fragment"} or verb == "have"))
        else FACT
    )


def _subject(clause: Clause, speaker: str | None) -> str | None:
    who = speaker or "user"
    names = [word.raw for word in clause.subject if word.kind == "name"]
    if clause.person:
        if clause.head in lemmas("grammar", "people") or clause.head in lemmas("grammar", "pets"):
            return " ".join(names) or f"{who}'s {clause.head}"
        return who
    if clause.marks & {"pointing", "indefinite"} or not clause.subject:
        return None
    return " ".join(
        names
        if names
        and clause.subject[0].kind == "name"
        and clause.subject[0].known
        and clause.subject[0].known.type == "PERSON"
        else [word.raw for word in clause.subject[:6]]
    )


def describe(text: str, speaker: str | None = None) -> FactData:
    """Return the fact type and subject of a stored memory, going by its first clause."""
    for sentence in parse_opening(text, speaker):
        if sentence.clauses:
            clause = next((clause for clause in sentence.clauses if "aside" not in clause.marks), sentence.clauses[0])
            return FactData(_fact_type(clause), _subject(clause, speaker))
    return FactData(FACT, None)


def _tells(word: Word) -> bool:
    if word.kind != "word":
        return True
    return not (
        word.stem in _listed("vague")
        or word.text in spellings("grammar", "adjectives")
        or word.text in spellings("facts", "moods")
    )


def _own_confidence(clause: Clause, opening: Word) -> float:
    """Score a clause whose subject is the speaker."""
    verb, marks, first = clause.verb, clause.marks, clause.parts[0] if clause.parts else None
    specific = any(word.kind in _VALUES for word in clause.words)
    if clause.tense == "order":
        standing = marks & {"always", "never", "now"} and verb in _listed("orders") and clause.words
        return 0.9 if standing and (not first or first.article != "that") else 0
    if "implied" in marks and not (clause.tense == "past" and "dated" in marks and opening.form != "ing"):
        return 0
    if verb in _listed("chatter") and not (
        verb in ("see", "speak") and clause.tense == "past" and ("dated" in marks or specific)
    ):
        return 0
    if first is None:
        return (
            0.8
            if marks & {"ended", "dated"}
            or (clause.passive
            and verb in ("marry", "engage", "divorce", "promote", "fire", "retire"))
            or verb in ("smoke", "retire", "graduate", "drink", "drive")
            else 0
        )
    if (first.article == "that" and not (first.words and "dated" in marks)) or not any(map(_tells, clause.words)):
        return 0
    lead = first.words[0] if first.words else None
    if verb in ("be", "get") and lead and not first.article and lead.text in spellings("facts", "moods"):
        return 0
    if (
        (clause.passive
        and any(verb == stem for stem in _listed("moods")))
        or (not any(map(_tells, first.words))
        and not specific
        and verb in ("have", "like", "love", "be", "get", "make", "do", "take", "find", "give"))
    ):
        return 0
    if (
        (verb in _listed("liking")
        and first.article == "the")
        or (verb == "like"
        and first.link == "to"
        and first.words[:1]
        and first.words[0].stem in _listed("chatter"))
    ):
        return 0
    if verb in ("want", "try") and clause.tense != "past" and clause.tense != "perfect":
        return (
            0.6
            if (verb == "want"
            and "always" in marks)
            or (verb == "want"
            and not first.link
            and clause.part("as", "in")
            and first.article != "a")
            else 0
        )
    if clause.tense == "future" or "can" in marks or "must" in marks:
        return (
            0.6
            if "dated" in marks
            or (clause.negated and "can" in marks and verb in ("eat", "drink", "have", "swim", "drive"))
            else 0
        )
    if verb == "plan":
        return 0.6 if not first.link or specific or "dated" in marks else 0
    return 0.9 if specific or "dated" in marks or verb in _listed("liking") or verb == "be" else 0.75


def _other_confidence(clause: Clause, short: bool) -> float:
    """Score a clause about "my sister", "the launch" or "Alice"."""
    if clause.marks & {"pointing", "indefinite"} or clause.verb in _listed("chatter") or "can" in clause.marks:
        return 0
    specific = any(word.kind in _VALUES or word.sort for word in clause.words)
    attribute = clause.head in lemmas("updates", "attributes") or any(
        word.stem == "favourite" for word in clause.subject
    )
    informative = any(map(_tells, clause.words)) and clause.parts[0].article != "that"
    if clause.person:
        if not any(map(_tells, clause.subject)):
            return 0
        plain = (
            clause.verb in _listed("telling")
            or attribute
            or clause.tense in ("past", "perfect")
            or "allergic" in {word.stem for word in clause.words}
        )
        return (
            0.85
            if specific or "dated" in clause.marks
            else 0.7
            if plain and (informative or clause.verb in ("die", "graduate", "marry"))
            else 0
        )
    if not short or not informative or ("fragment" in clause.marks and not attribute):
        return 0
    last = clause.subject[-1] if clause.subject else None
    if last and last.known and last.known.type == "PERSON":
        return (
            0.7 if clause.verb in _listed("telling") or (clause.verb == "be" and clause.parts[0].article == "my") else 0
        )
    project = any(
        word.stem in _listed("projects") or word.stem in ("meet", "office", "appointment", "flight")
        for word in clause.subject
    )
    return (
        0.7
        if specific
        and (
            project
            or (attribute and clause.verb == "be" and any(word.kind in _VALUES - {"name"} for word in clause.words))
        )
        else 0
    )


def _confidence(sentence: Sentence, short: bool) -> tuple[float, Clause | None]:
    main = [clause for clause in sentence.clauses if "aside" not in clause.marks]
    if not main or any("you" in clause.marks and clause.tense != "order" for clause in sentence.clauses):
        return 0, None
    clause = main[0]
    if "unsure" in clause.marks:
        return 0, None
    own = clause.person and not clause.subject
    return _own_confidence(clause, sentence.words[0]) if own else _other_confidence(clause, short), clause


def _restated(source: str, sentence: Sentence, clause: Clause, speaker: str | None) -> str:
    text = None
    if sentence.language == "en":
        if clause.tense == "order" or (clause.verb == "name" and not clause.subject and not source.startswith("I")):
            order = _STANDING.sub("", re.sub(r"^actually,? ", "", source, flags=re.IGNORECASE))
            text = as_instruction(
                order
                if order == source or clause.marks & {"always", "never"} or clause.verb == "name"
                else f"{order.rstrip('.!')} from now on",
                speaker,
            )
        else:
            text = rewritten(f"I {source[:1].lower()}{source[1:]}" if "implied" in clause.marks else source, speaker)
    text = (text or source).rstrip(" ,;:!.…")
    opening = text[0] if speaker and text.startswith(speaker) else text[0].upper()
    return f"{opening}{text[1:]}."


def extract(text: str, speaker: str | None = None) -> list[Fact]:
    """Return the lasting facts and the events that a user's message states, in order."""
    facts: dict[str, Fact] = {}
    for start, end in statement_spans(text):
        source = text[start:end]
        if _RETRACTED.search(text, start, end + 20):
            continue
        sentence = parse(source)
        confidence, clause = _confidence(sentence, len(text) <= _SHORT_MESSAGE)
        if confidence and clause:
            restated = _restated(source, sentence, clause, speaker)
            facts.setdefault(
                restated, Fact(restated, start, end, _fact_type(clause), _subject(clause, speaker), confidence)
            )
    return list(facts.values())
