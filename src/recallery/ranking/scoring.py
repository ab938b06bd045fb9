"""Ranks a corpus for a query."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from recallery.errors import Unavailable
from recallery.ranking import shortlist, signals
from recallery.ranking.arrays import Floats, Indices, Mask, best_first
from recallery.ranking.corpus import Corpus
from recallery.ranking.probe import Probe
from recallery.ranking.query import Query
from recallery.ranking.space import embed_whole, space_of

_WEIGHTS = {
    "own words": 0.4, "passage": 2.1, "soft near": 3.5, "meaning": 1.9, "gist z": 1.0, "gist conversation": 2.0,
    "speaker": 1.9, "in period": 1.2, "near period": 2.6, "after period": 1.5, "when": 1.3, "how many": 0.9,
    "who": 0.5, "assistant unasked": -4.0, "first person": 0.5, "is a question": -0.4, "phrase": 8.0,
    "soft words": 1.0, "meaning best": 3.0,
}  # fmt: skip


@dataclass(frozen=True, slots=True)
class Ranked:
    """Parallel arrays, best first."""

    positions: Indices
    scores: NDArray[np.float64]
    bm25: Floats
    cosine: Floats
    signals: Callable[[int], dict[str, float]]
    """What each signal added to the ranking score of the i-th result."""
    keyword_only: bool = False
    """No vectors took part: there are none yet, or the embedder is down."""


def rank(corpus: Corpus, query: Query, mask: Mask, limit: int) -> Ranked:
    """The best documents among those that the mask lets through."""
    none = np.zeros(0, np.float32)
    empty = Ranked(np.zeros(0, np.intp), np.zeros(0), none, none, lambda _: {})
    mask = mask & corpus.alive.data
    if not mask.any():
        return empty
    space = sentence = None
    if corpus.embedder and corpus.embedded.count:
        try:
            space = space_of(corpus.embedder)
            (sentence,) = embed_whole(corpus.embedder, [query.text])
        except Unavailable:
            space = None
    lexicon = space.lexicon if space else None
    terms = [word.term for word in query.topic]
    pool = shortlist.whole_stream(corpus, lexicon, terms) if shortlist.is_small(corpus) else None
    probe = Probe(corpus, query, lexicon, pool)
    pool = pool or shortlist.shortlist(corpus, probe, sentence, mask, limit)
    if pool is None:
        return empty
    found = signals.gather(corpus, pool, probe, sentence, space.floor if space else 0.0, mask)
    parts = {name: weight * found[name] for name, weight in _WEIGHTS.items() if name in found}
    totals = sum(parts.values()).astype(np.float64)
    eligible = (mask[pool.positions] & ((found["bm25"] > 0) | pool.embedded & (space is not None))).nonzero()[0]
    if not len(eligible):
        return empty
    best = eligible[best_first(totals[eligible], limit)]
    cosine = found.get("meaning best", 0 * totals)[best]
    odds = 9 * cosine[0] + (2 if space else 7) * found["soft words"][best[0]] - 3.5
    scores = 1 / (1 + np.exp(-(odds + 0.6 * (totals[best] - totals[best[0]]))))
    return Ranked(
        pool.positions[best],
        scores,
        found["bm25"][best],
        cosine,
        lambda i: {name: float(part[best[i]]) for name, part in parts.items() if part[best[i]]},
        space is None,
    )
