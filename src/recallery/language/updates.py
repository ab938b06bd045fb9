"""Decide whether a later statement replaces an earlier one.

Hiding a true fact is worse than keeping a stale one, so each rule says `REPLACES` only when the wording leaves no other
reading, and falls back to `SUSPECTED`, which hides nothing.
"""

from collections.abc import Iterable, Iterator
from enum import IntEnum
from functools import cache

from recallery.language import wordlists
from recallery.language.claims import CHANGE, PLACES, Atom, Claim, Slot, listed, statement
from recallery.language.clauses import Part
from recallery.language.gloss import Word
from recallery.language.spelling import plain
from recallery.language.vocabulary import lemma, lemmas, spellings


class Verdict(IntEnum):
    """How a later statement bears on an earlier one, from weakest to strongest."""

    COMPATIBLE = 0
    SUSPECTED = 1
    REPLACES = 2


COMPATIBLE, SUSPECTED, REPLACES = Verdict
_MOST_KEYS = 12
_PLAIN = ("word", "quality")
_TIMES = frozenset({"date", "weekday", "clock", "rhythm", "daypart"})
# Kinds of which a thing "is" only one at a time.
_EXCLUSIVE = _TIMES | {"ordinal", "street", "diet", "priority", "hours", "workplace_mode", "tier", "theme"}


def _surely(condition: bool) -> Verdict:
    return REPLACES if condition else SUSPECTED


def _stems(words: Iterable[Word]) -> set[str]:
    return {word.stem for word in words}


def _same_subject(earlier: Claim, later: Claim) -> bool:
    if earlier.nouns != later.nouns:
        return False
    # "The rent" may be "my rent", but "the manager" need not be "my manager".
    one_unowned = not (earlier.owner and later.owner) and bool(earlier.head) and not earlier.personal
    return earlier.owner == later.owner or one_unowned


def _speaks_for(earlier: Claim, later: Claim) -> Verdict:
    """Tell how surely the later claim is about the earlier one's subject."""
    if _same_subject(earlier, later):
        if not earlier.nouns and earlier.clause.person != later.clause.person:
            return _surely(any(slot.name == "home" for slot in later.slots))
        return REPLACES
    if earlier.owner and later.owner and earlier.owner != later.owner:
        return COMPATIBLE
    if not later.nouns:
        if later.clause.person == "i" or (earlier.personal and earlier.head):
            return COMPATIBLE
        return _surely(earlier.head in listed("teams")) if earlier.head else COMPATIBLE
    if not earlier.nouns and earlier.clause.person == "we" and later.nouns <= listed("teams"):
        return REPLACES
    earlier_nouns, later_nouns = earlier.nouns - listed("aspects"), later.nouns - listed("aspects")
    if not later_nouns or not later.changed:
        return COMPATIBLE
    if earlier_nouns == later_nouns and (earlier.nouns <= later.nouns or later.nouns <= earlier.nouns):
        return _surely(not earlier.personal or earlier.owner == later.owner)
    if later.nouns < earlier.nouns and (later.head == earlier.head or not later.head):
        others = [word for word in earlier.subject if word.stem not in later.nouns]
        if later.head and any(word.kind == "name" or word.stem in lemmas("grammar", "people") for word in others):
            return SUSPECTED if earlier.personal else COMPATIBLE
        return _surely(bool(later.head)) if later.head or earlier.personal else COMPATIBLE
    if (
        later.verb == CHANGE
        and later_nouns - listed("light") <= earlier.nouns | _covers(earlier)
        and later_nouns & _covers(earlier)
    ):
        return (
            _surely(not earlier.nouns or bool(later.nouns & earlier.nouns))
            if not (earlier.personal and earlier.nouns)
            else COMPATIBLE
        )
    return (
        SUSPECTED
        if earlier.nouns and earlier.nouns < later.nouns and earlier.head == later.head and _adds_name(earlier, later)
        else COMPATIBLE
    )


def _adds_name(earlier: Claim, later: Claim) -> bool:
    return earlier.personal and all(word.kind == "name" for word in later.subject if word.stem not in earlier.nouns)


