"""What a clause claims, in a form in which two statements can be compared."""

from dataclasses import dataclass, replace
from functools import lru_cache

from recallery.language.clauses import Clause, Part, parse_opening
from recallery.language.gloss import Word
from recallery.language.sentences import LONGEST_SENTENCE
from recallery.language.spelling import plain
from recallery.language.vocabulary import groups, lemmas, spellings

CHANGE = "change"
"""The verb of a claim that only names a new value ("moved to Friday"), and so fits any verb."""
PLACES = frozenset({"city", "region", "country"})
_SWAPS = frozenset({"replace", "swap", "trade"})
_PLACED = frozenset({"schedule", "set", "hold", "locate", "plan"})


def listed(name: str) -> frozenset[str]:
    """Return one of the word lists for updates."""
    return lemmas("updates", name)


@dataclass(frozen=True, slots=True)
class Atom:
    """A content word after the verb, with the kind of value that it belongs to."""

    stem: str
    kind: str
    link: str
    named: bool = False
    """Part of a name or a label, such as both words of "room 4"."""


@dataclass(frozen=True, slots=True)
class Slot:
    """A value of which a person has one: a home, an employer, a job or an age."""

    name: str
    words: tuple[Word, ...]
    rest: tuple[Part, ...]
    sure: bool = True


@dataclass(frozen=True, slots=True)
class Claim:
    """A clause with its changes spelled out: what holds now (`parts`) and what has stopped (`old`)."""

    clause: Clause
    owner: str
    subject: tuple[Word, ...]
    verb: str
    parts: tuple[Part, ...]
    old: tuple[Word, ...] = ()
    denied: bool = False
    changed: bool = False
    nouns: frozenset[str] = frozenset()
    atoms: tuple[Atom, ...] = ()
    stems: frozenset[str] = frozenset()
    slots: tuple[Slot, ...] = ()
    topics: frozenset[str] = frozenset()

    @property
    def marks(self) -> frozenset[str]:
        return self.clause.marks

    @property
    def head(self) -> str:
        return next((word.stem for word in reversed(self.subject) if word.kind == "word"), "")

    @property
    def holds(self) -> bool:
        """Whether this is a state that lasts until something ends it, and not a past event."""
        return (
            self.verb == CHANGE
            or self.clause.tense not in ("past", "perfect")
            or "since" in self.marks
            or "lasting" in self.marks
        )

    @property
    def personal(self) -> bool:
        """Whether the subject is the speaker, a name, a relative or a pet."""
        return not self.head or self.head in lemmas("grammar", "people") or self.head in lemmas("grammar", "pets")

    @property
    def attribute(self) -> bool:
        """Whether the subject holds one value at a time, as a deadline or a favourite colour does."""
        if any(word.stem == self.head and word.text == f"{word.stem}s" != "pronouns" for word in self.subject):
            return False
        return self.head in listed("attributes") or not self.nouns.isdisjoint(listed("singling"))


def _measure(word: Word, after: Word | None) -> str:
    dimensions = groups("updates", "dimensions")
    unit = word.text.strip("0123456789.,:/-")
    return (
        dimensions.get(unit)
        or dimensions.get(unit[:1] if unit[:1] in "$€£" else "")
        or (after and dimensions.get(after.stem))
        or ""
    )


def _whole_kind(part: Part) -> str:
    """Return the kind of a part whose words make one value together, such as "senior data engineer"."""
    last = part.words[-1]
    if (
        len(part.words) > 1
        and any(word.stem in listed("streets") for word in part.words)
        and any(word.kind == "name" for word in part.words)
    ):
        return "street"
    if last.sort == "occupation":
        return "occupation"
    return "spot" if part.link and last.stem in listed("spots") else ""


