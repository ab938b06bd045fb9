"""Fact data for a stored memory, and the facts that a message states."""

import re
from dataclasses import dataclass
from functools import partial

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
_DIGIT = re.compile(r"\d")
# The commonest openings that the parser would only go on to reject.
_SKIPPED = re.compile(
    r"(?:It|That|This|They|You|I(?:['’]m)? (?:think|hope|guess|know|glad|sure)|I['’]d like to know)\b"
)
_ADDRESSED = re.compile(r"(?:I|My|We)\b.*? your?\b")
_JOINT = re.compile(r", (?:and|but|since) (?=(?:I|[Mm]y|[Ww]e)\b)")
_SUPPOSING = re.compile(r"\b(?:if|unless|maybe|wish|dream\w*|imagine|suppose|say|says|said|not true)\b", re.IGNORECASE)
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


def _is_preference(clause: Clause, stems: set[str]) -> bool:
    likes = clause.verb in _listed("liking") and clause.tense not in ("past", "perfect")
    decides = clause.verb in _listed("deciding") or "decided" in clause.marks
    asks = clause.tense == "order" or (clause.verb == "name" and not clause.subject)
    return likes or decides or asks or "favourite" in stems or "fan" in stems


def _is_project_state(clause: Clause, stems: set[str]) -> bool:
    ongoing = clause.tense == "ongoing"
    technical = any(word.known and word.known.type == "TECHNOLOGY" for word in clause.words)
    return (
        any(word.stem in _listed("projects") for word in clause.subject)
        or (clause.verb == "work" and clause.tense != "past" and clause.part("on") is not None)
        or (clause.person == "we" and (technical or not stems.isdisjoint(_listed("projects"))))
        or (clause.verb in _listed("project_verbs") and (ongoing or technical))
    )


def _fact_type(clause: Clause) -> str:
    verb, marks = clause.verb, clause.marks
    stems = {word.stem for word in (*clause.subject, *clause.words)}
    if _is_preference(clause, stems):
        return PREFERENCE
    if _is_project_state(clause, stems):
        return PROJECT_STATE
    if verb == "bear" or marks & {"since", "lasting"}:
        return FACT
    happened, dated = clause.tense in ("past", "perfect"), "dated" in marks
    lived = (happened and verb in _listed("lessons")) or (clause.tense == "perfect" and verb in _listed("experiences"))
    if "history" in marks or (lived and not dated):
        return EXPERIENCE
    planned = clause.tense == "future" or (dated and (verb == "have" or marks & {"ahead", "passing", "fragment"}))
    return EVENT if happened or planned else FACT


def _is_person(word: Word) -> bool:
    return word.known is not None and word.known.type == "PERSON"


def _subject(clause: Clause, speaker: str | None) -> str | None:
    who = speaker or "user"
    names = " ".join(word.raw for word in clause.subject if word.kind == "name")
    if clause.person:
        living = clause.head in lemmas("grammar", "people") or clause.head in lemmas("grammar", "pets")
        return (names or f"{who}'s {clause.head}") if living else who
    if clause.marks & {"pointing", "indefinite"} or not clause.subject:
        return None
    return names if _is_person(clause.subject[0]) else " ".join(word.raw for word in clause.subject[:6])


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


def _is_standing_order(clause: Clause, source: str) -> bool:
    lasting = not clause.marks.isdisjoint(("always", "never")) or _STANDING.search(source) is not None
    lasting = lasting or ("now" in clause.marks and clause.language != "en")
    return lasting and clause.verb in _listed("orders") and bool(clause.words) and clause.parts[0].article != "that"


def _is_small_talk(clause: Clause, specific: bool) -> bool:
    """Tell whether a clause about the speaker means nothing outside its conversation."""
    verb, first = clause.verb, clause.parts[0]
    if verb in _listed("chatter"):
        return not (verb == "see" and clause.tense == "past" and specific)
    if (first.article == "that" and not (first.words and specific)) or not any(map(_tells, clause.words)):
        return True
    lead = first.words[0] if first.words else None
    if verb in ("be", "get") and lead and not first.article and lead.text in spellings("facts", "moods"):
        return True
    if verb in _listed("liking") and (first.article == "the" or (lead and lead.stem in _listed("chatter"))):
        return True
    empty_object = verb in _listed("light_verbs") and not specific and not any(map(_tells, first.words))
    return empty_object or (clause.passive and verb in _listed("moods"))


def _own_confidence(clause: Clause, source: str) -> float:
    """Score a clause whose subject is the speaker."""
    verb, marks, dated = clause.verb, clause.marks, "dated" in clause.marks
    if clause.tense == "order":
        return 0.9 if _is_standing_order(clause, source) else 0
    if "implied" in marks and not (clause.tense == "past" and dated):
        return 0
    if not clause.parts:
        return 0.8 if verb in _listed("complete") or (verb not in _listed("chatter") and "ended" in marks) else 0
    specific = dated or any(word.kind in _VALUES for word in clause.words)
    if _is_small_talk(clause, specific):
        return 0
    if verb in ("want", "try") and clause.tense not in ("past", "perfect"):
        return 0.6 if verb == "want" and not clause.parts[0].link and ("always" in marks or clause.part("as")) else 0
    if clause.tense == "future" or "can" in marks or "must" in marks:
        return 0.6 if dated or (clause.negated and "can" in marks and verb in _listed("abilities")) else 0
    if verb == "plan":
        return 0.6 if specific or not clause.parts[0].link else 0
    return 0.9 if specific or verb in _listed("liking") or verb == "be" else 0.75