def _covers(claim: Claim) -> set[str]:
    """Return the words by which a claim's object can be referred to: a Civic is also "my car"."""
    return {*claim.stems, *(atom.kind for atom in claim.atoms if atom.named)}


def _place_verdict(earlier: Slot, later: Slot, moved: bool) -> Verdict:
    """One place may lie inside the other, and then both statements are true."""
    old, new = (next((word.known for word in slot.words if word.known), None) for slot in (earlier, later))
    if old and new:
        if old.sort == new.sort or (old.country and new.country and old.country != new.country):
            return _surely(old.sort != "region" or moved or old.country != new.country)
        return SUSPECTED if moved and old.sort != "country" else COMPATIBLE
    if known := old or new:
        if known.sort != "city":
            return SUSPECTED if moved else COMPATIBLE
        return _surely(moved)
    return REPLACES


def _slot_verdict(earlier: Claim, later: Claim, old: Slot, new: Slot) -> Verdict:
    before, after = _stems(old.words), _stems(new.words)
    if later.denied:
        return COMPATIBLE if not after <= before or earlier.denied else _surely(_leaves_nothing(old, later))
    if earlier.denied or after <= before:
        return COMPATIBLE
    if before < after:
        return SUSPECTED if later.changed and new.name == "job" else COMPATIBLE
    news = later.changed or not later.holds or "started" in later.marks
    if not later.holds and later.verb in ("live", "work", "be", "have", "base", "employ"):
        return COMPATIBLE
    filled = {word for slot in later.slots for word in slot.words}
    conditions = [
        part
        for part in new.rest
        if not filled & set(part.words) and not _stems(part.words) <= earlier.stems | {"job", "new"}
    ]
    if news:
        conditions = [
            part for part in conditions if part.link in ("in", "on", "at", "during", "and") and not _is_place(part)
        ]
    if conditions and not news:
        return COMPATIBLE if any(_is_time(part) for part in conditions) else SUSPECTED
    sure = new.sure and not conditions and _leaves_nothing(old, later) and (earlier.holds or old.name == "age")
    if old.name == "age":
        years = int(new.words[0].stem) - int(old.words[0].stem)
        if earlier.head in lemmas("grammar", "people") | lemmas("grammar", "pets") and not news and years != 1:
            return SUSPECTED  # perhaps another daughter
    elif old.name == "home":
        return min(_surely(sure and old.sure), _place_verdict(old, new, news))
    elif not news and not old.sure:
        return SUSPECTED
    return _surely(sure)


def _is_place(part: Part) -> bool:
    return any(word.sort in PLACES for word in part.words)


def _is_time(part: Part) -> bool:
    return any(
        word.kind in ("weekday", "month") or word.stem in lemmas("grammar", "units_of_time") for word in part.words
    )


def _leaves_nothing(old: Slot, later: Claim) -> bool:
    """Tell whether all else that the earlier claim says goes with the slot's value, as a job goes with an employer."""
    employer_goes = any(slot.name == "employer" for slot in later.slots)
    for part in old.rest:
        if _stems(part.words) <= later.stems or not part.words:
            continue
        if part.link == "and" and not _is_place(part):
            return False
        if old.name in ("home", "street"):
            if part.link not in ("", "in", "at", "on", "near", "and", "of") or _is_time(part):
                return False
        elif not employer_goes or _is_time(part):
            return False
    return True


def _by_slot(earlier: Claim, later: Claim) -> Verdict | None:
    verdicts = [
        _slot_verdict(earlier, later, old, new) for old in earlier.slots for new in later.slots if old.name == new.name
    ]
    return max(verdicts, default=None)


def _gone(claim: Claim) -> tuple[str, set[str]]:
    """Return the verb (empty for any use) and the things that a claim says have stopped."""
    if claim.old:
        return "", _stems(claim.old)
    if claim.denied:
        return (claim.verb, set(claim.stems)) if claim.holds or "ended" in claim.marks else ("-", set())
    if claim.verb in listed("ending") and claim.clause.tense in ("past", "perfect"):
        if claim.clause.passive:
            return "", set(claim.nouns)
        if claim.parts and claim.parts[0].article != "a" and claim.parts[0].link in ("", "from", "with", "of"):
            return "", set(claim.stems)
    return "-", set()