def _atoms(part: Part) -> list[Atom]:
    words, atoms = part.words, list[Atom]()
    if words and (whole := _whole_kind(part)):
        return [Atom(word.stem, whole, part.link) for word in words]
    dated = any(word.kind == "month" for word in words)
    name_kind = next((word.sort for word in words if word.kind == "name" and word.sort), "name")
    for index, word in enumerate(words):
        before, named = atoms[-1] if atoms else None, word.kind == "name"
        if word.kind in ("month", "date") or (dated and word.kind in ("number", "ordinal")):
            kind = "date"
        elif word.kind == "number" and part.link == "at" and len(words) == 1 and len(word.text) <= 2:
            kind = "clock"
        elif word.kind == "number":
            kind = "number" + _measure(word, words[index + 1] if index + 1 < len(words) else None)
            named = kind == "number" and before is not None and (before.named or before.kind == "word")
        elif named:
            kind = "place" if name_kind in PLACES else name_kind
        elif word.kind != "word":
            kind = word.kind
        elif before and before.kind == f"number{groups('updates', 'dimensions').get(word.stem)}":
            kind = before.kind
        else:
            quality = word.text in spellings("grammar", "adjectives") or (
                word.form == "past" and word.text.endswith("ed")
            )
            kind = word.sort or ("quality" if quality else "word")
        atoms.append(Atom(word.stem, kind, part.link, named))
    return atoms


def _names(part: Part) -> tuple[Word, ...]:
    return tuple(word for word in part.words if word.kind == "name")


def _slot(name: str, claim: Claim, part: Part, words: tuple[Word, ...], sure: bool = True) -> Slot:
    return Slot(name, words, tuple(other for other in claim.parts if other is not part), sure)


def _home(claim: Claim) -> Slot | None:
    verb = claim.clause.verb
    moved = verb in ("move", "relocate", "settle") and (claim.verb == CHANGE or verb == "settle")
    if not (moved or claim.verb in ("live", "base")):
        return None
    parts = [part for part in claim.parts if part.link in ("", "in", "at", "on") and _names(part)]
    if not parts:
        return None
    part = next((part for part in parts if any(word.sort in PLACES for word in part.words)), parts[0])
    if _whole_kind(part) == "street":
        return _slot("street", claim, part, part.words)
    names = _names(part)
    if any(word.known and word.known.type != "PLACE" for word in names):
        return None
    # "I moved to Bear" may be a note-taking app.
    return _slot("home", claim, part, names, verb != "move" or any(word.known for word in names))


def _job(claim: Claim) -> Slot | None:
    for part in claim.parts:
        if not part.words:
            continue
        occupation = part.words[-1].sort == "occupation"
        if part.link == "as" and (
            claim.verb in ("work", "hire", "employ") or (occupation and claim.verb in ("get", "start", "join", "take"))
        ):
            return _slot("job", claim, part, part.words)
        if claim.verb == "promote" and part.link == "to":
            return _slot("job", claim, part, part.words)
        if occupation and not part.link and claim.verb in ("be", "become") and part.article != "my":
            return _slot("job", claim, part, part.words, claim.changed)
    return None


def _employer(claim: Claim, job: Slot | None) -> Slot | None:
    hired = "job" in claim.stems and claim.verb in ("get", "start", "take", "accept", "land", "have", CHANGE)
    works = claim.verb in ("work", "employ", "hire") or hired or job is not None
    links = (
        ("at", "for", "in", "by")
        if works
        else ("",)
        if claim.verb == "join"
        else ("at",)
        if claim.verb == "start"
        else ()
    )
    for part in claim.parts:
        names = _names(part)
        if not part.words or not (part.link in links or (job and claim.verb == "join" and not part.link)):
            continue
        if names and not any(
            word.known and word.known.type in ("PLACE", "PERSON") and len(names) == 1 for word in names
        ):
            if part.words[-1].kind != "name" or (
                part.link == "in" and any(word.known and word.known.type == "TECHNOLOGY" for word in names)
            ):
                continue
            return _slot("employer", claim, part, names, works or any(word.sort == "company" for word in names))
        if works and part.words[-1].sort == "workplace":
            return _slot("employer", claim, part, part.words, claim.changed or hired)
    return None


def _age(claim: Claim) -> Slot | None:
    if not claim.parts or not (words := claim.parts[0].words) or claim.parts[0].link or claim.parts[0].article:
        return None
    unit = {word.stem for word in words[1:]}
    if claim.verb == "have":  # Polish and Portuguese "have" their years.
        fits = unit == {"year"} and len(claim.parts) == 1
    else:
        fits = claim.verb in ("be", "turn") and unit <= {"year", "old"}
    return (
        _slot("age", claim, claim.parts[0], words[:1])
        if fits and words[0].stem.isdecimal() and len(words[0].stem) < 4
        else None
    )


