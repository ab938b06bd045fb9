"""Everyday knowledge of which words answer which: "pet" is answered by "cat", and "job" by "nurse"."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from recallery.language import wordlists
from recallery.language.terms import STOP, words


@cache
def answering_terms() -> dict[int, NDArray[np.uint32]]:
    """For the term of each asking word, the terms of the words that answer it, in order."""
    answers: dict[int, set[int]] = {}
    for lists in wordlists.load("concepts").values():
        for asking, answering in lists["kinds"].items():
            terms = _terms(answering)
            for term in _terms(asking):
                answers.setdefault(term, set()).update(terms - {term})
    return {term: np.array(sorted(terms), np.uint32) for term, terms in answers.items() if terms}


def _terms(listed: str) -> set[int]:
    """An entry of several words is left out: "ice" does not answer what "ice cream" does."""
    entries = ([word.term for word in words(entry) if not word.term & STOP] for entry in listed.split(","))
    return {terms[0] for terms in entries if len(terms) == 1}