def _by_ending(earlier: Claim, later: Claim) -> Verdict:
    """The later claim ends the earlier: "no longer", "quit", "sold", "switched from" or plain denial."""
    verb, gone = _gone(later)
    if verb == "-" or earlier.denied or not earlier.holds or ("can" in later.marks) != ("can" in earlier.marks):
        return COMPATIBLE
    if verb not in ("", earlier.verb) and not (verb in ("use", "have") and later.changed):
        return COMPATIBLE
    gone = gone - listed("light") or gone
    covers = _covers(earlier) | {earlier.verb} | ({"job"} if earlier.slots and "job" in earlier.topics else set())
    if not gone <= covers or not (gone or verb == earlier.verb):
        return COMPATIBLE
    if not later.old and verb and not later.changed:
        same = earlier.stems == later.stems and earlier.clause.tense == later.clause.tense
        return _surely(same) if gone else REPLACES if same else COMPATIBLE
    if verb != earlier.verb and earlier.verb not in listed("using"):
        return SUSPECTED if earlier.verb == "like" else COMPATIBLE
    if later.verb == "leave" and not any(slot.name == "employer" for slot in earlier.slots) and gone != {"job"}:
        return SUSPECTED
    if any(
        part.link in ("and", "or") and not _stems(part.words) <= gone and not _is_time(part) for part in earlier.parts
    ):
        return SUSPECTED
    if later.old and (
        scope := {atom.stem for atom in later.atoms if atom.link and atom.link != "because"} - covers - listed("light")
    ):
        own = {atom.stem for atom in earlier.atoms if atom.link and atom.stem not in gone} - later.stems
        if later.verb == CHANGE or own:
            return COMPATIBLE if own and scope else SUSPECTED
    return _surely(_is_the_point(earlier, gone))


def _is_the_point(claim: Claim, gone: set[str]) -> bool:
    """Tell whether what has gone is what the claim is about: coffee is not the point of "coffee cake"."""
    direct = next((part for part in claim.parts if not part.link), None)
    if not gone or gone == {claim.verb}:
        return (
            direct is None
            or claim.verb == "smoke"
            or all(atom.kind not in _PLAIN for atom in claim.atoms if not atom.link)
        )
    if gone == {"job"} or any(atom.named and (atom.stem in gone or atom.kind in gone) for atom in claim.atoms):
        named = {atom.kind for atom in claim.atoms if atom.named and atom.kind not in ("name", "number", "place")}
        return len(named) <= 1 and (
            claim.verb != "be" or not claim.personal or bool(claim.slots) or gone >= claim.stems
        )
    words = [
        word
        for word in claim.parts[0].words
        if word.stem not in listed("light") and word.kind == "word" and word.sort not in _TIMES
    ]
    return (
        bool(words)
        and words[-1].stem in gone
        and not any(word.kind == "number" for word in claim.parts[0].words if claim.verb == "have")
    )


def _by_return(earlier: Claim, later: Claim) -> Verdict:
    """The earlier claim denied what the later one states."""
    if not earlier.denied or later.denied or "history" in earlier.marks or earlier.verb != later.verb:
        return COMPATIBLE
    if not (later.holds and earlier.holds):
        return (
            SUSPECTED
            if earlier.stems and earlier.stems == later.stems and earlier.clause.tense == "perfect"
            else COMPATIBLE
        )
    if earlier.stems == later.stems:
        return REPLACES
    return (
        _surely(later.changed and bool(earlier.stems))
        if earlier.stems < later.stems and (earlier.stems or later.changed)
        else COMPATIBLE
    )


@cache
def _successors() -> dict[str, frozenset[str]]:
    table = wordlists.load("updates")["en"]["successors"]
    return {lemma(state): frozenset(map(lemma, listing.split())) for state, listing in table.items()}


def _states(claim: Claim) -> set[str]:
    """Return the words that say how the subject is: the verb, or what follows "is"."""
    first = (
        claim.parts[0].words
        if claim.parts and claim.verb in ("be", "have", "get", "give", "become", "go", CHANGE)
        else ()
    )
    return {claim.verb, *(word.stem for word in first[-1:])}


