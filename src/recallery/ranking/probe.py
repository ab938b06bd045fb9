"""A query as one stream sees it: whom it names, and how much each of its words says there."""

import numpy as np
from numpy.typing import NDArray

from recallery.language.concepts import answering_terms
from recallery.language.terms import FORM_BITS, Word
from recallery.ranking.arrays import Floats, Indices, Terms, unit
from recallery.ranking.corpus import Corpus
from recallery.ranking.pool import Pool
from recallery.ranking.query import Query
from recallery.ranking.space import Space

# What another form of a word counts for, by whether the query is English, where the stemmer has joined most forms.
_KIN = {True: 0.0, None: 0.6, False: 0.9}
_IDF_POWER = 0.7
_ABSENT_WORD = 0.75


class Probe:
    """`whole` is the pool of a small stream. Without it, words are counted in the corpus's own postings."""

    def __init__(self, corpus: Corpus, query: Query, space: Space | None, whole: Pool | None) -> None:
        self.query = query
        self.speakers: list[int] = []
        """The speakers who go by the first name in the query."""
        self.name = 0
        words = self._without_speaker(corpus, query.topic)
        self.terms: Terms = np.array([word.term for word in words], np.uint32)
        self.kin = 0.0 if query.only_stop_words else _KIN[query.english]
        self.lows = self.highs = self.terms
        if self.kin:
            self.highs = self.terms | FORM_BITS
            self.lows = self.highs - FORM_BITS

        known = answering_terms()
        self.answers = {i: known[word.term] for i, word in enumerate(words) if word.term in known}
        """By the index of a query word, the terms that would answer it."""

        self.holders: list[Indices] = []
        if whole:
            firsts, lasts = whole.postings.between(self.lows, self.highs)
            counts = whole.postings.offsets[lasts] - whole.postings.offsets[firsts]
        else:
            self.holders = corpus.holders(self.lows, self.highs)
            counts = np.array([len(holders) for holders in self.holders])
        self.idf: Floats = np.log((corpus.count + 1) / (np.minimum(counts, corpus.count) + 0.5), dtype=np.float32)
        self.weights: Floats = self.idf**_IDF_POWER
        """Each word's share of the query."""
        self.weights[counts == 0] *= _ABSENT_WORD

        self.word_rows: NDArray[np.int8] | None = None
        self.gist: Floats | None = None
        """The query's meaning, from its words alone."""
        if space and space.lexicon and words:
            self.word_rows, strengths = space.lexicon.read(words)
            self.weights *= strengths
            self.gist = unit(self.weights @ self.word_rows.astype(np.float32))
        self.weights /= self.weights.sum() or 1

    @property
    def impersonal(self) -> bool:
        """The query is a sentence with no one of the stream in it: not its asker, a speaker or the assistant."""
        query = self.query
        return not (self.speakers or query.first_person or query.terse or "assistant" in query.cues)

    def _without_speaker(self, corpus: Corpus, words: list[Word]) -> list[Word]:
        """A speaker's name says whose messages to read, and is seldom in them."""
        rest = []
        for word in words:
            named = corpus.speakers_named(word.term)
            if named and not self.speakers:
                self.speakers, self.name = named, word.term
            elif narrowed := [speaker for speaker in named if speaker in self.speakers]:
                self.speakers = narrowed
            elif not named or corpus.is_group:
                rest.append(word)
        return rest or words