def _possession_confidence(clause: Clause, specific: bool, attribute: bool) -> float:
    """Score a clause about "my sister" or "our office"."""
    if not any(map(_tells, clause.subject)):
        return 0
    if specific or "dated" in clause.marks:
        return 0.85
    kin = clause.head in lemmas("grammar", "people") and clause.verb in ("be", "have")
    plain = attribute or kin or clause.verb in _listed("telling") or clause.tense in ("past", "perfect")
    informative = any(map(_tells, clause.words)) and clause.parts[0].article != "that"
    return 0.7 if plain and (informative or clause.verb in (*_listed("complete"), "die")) else 0


def _other_confidence(clause: Clause, short: bool) -> float:
    """Score a clause about anything but the speaker."""
    if clause.marks & {"pointing", "indefinite", "can"} or clause.verb in _listed("chatter"):
        return 0
    specific = any(word.kind in _VALUES or word.sort for word in clause.words)
    attribute = clause.head in lemmas("updates", "attributes") or any(
        word.stem == "favourite" for word in clause.subject
    )
    if clause.person:
        return _possession_confidence(clause, specific, attribute)
    if not (short and clause.subject and any(map(_tells, clause.words))) or clause.parts[0].article == "that":
        return 0
    if _is_person(clause.subject[-1]):
        related = clause.verb == "be" and clause.parts[0].article == "my"
        return 0.7 if related or clause.verb in _listed("telling") else 0
    scheduled = any(word.stem in _listed("projects") | _listed("arrangements") for word in clause.subject)
    figure = attribute and clause.verb == "be" and any(word.kind in _VALUES - {"name"} for word in clause.words)
    return 0.7 if figure or (specific and scheduled and "fragment" not in clause.marks) else 0


def _confidence(sentence: Sentence, source: str, short: bool) -> tuple[float, Clause | None]:
    clause = next((clause for clause in sentence.clauses if "aside" not in clause.marks), None)
    addressed = any("you" in clause.marks and clause.tense != "order" for clause in sentence.clauses)
    if clause is None or addressed or "unsure" in clause.marks:
        return 0, None
    own = clause.person and not clause.subject
    return _own_confidence(clause, source) if own else _other_confidence(clause, short), clause


def _in_third_person(source: str, clause: Clause, speaker: str | None) -> str | None:
    if clause.tense == "order" or (clause.verb == "name" and not clause.subject and not source.startswith("I")):
        order = _STANDING.sub("", re.sub(r"^actually,? ", "", source, flags=re.IGNORECASE))
        if clause.tense == "order" and _STANDING.search(source):
            order = f"{order.rstrip('.!')} from now on"
        return as_instruction(order, speaker)
    return rewritten(f"I {source[:1].lower()}{source[1:]}" if "implied" in clause.marks else source, speaker)


def _restated(source: str, clause: Clause, speaker: str | None) -> str:
    text = (clause.language == "en" and _in_third_person(source, clause, speaker)) or source
    opening = text[0] if speaker and text.startswith(speaker) else text[0].upper()
    return f"{opening}{text[1:].rstrip(' ,;:!.…')}."


def _may_tell(text: str, short: bool) -> bool:
    """Spare the parser the many English sentences that are not about their writer and hold no name or figure."""
    words = text.lower().replace("’", "'").split()
    if not spellings("facts", "openers").isdisjoint(words) or spellings("facts", "common").isdisjoint(words):
        return True
    return short and text[-1] != "?" and (not text[1:].islower() or _DIGIT.search(text) is not None)


def _fact(text: str, start: int, end: int, speaker: str | None) -> Fact | None:
    source, short = text[start:end], len(text) <= _SHORT_MESSAGE
    if not _may_tell(source, short) or _SKIPPED.match(source) or _ADDRESSED.match(source):
        return None
    confidence, clause = _confidence(parse(source), source, short)
    if not confidence or clause is None or _RETRACTED.search(text, start, end + 20):
        return None
    restated = _restated(source, clause, speaker)
    return Fact(restated, start, end, _fact_type(clause), _subject(clause, speaker), confidence)


def _later_fact(text: str, start: int, end: int, speaker: str | None) -> Fact | None:
    """Look past an opening that says nothing: "I'm so glad, and I ran my first 5K on Sunday"."""
    joint = _JOINT.search(text, start, end)
    if joint is None or _SUPPOSING.search(text, start, joint.start()):
        return None
    return _fact(text, joint.end(), end, speaker)


def extract(text: str, speaker: str | None = None) -> list[Fact]:
    """Return the lasting facts and the events that a user's message states, in order."""
    facts: dict[str, Fact] = {}
    for start, end in statement_spans(text, partial(_may_tell, short=len(text) <= _SHORT_MESSAGE)):
        if fact := _fact(text, start, end, speaker) or _later_fact(text, start, end, speaker):
            facts.setdefault(fact.text, fact)
    return list(facts.values())