def _by_succession(earlier: Claim, later: Claim) -> Verdict:
    """One state follows another: single, then married."""
    if (
        earlier.denied
        or later.denied
        or not (earlier.verb == "be" or earlier.clause.passive or earlier.clause.tense == "ongoing")
    ):
        return COMPATIBLE
    for state in _states(earlier) & _successors().keys():
        if not _successors()[state].isdisjoint(_states(later)):
            others = earlier.stems - {state} - later.stems, later.stems - _successors()[state] - earlier.stems
            if not earlier.personal and others[1] and not later.changed:
                return COMPATIBLE
            linked = all(atom.link in ("to", "with") or atom.stem not in others[0] for atom in earlier.atoms)
            direct = later.verb in ("be", "get", "become", CHANGE) or later.clause.passive or not later.parts
            return _surely(
                earlier.holds and linked and (earlier.personal or not others[1]) and (direct or state == "unemployed")
            )
    return COMPATIBLE


def _single_valued(claim: Claim, link: str) -> bool:
    single = spellings("updates", "single")
    return claim.verb in single or f"{claim.verb}_{link}" in single or f"{claim.clause.verb}_{link}" in single


def _family(atom: Atom, loose: bool) -> str:
    if not loose:
        return atom.kind
    if atom.kind.startswith("number"):
        return "number"
    return "date" if atom.kind in ("weekday", "ordinal") else atom.kind


def _differences(one: Claim, other: Claim) -> list[Atom]:
    known = other.stems | other.nouns | listed("light")
    atoms = [atom for atom in one.atoms if atom.stem not in known]
    # The 12 of "iPhone 12" goes with its name.
    names = {atom.link for atom in atoms if atom.named and atom.kind != "number"}
    return [atom for atom in atoms if not (atom.named and atom.kind == "number" and atom.link in names)]


def _same_verb(earlier: Claim, later: Claim) -> bool:
    verbs = {earlier.verb, later.verb}
    if len(verbs) == 1 or CHANGE in verbs:
        return True
    return later.changed and "be" in verbs and not earlier.personal and not verbs.isdisjoint(("start", "cost", "run"))


def _by_value(earlier: Claim, later: Claim) -> Verdict:
    """The two say the same thing but for one value."""
    if earlier.denied or later.denied or not (earlier.holds and later.holds and _same_verb(earlier, later)):
        return COMPATIBLE
    old, new = _differences(earlier, later), _differences(later, earlier)
    if not old or not new:
        return _by_reversal(earlier, later)
    attribute = earlier.attribute and earlier.verb in ("be", CHANGE)
    if attribute and _relabelled(earlier, later, old, new):
        return _surely(all(atom.link != "and" for atom in old) and len({atom.link for atom in old} - {"of"}) <= 1)
    old_kinds, new_kinds = ({atom.kind for atom in atoms if atom.kind not in _PLAIN} for atoms in (old, new))
    kinds = old_kinds & new_kinds
    if not kinds and (later.changed or attribute):
        loose = {_family(atom, True) for atom in old} & {_family(atom, True) for atom in new} - set(_PLAIN)
        bare = "number" in old_kinds | new_kinds
        kinds = {
            atom.kind for atom in old + new if _family(atom, True) in loose and (bare or atom.kind[:6] != "number")
        }
    if not kinds and all(any(atom.named for atom in atoms) for atoms in (old, new)) and "name" in old_kinds | new_kinds:
        kinds = {atom.kind for atom in old + new if atom.named}
    if not kinds:
        return _by_words(earlier, later, old, new)
    values = [atom for atom in old if atom.kind in kinds]
    links = {atom.link for atom in values}
    old_rest, new_rest = ([atom for atom in atoms if atom.kind not in kinds] for atoms in (old, new))
    new_links = {atom.link for atom in new if atom.kind in kinds}
    if "name" in kinds and links != new_links and CHANGE not in (earlier.verb, later.verb):
        return COMPATIBLE
    if old_rest and new_rest:
        return SUSPECTED if later.changed and (attribute or not earlier.personal) else COMPATIBLE
    verdict = _one_at_a_time(earlier, later, values, attribute)
    if len({atom.kind for atom in values}) > 1 or len(links - {"of"}) > 1:
        if not later.changed:
            return min(verdict, SUSPECTED) if kinds <= _TIMES and earlier.verb == "be" else COMPATIBLE
        verdict = min(verdict, _surely(kinds <= _TIMES))
    if new_rest and not (
        later.changed and all(atom.link in new_links and atom.kind not in _TIMES for atom in new_rest)
    ):
        refines = (
            kinds <= _TIMES
            and later.changed
            and all(atom.kind in _TIMES for atom in new_rest)
            and "weekday" not in new_kinds - kinds
        )
        if not refines:
            return min(verdict, SUSPECTED if later.changed else COMPATIBLE)
    if any(atom.link not in {*links, "of", "per"} or atom.kind in ("weekday", "date", "clock") for atom in old_rest):
        return min(verdict, SUSPECTED)
    if old_rest and not later.changed and not attribute:
        return min(verdict, SUSPECTED)
    return min(verdict, _surely(all(part.link != "and" or kinds <= _TIMES for part in earlier.parts)))


