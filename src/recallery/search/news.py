"""Tells, among the best matches for a question, that a later one probably outdates an earlier one.

The update rules need wording that they can parse. This needs less, because the question has already shown that both are
about one thing, and because a mistake only makes two hits change places.
"""

from recallery.index.stream import StreamIndex
from recallery.language.news import family, has_sign, things_asked
from recallery.language.terms import STOP, Trait, term
from recallery.ranking import Query
from recallery.ranking.corpus import MACHINE

_MOST_WORDS = 8
"""A longer memory says more than one piece of news can outdate."""
_MOST_WORDS_OF_NEWS = 20
# The least cosine between the two: with a word of change and a shared word; with one of these; with neither.
_RELATED, _CLOSE, _VERY_CLOSE = 0.33, 0.5, 0.65
_USER = family(term("user"))


def outdates(index: StreamIndex, query: Query, older: int, newer: int) -> bool:
    """Whether the document at `newer` should answer the query before the one at `older`."""
    corpus, english = index.corpus, query.english is True
    if corpus.lengths.data[older] > _MOST_WORDS or corpus.lengths.data[newer] > _MOST_WORDS_OF_NEWS:
        return False
    if query.days or not _follows(index, older, newer):
        return False
    before, after = set(corpus.terms_of(older).tolist()), set(corpus.terms_of(newer).tolist())
    added, traits = after - before, corpus.rows.data["traits"]
    changes = has_sign("change", added, english=english)
    denies = (traits[older] ^ traits[newer]) & Trait.NEGATION.value
    if not (changes or denies or has_sign("hint", added, english=english)) or traits[newer] & Trait.ASKS.value:
        return False
    asked = {word.term for word in query.words}
    if has_sign("doubt", added - asked, english=english) or has_sign("past", asked, english=english):
        return False

    old, new = ({family(each) for each in terms if not each & STOP} - {_USER} for terms in (before, after))
    if lacking := things_asked(query.words, old - new, english=english):
        # "What is the codename?" is still answered by "It is no longer called Falcon", which names the old answer.
        if len(lacking) > 1 or not (old & new) - set(map(family, asked)):
            return False
        needed = _VERY_CLOSE
    else:
        needed = (_VERY_CLOSE, _CLOSE, _RELATED)[changes + bool(old & new)]
    first, second = corpus.vectors((older, newer))
    return bool(first @ second >= needed)


def _follows(index: StreamIndex, older: int, newer: int) -> bool:
    """Whether one was said after the other, by the same person, and can be trusted."""
    table, rows = index.documents, index.corpus.rows.data
    times, seqs, users = table["valid_from"], table["seq"], table["user_id"]
    return bool(
        (times[newer], seqs[newer]) > (times[older], seqs[older])
        and users[newer] == users[older]
        and rows["speaker"][newer] == rows["speaker"][older]
        and rows["source"][newer] != MACHINE
        and not (table["injection_suspected"][newer] or table["superseded"][newer])
    )
