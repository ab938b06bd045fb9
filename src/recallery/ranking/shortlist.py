"""Chooses the documents worth scoring. In a small stream that is all of them."""

import numpy as np

from recallery.language.terms import STOP
from recallery.ranking.arrays import Floats, Indices, Mask, best_first
from recallery.ranking.corpus import MACHINE, Corpus
from recallery.ranking.lexicon import Lexicon
from recallery.ranking.pool import Pool
from recallery.ranking.probe import Probe
from recallery.ranking.transcripts import NONE

WHOLE_STREAM = 1500
"""Up to this many documents, scoring all of them is quicker than choosing."""
_BY_WORDS = 40
_BY_MEANING = 24
_AROUND = 2


def is_small(corpus: Corpus) -> bool:
    return corpus.count <= WHOLE_STREAM


def whole_stream(corpus: Corpus, lexicon: Lexicon | None, topic_terms: list[int]) -> Pool:
    if topic_terms and topic_terms[0] & STOP:
        return Pool(corpus, corpus.alive.data.nonzero()[0], lexicon, stop_words=True)
    if corpus.whole_pool is None:
        corpus.whole_pool = Pool(corpus, corpus.alive.data.nonzero()[0], lexicon, stop_words=False)
    return corpus.whole_pool


def shortlist(corpus: Corpus, probe: Probe, vector: Floats | None, mask: Mask, limit: int) -> Pool | None:
    """The best documents by words and by meaning, with the messages around them."""
    seeds = [_by_words(corpus, probe, mask, max(limit, _BY_WORDS))]
    if vector is not None:
        seeds.append(corpus.embedded.closest(vector, mask, max(limit, _BY_MEANING), pieces=True)[0])
    chosen = [np.concatenate(seeds)]
    if not len(chosen[0]):
        return None
    for links in corpus.transcripts.links(corpus.alive.data):
        step = chosen[0]
        for _ in range(_AROUND):
            step = links[step]
            chosen.append(step := step[step != NONE])
    stop_words = bool(len(probe.terms) and probe.terms[0] & STOP)
    return Pool(corpus, np.unique(np.concatenate(chosen)), probe.lexicon, stop_words=stop_words)


def _by_words(corpus: Corpus, probe: Probe, mask: Mask, limit: int) -> Indices:
    """A rough score from the postings alone, raised for the speaker and the days that the query names."""
    totals = np.zeros(len(corpus), np.float32)
    for holders, weight in zip(probe.holders, probe.weights, strict=True):
        totals[holders] += weight
    if days := probe.query.days:
        said, told = corpus.said_days.data, corpus.event_days.data
        totals += ((said >= days[0]) & (said <= days[1]) | (told >= days[0]) & (told <= days[1])) * np.float32(0.3)
    matched = ((totals > 0) & mask).nonzero()[0]
    scores = totals[matched]
    if len(matched) > 16 * limit:
        # Cut by weight alone first, as the rest costs a look at each document.
        good = scores >= 0.8 * np.partition(scores, -8 * limit)[-8 * limit]
        matched, scores = matched[good], scores[good]
    scores /= 1 + 0.15 * corpus.lengths.data[matched] * (corpus.count / max(corpus.total_length, 1))
    rows = corpus.rows.data
    if probe.speakers:
        scores[np.isin(rows["speaker"][matched], probe.speakers)] *= 2
    if "assistant" not in probe.query.cues:
        scores[rows["source"][matched] == MACHINE] *= 0.7
    return matched[best_first(scores, limit)]