def _one_at_a_time(earlier: Claim, later: Claim, values: list[Atom], attribute: bool) -> Verdict:
    """Tell how surely a new value of this kind pushes the old one out."""
    value, verb = values[0], later.verb if earlier.verb == CHANGE else earlier.verb
    number = value.kind.startswith("number")
    if value.kind == "nationality" or (value.kind == "language" and verb == "be" and earlier.head != "language"):
        return COMPATIBLE
    if value.kind == "place" and (old := _place_of(earlier)) and (new := _place_of(later)):
        if (verdict := _place_verdict(old, new, later.changed)) < REPLACES:
            return verdict
    indefinite = any(part.article == "a" and part.link == value.link for part in earlier.parts[:1])
    if _single_valued(earlier, value.link) or (
        attribute and (value.named or number or value.kind in _EXCLUSIVE or earlier.head == value.kind)
    ):
        return (
            _surely(verb != "name" or later.changed or not earlier.head)
            if value.kind != "weekday" or later.changed or attribute or not earlier.personal
            else SUSPECTED
        )
    if verb in ("be", CHANGE) and (value.kind in _EXCLUSIVE or (number and not (indefinite and earlier.personal))):
        return _surely(later.changed or value.kind not in ("weekday", "daypart") or not earlier.personal)
    if number and not value.named and not indefinite and verb not in ("need", "like"):
        return _surely(later.changed or bool(earlier.stems & later.stems - {value.stem}) or value.kind == "numbermoney")
    if number and value.named and verb in ("run", "require", "target") and not earlier.personal:
        return REPLACES
    if verb in listed("gathering") and later.verb != CHANGE and "instead" not in later.marks:
        return (
            SUSPECTED
            if later.changed and (value.kind in listed("rivals") or value.kind in _TIMES or number)
            else COMPATIBLE
        )
    purpose = bool((earlier.stems & (later.stems | later.nouns)) - listed("light")) or bool(
        later.nouns & _covers(earlier)
    )
    if later.changed or "started" in later.marks:
        if later.verb == CHANGE and verb not in listed("using") and value.named and not number and earlier.personal:
            return COMPATIBLE
        fits = purpose or value.kind in listed("rivals") or value.kind in _TIMES or verb in ("prefer", "be", "answer")
        fits = fits or (not earlier.personal and value.kind != "name")
        return _surely(fits and later.changed) if fits or value.kind != "name" or later.changed else COMPATIBLE
    if verb == "prefer" or earlier.clause.tense == "order":
        return (
            _surely(value.kind in ("theme", "indent", "measure", "degrees", "seat"))
            if value.kind != "name" or purpose
            else COMPATIBLE
        )
    if verb == "be" and not earlier.personal:
        return SUSPECTED
    return (
        SUSPECTED
        if value.kind in listed("rivals") or (purpose and value.kind != "name") or (purpose and verb == "use")
        else COMPATIBLE
    )


def _place_of(claim: Claim) -> Slot | None:
    words = tuple(word for part in claim.parts for word in part.words if word.sort in PLACES)
    return Slot("place", words, ()) if words else None


