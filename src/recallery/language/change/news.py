"""Rules for news that lies close to an earlier statement without restating it."""

from recallery.language.change.claims import (
    CHANGE,
    PLAIN,
    TIMES,
    Claim,
    covers,
    family,
    listed,
    stems_of,
)
from recallery.language.change.subjects import same_subject
from recallery.language.change.verdict import COMPATIBLE, SUSPECTED, Verdict, surely


def by_handover(earlier: Claim, later: Claim) -> Verdict:
    """Someone else now holds a post: "Maria leads the team", then "Jonas now leads the team"."""
    people = all(claim.subject and not claim.head and not claim.denied for claim in (earlier, later))
    same_post = earlier.verb == later.verb and earlier.verb in listed("held") and earlier.stems == later.stems
    if people and same_post and earlier.parts and earlier.parts[0].article != "a" and earlier.nouns != later.nouns:
        return surely(later.changed and earlier.holds)
    return COMPATIBLE


def by_news(earlier: Claim, later: Claim) -> Verdict:
    """The later claim reports a change close to the earlier one, in words that no other rule can pin down."""
    happened = later.clause.tense in ("past", "perfect") and not later.denied
    ends = happened and (later.verb in listed("ending") or later.verb in listed("maybe_ending"))
    ends = ends or (happened and later.verb in ("get", "have") and not later.stems.isdisjoint(("remove", "fix")))
    begins = "started" in later.marks or (happened and later.verb in listed("acquiring"))
    strangers = earlier.owner and later.owner and earlier.owner != later.owner
    if not (later.changed or ends or begins) or strangers or "history" in later.marks:
        return COMPATIBLE
    close = _touches(earlier, later, ends) or _echoes(earlier, later)
    return SUSPECTED if (earlier.holds or earlier.slots) and close else COMPATIBLE


def _echoes(earlier: Claim, later: Claim) -> bool:
    """Tell whether the news repeats the earlier claim's words, in any order, with another value or a word of change."""
    old, new = ({*claim.nouns, *claim.stems, claim.verb} for claim in (earlier, later))
    shared = (old & new) - listed("light") - {"be", "have", "do", "get", "go", "use", "like", CHANGE}
    if all(claim.personal for claim in (earlier, later)) and earlier.nouns != later.nouns:
        return len(shared) > 1 and not earlier.nouns.isdisjoint(later.stems)
    if earlier.nouns and later.nouns and not (earlier.nouns <= new or later.nouns <= old):
        return False
    if earlier.personal:
        shared -= earlier.nouns
    kinds = [
        {family(atom.kind) for atom in claim.atoms if atom.stem not in other} - PLAIN
        for claim, other in ((earlier, new), (later, old))
    ]
    return bool(shared and kinds[0] & kinds[1]) or (later.changed and len(shared) > 1)


def _focus(claim: Claim) -> set[str]:
    """Return the things that a piece of news is about."""
    first = stems_of(claim.parts[0].words) if claim.parts else set()
    things = {
        atom.stem for atom in claim.atoms if atom.kind not in TIMES and family(atom.kind) not in ("number", "quality")
    }
    return {*claim.nouns, *stems_of(claim.old), *(first & things)} - listed("light")


def _touches(earlier: Claim, later: Claim, ends: bool) -> bool:
    same, focus = same_subject(earlier, later), _focus(later)
    if not same and any(claim.nouns and claim.personal for claim in (earlier, later)):
        crossed = (later.nouns & earlier.stems and not earlier.nouns) or (earlier.nouns & focus and not later.nouns)
        return bool(crossed) and (ends or later.denied or "new" in later.stems)
    if same and later.nouns:
        focus -= later.nouns
        if not earlier.personal and (ends or not (earlier.atoms and later.atoms) or _alike(earlier, later)):
            return True
    elif not (earlier.nouns <= later.nouns | later.stems or later.nouns <= earlier.nouns | earlier.stems):
        return False
    if not earlier.marks.isdisjoint(("ahead", "passing")) and not later.changed:
        return False
    topics = earlier.topics & later.topics
    if (
        topics - {"pet"}
        or (topics and earlier.denied)
        or ("intent" in earlier.marks and ends and focus & earlier.stems)
    ):
        return True
    about = earlier.nouns | covers(earlier)
    if not (later.changed or ends or earlier.denied):  # something bought or begun
        sorts = {atom.kind for atom in later.atoms if atom.stem in focus} & listed("rivals")
        rival = not sorts.isdisjoint(earlier.nouns | {atom.kind for atom in earlier.atoms})
        thing = later.parts[0].words[-1].stem if later.parts and later.parts[0].words else ""
        return (
            rival
            or (earlier.attribute and earlier.head in focus)
            or ("new" in later.stems and thing in earlier.nouns | {atom.kind for atom in earlier.atoms})
        )
    return not focus.isdisjoint(about | {earlier.verb}) or later.verb in about


def _alike(earlier: Claim, later: Claim) -> bool:
    old, new = ({"word" if atom.named else family(atom.kind) for atom in claim.atoms} for claim in (earlier, later))
    return bool(old & new) and not later.stems <= earlier.stems
