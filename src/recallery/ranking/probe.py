"""A query as one stream sees it: whom it names, and how much each of its words says there."""

import numpy as np

from recallery.language.terms import FORM_BITS, STOP, Word
from recallery.ranking.arrays import Floats, Indices, Terms, unit
from recallery.ranking.corpus import Corpus
from recallery.ranking.lexicon import Lexicon
from recallery.ranking.pool import Pool
from recallery.ranking.query import Query

# What another form of a word counts for. The English stemmer has joined English forms already.
KIN = {True: 0.0, None: 0.6, False: 0.9}
IDF_POWER = 1.0
PRIOR = 0.0


class Probe:
    def __init__(self, corpus: Corpus, query: Query, lexicon: Lexicon | None, whole: Pool | None) -> None:
        self.query, self.lexicon = query, lexicon
        named = {word: speakers for word in query.topic if (speakers := corpus.speakers_named(word.term))}
        self.speakers = next(iter(named.values()), [])
        self.all_speakers = [s for v in named.values() for s in v]
        self.name_terms = np.array([word.term for word in named], np.uint32)
        # A speaker's name says whose messages to read, and is seldom in them.
        self.words: list[Word] = [word for word in query.topic if word not in named] or query.topic
        self.terms: Terms = np.array([word.term for word in self.words], np.uint32)
        self.kin = 0.0 if not self.words or self.words[0].term & STOP else KIN[query.english]
        self.lows, self.highs = self.terms, self.terms
        if self.kin:
            self.lows, self.highs = self.terms & ~np.uint32(FORM_BITS), self.terms | FORM_BITS
        self.holders: list[Indices] = []
        if whole:
            firsts, lasts = whole.postings.between(self.lows, self.highs)
            counts = whole.postings.offsets[lasts] - whole.postings.offsets[firsts]
        else:
            self.holders = corpus.holders(self.lows, self.highs)
            counts = np.array([len(holders) for holders in self.holders])
        self.counts = counts
        self.idf: Floats = np.log((corpus.count + 1) / (np.minimum(counts, corpus.count) + 0.5), dtype=np.float32)
        self.weights = self.idf**IDF_POWER
        self.word_vectors: Floats | None = None
        if lexicon and self.words:
            self.word_vectors, self.pieces = lexicon.read(self.words)
            self.prior = np.array(
                [np.log(max(p[0] - 1900, 50) if len(p) == 1 else 30000) / 10 for p in self.pieces], np.float32
            )
            self.weights = self.weights * self.prior**PRIOR
        self.weights = self.weights / (self.weights.sum() or 1)

    @property
    def gist(self) -> Floats | None:
        """The query's meaning from its words alone."""
        return None if self.word_vectors is None else unit(self.weights @ self.word_vectors)