def _relabelled(earlier: Claim, later: Claim, old: list[Atom], new: list[Atom]) -> bool:
    """Tell whether both give a label, which may be any word: "my favourite food is ramen"."""
    favourite = not earlier.nouns.isdisjoint(listed("singling"))
    if not (favourite or earlier.head in listed("labelled")):
        return False
    if any(not claim.parts or claim.parts[0].link for claim in (earlier, later)) or any(
        atom.link not in ("", "of") for atom in new
    ):
        return False
    firsts = [[atom for atom in claim.atoms if not atom.link] for claim in (earlier, later)]
    if any(all(atom.kind in ("quality", "nationality") for atom in atoms) for atoms in firsts):
        return False
    if later.changed:
        return True
    # "My favourite book is Dune" and "my favourite book is a classic" may describe the same book.
    shapes = [
        (any(atom.named for atom in atoms), claim.parts[0].article == "a")
        for atoms, claim in zip(firsts, (earlier, later), strict=True)
    ]
    return shapes[0] == shapes[1] and any(atom.kind[:6] == "number" for atom in old) == any(
        atom.kind[:6] == "number" for atom in new
    )


def _by_reversal(earlier: Claim, later: Claim) -> Verdict:
    """A preference is turned round: "tabs over spaces", then "spaces over tabs"."""
    if (
        earlier.verb == "prefer"
        and len(earlier.parts) > 1
        and later.parts
        and earlier.parts[1].link in ("over", "to", "than")
    ):
        loser = _stems(earlier.parts[1].words)
        if loser and loser <= _stems(later.parts[0].words) and later.stems <= earlier.stems:
            return REPLACES
    return COMPATIBLE


def _by_words(earlier: Claim, later: Claim, old: list[Atom], new: list[Atom]) -> Verdict:
    """The values are words of no known kind, so only the wording around them can tell."""
    if len({atom.link for atom in old}) > 1 and len({atom.link for atom in new}) > 1:
        return COMPATIBLE
    same_link = old[0].link == new[0].link or CHANGE in (earlier.verb, later.verb)
    alike = same_link and all(atom.kind == "word" for atom in (old[-1], new[-1]))
    if alike and _single_valued(earlier, old[0].link) and earlier.verb in ("major", "name"):
        return _surely(earlier.verb == "major" or later.changed)
    if later.changed and same_link and (earlier.verb not in listed("gathering") or "instead" in later.marks):
        if later.verb == CHANGE and not later.nouns:
            return SUSPECTED if earlier.stems & later.stems else COMPATIBLE
        shared = bool(earlier.stems & later.stems)
        return (
            _surely(alike and (earlier.attribute or (shared and earlier.verb == "prefer")))
            if earlier.verb != "be" or earlier.nouns
            else COMPATIBLE
        )
    shared = bool(earlier.stems & later.stems) and not old[0].link
    return SUSPECTED if alike and (earlier.attribute or (shared and earlier.verb in ("prefer", "use"))) else COMPATIBLE