def _changed(claim: Claim) -> Claim:
    """Restate "we moved the launch from May to June" as "the launch: June, and no longer May"."""
    clause = claim.clause
    direct, source = clause.part(""), clause.part("from")
    if clause.verb in _SWAPS and (new := clause.part("with", "by", "for")):
        old, target = (direct.words, claim) if direct else (claim.subject, replace(claim, subject=()))
    elif (
        clause.verb in _SWAPS
        and direct
        and claim.subject
        and not claim.personal | (claim.subject[-1].kind != "name") | (not claim.subject[-1].sort)
    ):
        return replace(claim, subject=(), verb=CHANGE, parts=(Part("", claim.subject),), old=direct.words, changed=True)
    elif new := clause.part("to", "into") or (None if source is None else clause.part("for")):
        old, target = source.words if source else (), claim
        if direct and direct.words:
            owner = claim.owner if direct.article == "my" or not direct.article else ""
            extra = tuple(word for part in clause.parts[1:2] if part.link in ("of", "for") for word in part.words)
            others = claim.subject if claim.subject and not claim.owner and direct.article == "my" else ()
            target = replace(claim, owner=owner, subject=others + extra + direct.words)
        elif direct:
            return claim
    else:
        return replace(claim, changed=True, old=source.words if source and not direct else ())
    taken = (direct, source, new)
    rest = [part for part in clause.parts if part not in taken and not set(part.words) <= set(target.subject)]
    return replace(target, verb=CHANGE, parts=(replace(new, link=""), *rest), old=old, changed=True)


def _claim(clause: Clause, speaker: str) -> Claim | None:
    marks = clause.marks
    if "unsure" in marks or clause.verb in listed("intending") or (clause.tense == "future" and not clause.subject):
        return None
    verb = groups("updates", "synonyms").get(clause.verb, clause.verb)
    denied = clause.negated or "ended" in marks
    if verb in ("hate", "dislike", "detest"):
        verb, denied = "like", not denied
    elif clause.passive and verb in _PLACED:
        verb = "be"
    parts = tuple(part for part in clause.parts if part.link != "instead_of")
    old = tuple(word for part in clause.parts if part.link == "instead_of" for word in part.words)
    changed = bool(old) or not marks.isdisjoint(("now", "new", "ended", "decided"))
    claim = Claim(clause, speaker if clause.person else "", clause.subject, verb, parts, old, denied, changed)
    if (
        verb in listed("changing")
        and not denied
        and (clause.tense != "present" or clause.passive or marks & {"decided", "now"})
    ):
        claim = _changed(claim)
    return _described(claim)


def _described(claim: Claim) -> Claim:
    words = [word for part in claim.parts for word in part.words]
    stems = frozenset(word.stem for word in words)
    topic_of = groups("updates", "topics")
    about = [claim.clause.verb, *stems, *(word.sort for word in words), *(word.stem for word in claim.subject)]
    claim = replace(
        claim,
        nouns=frozenset(word.stem for word in claim.subject),
        atoms=tuple(atom for part in claim.parts for atom in _atoms(part)),
        stems=stems,
        topics=frozenset(topic_of[word] for word in about if word in topic_of),
    )
    job = _job(claim) if claim.personal else None
    slots = (_home(claim), job, _employer(claim, job), _age(claim)) if claim.personal else ()
    if not any(slots):
        return claim
    found = tuple(slot for slot in slots if slot)
    topics = {"home" if slot.name in ("home", "street") else "job" for slot in found if slot.name != "age"}
    return replace(claim, slots=found, topics=claim.topics | topics)


@dataclass(frozen=True, slots=True)
class Statement:
    """A text's claims. It is `whole` if they are all that it says."""

    claims: tuple[Claim, ...]
    whole: bool


@lru_cache(maxsize=2048)
def _statement(opening: str, speaker: str | None) -> Statement:
    sentences = parse_opening(opening, speaker)
    owner = plain(speaker or "user")
    claims = [_claim(clause, owner) for sentence in sentences for clause in sentence.clauses]
    unread = any(
        not sentence.clauses and any(word.kind not in ("grammar", "stop") for word in sentence.words)
        for sentence in sentences
    )
    return Statement(
        tuple(claim for claim in claims if claim)[:12],
        all(claims) and len(claims) <= 12 and not unread and len(opening) <= LONGEST_SENTENCE,
    )


def statement(text: str, speaker: str | None) -> Statement:
    """Read what a text claims. Only its opening is read: a document is not a statement."""
    return _statement(text[: LONGEST_SENTENCE + 1], speaker)
