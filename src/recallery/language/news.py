"""Signs that a text brings news, read from its search terms alone, which is quick enough to do during a search."""

from collections.abc import Sequence
from functools import cache

from recallery.language import wordlists
from recallery.language.gloss import is_verb
from recallery.language.terms import FORM_BITS, STOP, Word, term

_DETERMINERS = frozenset({"the", "my", "our"})


def family(found: int) -> int:
    """What the forms of a word have in common. A stop word has no other forms."""
    return found if found & STOP else found & ~FORM_BITS


def has_sign(name: str, terms: set[int], *, english: bool) -> bool:
    """Whether one of the terms is on a list: `change`, `hint`, `doubt`, `past` or `general`."""
    exact, families = _signs(name)
    return not exact.isdisjoint(terms) or not (english or families.isdisjoint(map(family, terms)))


def things_asked(words: Sequence[Word], among: set[int], *, english: bool) -> set[int]:
    """Those of some families by which a question names a thing. News repeats these, but often not the verb."""
    return {
        family(word.term)
        for place, word in enumerate(words)
        if family(word.term) in among
        and not has_sign("general", {word.term}, english=english)
        and ((place and words[place - 1].text in _DETERMINERS) or not is_verb(word.text, english=english))
    }


@cache
def _signs(name: str) -> tuple[frozenset[int], frozenset[int]]:
    """English is stemmed, so its terms match exactly. The other languages match by family."""
    terms = {code: list(map(term, lists[name].split())) for code, lists in wordlists.load("news").items()}
    return frozenset(terms.pop("en")), frozenset(family(each) for listed in terms.values() for each in listed)
