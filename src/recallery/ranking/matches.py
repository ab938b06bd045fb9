"""Where a query's words are in a pool: as they stand, in another form, or as a word of like meaning."""

from typing import NamedTuple

import numpy as np

from recallery.language.terms import ABOUT_SELF, QUESTION
from recallery.ranking.arrays import Floats, Indices, Terms, dots, spans
from recallery.ranking.corpus import Corpus
from recallery.ranking.lexicon import LENGTH
from recallery.ranking.pool import BEFORE, KIND_BITS, REACH, TWO_BEFORE, Pool
from recallery.ranking.probe import Probe

_K1, _B = 1.2, 0.5
_LIKE_FROM = 0.25
"""Two words are alike from this cosine up."""
_ANSWER_CREDIT = np.array([0.5], np.float32)
"""What "cat" counts for when the query says "pet"."""
_ANSWERING = QUESTION + 1
"""An answering word is filed as if in one more kind of sentence. It sets all of a place's KIND_BITS."""
_OFFSETS = np.arange(-REACH, REACH + 1)
_FADING = 0.7 ** abs(_OFFSETS)
_NEIGHBOUR_CREDIT = np.array([0.6, 0.8, 0.7, 0.6], np.float32)[:, None]


class Matches(NamedTuple):
    """Each is the share of the query that a document accounts for, from 0 to 1, except `bm25`."""

    bm25: Floats
    own: Floats
    """By its own words, as BM25 counts them."""
    passage: Floats
    """The same with the words of the messages around it, fading with distance."""
    exact: Floats
    """By holding the words at all."""
    alike: Floats
    """By holding them or words like them."""
    alike_nearby: Floats
    """The same, where a close neighbour may supply a word."""
    about_self: Floats
    """As `alike`, within sentences in the first person."""
    asked: Floats
    """As `alike`, within questions. It has one more entry, a zero, for a neighbour that is not there."""
    answering: Floats
    """By holding words that answer them."""
    fresh: Floats
    """What `alike` has that the two messages before lack: a subject is told of where it comes up, and then echoed."""


def match(corpus: Corpus, pool: Pool, probe: Probe) -> Matches:
    postings, weights = pool.postings, probe.weights
    pairs = [_same_words(pool, probe)]
    if probe.word_rows is not None:
        pairs.append(_like_words(pool, probe))
    same, not_answering = len(pairs[0][0]), sum(len(askers) for askers, _, _ in pairs)
    pairs += (_answering_words(pool, asker, terms) for asker, terms in probe.answers.items())
    askers, words, credits = map(np.concatenate, zip(*pairs, strict=True))
    entries, sizes = postings.entries(words)
    askers, credits, places = askers.repeat(sizes), credits.repeat(sizes), postings.places[entries].astype(np.intp)
    documents = places >> KIND_BITS
    if probe.answers:
        places[sizes[:not_answering].sum() :] |= _ANSWERING

    # The best credit of each query word in each document, by kind of sentence.
    count, width = len(weights), pool.size + 1
    cells = askers * width + documents
    by_kind = np.zeros((_ANSWERING + 1, count, width), np.float32)
    np.maximum.at(by_kind.ravel(), (places & (1 << KIND_BITS) - 1) * (count * width) + cells, credits)
    alike = by_kind.max(axis=0)
    around = alike.take(pool.neighbours, axis=1)
    earlier = np.maximum(around[:, TWO_BEFORE], around[:, BEFORE])
    fresh = np.maximum(alike[:, :-1], earlier) - earlier
    around *= _NEIGHBOUR_CREDIT
    nearby = around.max(axis=1)

    same = int(sizes[:same].sum())
    counts = postings.counts[entries[:same]] * credits[:same]
    own, passage, exact = _counted(corpus, pool, cells[:same], documents[:same], counts, count)
    return Matches(
        bm25=(probe.idf * (_K1 + 1)) @ own,
        own=weights @ own,
        passage=weights @ passage,
        exact=weights @ exact,
        alike=(weights @ alike)[:-1],
        alike_nearby=weights @ np.maximum(nearby, alike[:, :-1], out=nearby),
        about_self=(weights @ by_kind[ABOUT_SELF])[:-1],
        asked=weights @ by_kind[QUESTION],
        answering=(weights @ by_kind[_ANSWERING])[:-1],
        fresh=weights @ fresh,
    )


def _same_words(pool: Pool, probe: Probe) -> tuple[Indices, Indices, Floats]:
    """Pairs of a query word and a pool word, and what each pair counts for."""
    firsts, lasts = pool.postings.between(probe.lows, probe.highs)
    if not probe.kin:
        askers = (lasts > firsts).nonzero()[0]
        return askers, firsts[askers], np.ones(len(askers), np.float32)
    askers, words = np.arange(len(firsts)).repeat(lasts - firsts), spans(firsts, lasts - firsts)
    return askers, words, np.where(pool.postings.terms[words] == probe.terms[askers], 1, probe.kin).astype(np.float32)


def _like_words(pool: Pool, probe: Probe) -> tuple[Indices, Indices, Floats]:
    assert pool.space and pool.space.lexicon and probe.word_rows is not None
    products = dots(pool.space.lexicon.rows.take(pool.word_rows, axis=0), probe.word_rows).ravel()
    least = int(_LIKE_FROM * LENGTH**2)
    pairs = (products > least).nonzero()[0]
    words, askers = np.divmod(pairs, len(probe.terms))
    credits = (products[pairs] - least).astype(np.float32) / (LENGTH**2 - least)
    return askers, pool.known_words[words], credits


def _answering_words(pool: Pool, asker: int, terms: Terms) -> tuple[Indices, Indices, Floats]:
    firsts, lasts = pool.postings.between(terms, terms)
    words = firsts[lasts > firsts]
    return np.array([asker]).repeat(len(words)), words, _ANSWER_CREDIT.repeat(len(words))


def _counted(
    corpus: Corpus, pool: Pool, cells: Indices, documents: Indices, counts: Floats, words: int
) -> tuple[Floats, Floats, Floats]:
    """Words by documents: BM25's saturated count in the document and in its passage, and whether it is there."""
    size = words * (pool.size + 1)
    counts = counts / (1 - _B + _B * corpus.count / max(corpus.total_length, 1) * pool.lengths[documents])
    centres = documents + REACH
    reached = pool.runs[centres[:, None] + _OFFSETS] == pool.runs[centres][:, None]
    totals = np.empty((2, size), np.float32)
    totals[0] = np.bincount(cells, counts, size)
    totals[1] = np.bincount((cells[:, None] + _OFFSETS)[reached], (counts[:, None] * _FADING)[reached], size)
    totals /= totals + _K1
    own, passage = totals.reshape(2, words, pool.size + 1)[:, :, :-1]
    return own, passage, np.ceil(own)
