"""English word forms, and the word lists that the rules test words against."""

import re
from functools import cache

from recallery.language import wordlists
from recallery.language.spelling import plain

_SHORT_VOWEL = re.compile(r"[^aeiou][aeiou][bdglmnprt]$")


def present(verb: str) -> str:
    """Return the form of a verb that follows "she"."""
    if irregular := {"be": "is", "am": "is", "have": "has"}.get(verb):
        return irregular
    if verb.endswith(("s", "x", "z", "ch", "sh", "o")):
        return f"{verb}es"
    return f"{verb[:-1]}ies" if verb.endswith("y") and verb[-2:-1] not in "aeou" else f"{verb}s"


def _suffixed(verb: str, suffix: str) -> list[str]:
    """Return every plausible spelling, since doubling follows stress and dialect: travelled, traveled."""
    if verb.endswith("e") and verb != "be":
        return [verb[:-1] + suffix, verb + suffix]
    if suffix == "ed" and verb.endswith("y") and verb[-2] not in "aeou":
        return [f"{verb[:-1]}ied"]
    return [verb + verb[-1] + suffix, verb + suffix] if _SHORT_VOWEL.search(verb) else [verb + suffix]


@cache
def conjugations() -> dict[str, dict[str, list[str]]]:
    """Return each known verb's spellings in the forms `base`, `s`, `past` and `ing`."""
    lists = wordlists.load("grammar")["en"]
    pasts = {verb: _suffixed(verb, "ed") for verb in lists["verbs"].split()}
    irregular = {verb: forms for verb, *forms in (entry.split("/") for entry in lists["irregular"].split())}
    return {
        verb: {"past": past, "base": [verb], "s": [present(verb)], "ing": _suffixed(verb, "ing")}
        for verb, past in (irregular | pasts | irregular).items()
    }


@cache
def verb_forms() -> dict[str, tuple[str, str]]:
    """Map a spelling to its verb and form. "Quit" and "set" count as past, which they mostly are in a memory."""
    forms = {"am": ("be", "s"), "are": ("be", "s"), "instructs": ("instruct", "s")}
    for verb, conjugation in conjugations().items():
        for form, spellings in conjugation.items():
            for spelling in spellings:
                forms.setdefault(spelling, (verb, form))
    return forms | {"read": ("read", "base")}


def lemma(word: str) -> str:
    """Return the base form of a verb, or the singular of a noun."""
    if form := verb_forms().get(word):
        return form[0]
    if len(word) <= 3 or not word.endswith("s") or word.endswith(("ss", "us", "is")):
        return word
    if word.endswith("ies") and len(word) > 4:
        return f"{word[:-3]}y"
    return word[:-2] if word.endswith(("ches", "shes", "sses", "xes")) else word[:-1]


@cache
def spellings(topic: str, name: str) -> frozenset[str]:
    """Return an English list as it is spelled."""
    return frozenset(plain(wordlists.load(topic)["en"][name]).split())


@cache
def lemmas(topic: str, name: str) -> frozenset[str]:
    """Return the base forms of an English list."""
    return frozenset(map(lemma, spellings(topic, name)))


@cache
def groups(topic: str, name: str) -> dict[str, str]:
    """Map the base form of each word in an English table of lists to the key of the first list that holds it."""
    table: dict[str, str] = wordlists.load(topic)["en"][name]
    return {lemma(word): key for key, listing in reversed(table.items()) for word in listing.split()}