def _by_news(earlier: Claim, later: Claim) -> Verdict:
    """The later claim reports a change close to the earlier one, in words that no other rule can pin down."""
    happened = later.clause.tense in ("past", "perfect") and not later.denied
    ends = happened and (later.verb in listed("ending") or later.verb in listed("maybe_ending"))
    begins = "started" in later.marks or (
        happened and (later.verb in listed("acquiring") or later.verb in ("promote", "marry", "bear"))
    )
    if not (later.changed or ends or begins) or "history" in later.marks or not (earlier.holds or earlier.slots):
        return COMPATIBLE
    if earlier.owner and later.owner and earlier.owner != later.owner:
        return COMPATIBLE
    same = _same_subject(earlier, later)
    mine = [not claim.nouns or not claim.personal or claim.attribute for claim in (earlier, later)]
    object_stems = _stems(later.parts[0].words) if later.parts else set()
    focus = (later.nouns | _stems(later.old) | object_stems) - listed("light")
    focus -= {
        atom.stem for atom in later.atoms if atom.kind in _TIMES or atom.kind[:6] == "number" or atom.kind == "quality"
    }
    if not same and not all(mine):
        crossed = (later.nouns & earlier.stems and not earlier.nouns) or (earlier.nouns & focus and not later.nouns)
        return SUSPECTED if crossed and (ends or later.denied) else COMPATIBLE
    if same and later.nouns:
        focus -= later.nouns
        if not earlier.personal and (ends or later.verb == CHANGE or later.denied or earlier.verb == later.verb):
            return SUSPECTED if ends or not (earlier.atoms and later.atoms) or _alike(earlier, later) else COMPATIBLE
    elif (
        earlier.nouns
        and later.nouns
        and not (earlier.nouns <= later.nouns | later.stems or later.nouns <= earlier.nouns | earlier.stems)
    ):
        return COMPATIBLE
    if earlier.topics & later.topics and (later.denied or not earlier.denied or not later.holds):
        return SUSPECTED
    if begins and not later.changed and not earlier.denied:
        kinds = {atom.kind for atom in later.atoms if atom.stem in object_stems} & listed("rivals")
        new = "new" in later.stems and not focus.isdisjoint(earlier.nouns | _covers(earlier))
        return SUSPECTED if new or kinds & (earlier.nouns | {atom.kind for atom in earlier.atoms}) else COMPATIBLE
    return (
        SUSPECTED
        if not focus.isdisjoint(earlier.nouns | _covers(earlier) | {earlier.verb})
        or later.verb in earlier.stems | earlier.nouns
        else COMPATIBLE
    )


def _alike(earlier: Claim, later: Claim) -> bool:
    families = [
        {"name" if atom.named else "word" if atom.kind in _PLAIN else _family(atom, True) for atom in claim.atoms}
        for claim in (earlier, later)
    ]
    return bool(families[0] & families[1]) and not later.stems <= earlier.stems


def _ceiling(earlier: Claim, later: Claim) -> Verdict:
    """Return the most that can be concluded, given how each claim is qualified."""
    marks, clause = later.marks, later.clause
    if not marks.isdisjoint(("indefinite", "pointing", "former", "still")) or not earlier.marks.isdisjoint(
        ("indefinite", "pointing", "former", "history")
    ):
        return COMPATIBLE
    if "also" in marks and not (later.old or later.verb == CHANGE or "ended" in marks):
        return COMPATIBLE
    if "passing" in marks and (later.personal or later.verb != CHANGE) and (later.holds or "dated" not in marks):
        return COMPATIBLE
    if ("ahead" in marks and later.personal) or ("history" in marks and "ended" not in marks):
        return COMPATIBLE
    if later.head in listed("several") and not any(word.kind == "name" for word in later.subject):
        return SUSPECTED if later.changed else COMPATIBLE
    under_way = later.verb == CHANGE and clause.tense in ("ongoing", "future")
    decided = "decided" in marks and (later.slots or later.verb in listed("ending"))
    noted = "fragment" in marks and not later.attribute and not later.changed
    doubts = not marks.isdisjoint(("pending", "distant", "aside", "ahead", "must")) and later.personal
    return _surely(
        not (under_way or decided or noted or doubts or "distant" in earlier.marks or "passing" in earlier.marks)
    )


def _judge(earlier: Claim, later: Claim) -> Verdict:
    ceiling = _ceiling(earlier, later)
    if not ceiling:
        return COMPATIBLE
    verdict = COMPATIBLE
    if about := _speaks_for(earlier, later):
        by_slot = _by_slot(earlier, later) if _same_subject(earlier, later) or earlier.personal else None
        if by_slot is not None:
            return min(ceiling, about, by_slot)
        rules = (
            (_by_ending, _by_return, _by_succession)
            if later.old
            else (_by_ending, _by_return, _by_succession, _by_value)
        )
        verdict = min(about, max(rule(earlier, later) for rule in rules))
        if (
            later.old
            and not verdict
            and _stems(later.old).isdisjoint(earlier.stems) | (not earlier.stems - _stems(later.old))
        ):
            verdict = min(SUSPECTED, _by_value(earlier, later))
    elif (
        not earlier.nouns
        and not later.owner
        and (later.clause.passive or later.old)
        and not (later.head and later.personal)
    ):
        verdict = min(_by_ending(earlier, later), _surely(earlier.clause.person == "we" and not later.nouns))
    return min(ceiling, verdict or _by_news(earlier, later))


def _keys(claim: Claim) -> Iterator[str]:
    verb = claim.verb
    eventful = verb in listed("ending") or verb in listed("maybe_ending") or verb in listed("acquiring")
    if not (claim.holds or claim.slots or claim.changed or eventful or claim.topics or not claim.personal):
        return
    who = " ".join(sorted(claim.nouns)) if claim.personal and claim.nouns else claim.owner or "user"
    yield from (
        f"{who}:{name}" for name in sorted(claim.topics | {slot.name for slot in claim.slots if slot.name == "age"})
    )
    if claim.head:
        yield from [word.stem for word in reversed(claim.subject) if word.stem not in listed("singling")][:3]
    things = [
        atom
        for atom in claim.atoms
        if atom.stem not in listed("light") and atom.kind not in _TIMES and atom.kind[:6] != "number"
    ]
    yield from [word.stem for word in claim.old[:2]]
    yield from [
        atom.stem for atom in sorted(things, key=lambda atom: not atom.named) if atom.kind != "quality" or verb == "be"
    ][:3]
    if claim.personal:
        yield from [atom.kind for atom in claim.atoms if atom.kind in listed("rivals")][:1]
        if claim.nouns and not claim.head and (not things or verb in ("be", CHANGE) or eventful or claim.changed):
            yield who
        if (verb not in listed("gathering") and verb not in ("be", CHANGE) and claim.holds) or not things:
            yield f"{who}:{verb}"
        states = _states(claim)
        yield from (
            f"{who}:{state}"
            for state, ends in _successors().items()
            if state not in ("open", "close", "progress")
            and (state in states or (not ends.isdisjoint(states) and not claim.topics))
            and not claim.topics
        )


def update_keys(text: str, speaker: str | None = None) -> frozenset[str]:
    """Return a few short keys. One statement can update another only if they share a key."""
    keys = dict.fromkeys(key for claim in statement(text, speaker).claims for key in _keys(claim))
    return frozenset(list(keys)[:_MOST_KEYS])


def compare(earlier: str, later: str, earlier_speaker: str | None = None, later_speaker: str | None = None) -> Verdict:
    """Judge what `later` does to `earlier`. `REPLACES` means that nothing the earlier text says still holds."""
    news = statement(later, later_speaker).claims
    if not news or earlier == later:
        return COMPATIBLE
    before = statement(earlier, earlier_speaker)
    # What the later text repeats still holds, whatever else it says: "I live in Porto and in Ghent".
    verdicts = [
        COMPATIBLE if any(_repeats(old, new) for new in news) else max(_judge(old, new) for new in news)
        for old in before.claims
    ]
    if not any(verdicts):
        return COMPATIBLE
    two_speakers = earlier_speaker and later_speaker and plain(earlier_speaker) != plain(later_speaker)
    return _surely(before.whole and not two_speakers and min(verdicts) == REPLACES)


def _repeats(earlier: Claim, later: Claim) -> bool:
    same = earlier.verb == later.verb and earlier.denied == later.denied and earlier.holds == later.holds
    return (
        same
        and _same_subject(earlier, later)
        and earlier.stems <= later.stems
        and not later.changed
        and (earlier.verb != "prefer" or earlier.parts[:1] == later.parts[:1])
    )


def same_topic(a: str, b: str, a_speaker: str | None = None, b_speaker: str | None = None) -> bool:
    """Tell whether `b` could replace `a` at all: a guard on a model's claim that it does."""
    if a_speaker and b_speaker and plain(a_speaker) != plain(b_speaker):
        return False
    if compare(a, b, a_speaker, b_speaker):
        return True
    return any(
        new.changed
        and _ceiling(old, new)
        and _same_subject(old, new)
        and (bool(old.nouns) or old.verb == new.verb or new.verb == CHANGE)
        and old.verb not in listed("gathering")
        and not _repeats(old, new)
        for old in statement(a, a_speaker).claims
        for new in statement(b, b_speaker).claims
    )
