"""The documents that get scored, laid out so that every signal is a few array operations."""

import numpy as np

from recallery.language.terms import STOP, Trait, sentence_kinds
from recallery.ranking.arrays import Floats, Indices, run_sizes, run_starts, unit
from recallery.ranking.corpus import FACT, MACHINE, Corpus
from recallery.ranking.postings import Postings
from recallery.ranking.space import Space
from recallery.ranking.transcripts import NONE

REACH = 6
"""How many messages each way make a message's passage."""
TWO_BEFORE, BEFORE, AFTER, TWO_AFTER = range(4)
_STEPS = np.array([-2, -1, 1, 2])[:, None]
_LONG = 150
"""Counts of words stop here: the weights were fitted on few texts that are longer."""
KIND_BITS = 2
"""A place in the postings is a document's index, then these bits for the kind of sentence."""

PRIORS = (
    "stored fact",
    "asks a question",
    "said to assistant",
    "opens conversation",
    "late in conversation",
    "length",
    "new words",
    "typical of stream",
    "continues topic",
)
"""The signals that do not depend on the query."""


class Pool:
    """A whole small stream, or a large one's shortlist, with each conversation together and in order."""

    def __init__(self, corpus: Corpus, positions: Indices, space: Space | None, *, stop_words: bool) -> None:
        self.space = space
        self.positions = positions = corpus.transcripts.in_order(positions)
        self.size = len(positions)
        rows = corpus.rows.data.take(positions)
        self.speakers, self.traits = rows["speaker"].copy(), rows["traits"].copy()
        self.is_fact, self.from_machine = rows["source"] == FACT, rows["source"] == MACHINE
        self.said_days, self.event_days = corpus.said_days.data[positions], corpus.event_days.data[positions]
        self.embedded = corpus.embedded.has(positions) & (space is not None)
        self.unembedded = (~self.embedded).nonzero()[0]
        self.selection = corpus.embedded.select(positions)
        self._index_words(corpus, stop_words)
        self._lay_out_conversations(corpus)
        self.priors = self._priors(corpus)

    @property
    def nbytes(self) -> int:
        return sum(getattr(part, "nbytes", 0) for part in (*vars(self).values(), *self.selection))

    def _index_words(self, corpus: Corpus, stop_words: bool) -> None:
        terms, owners = corpus.terms_in(self.positions)
        places = owners << KIND_BITS | sentence_kinds(terms)
        kept = slice(None) if stop_words else (terms & STOP == 0).nonzero()[0]
        self.postings = Postings(terms[kept], places[kept])
        if self.space and self.space.lexicon:
            self.known_words, self.word_rows = self.space.lexicon.find(self.postings.terms)
        self.lengths = corpus.lengths.data[self.positions]

    def _lay_out_conversations(self, corpus: Corpus) -> None:
        positions, size = self.positions, self.size
        conversations = corpus.transcripts.conversations.data[positions]
        self._lone = conversations == NONE
        self.conversation_starts = run_starts(np.where(self._lone, -1 - positions, conversations))
        self.conversation_sizes = run_sizes(self.conversation_starts, size)
        links = corpus.transcripts.links(corpus.alive.data)
        self._turns = links.turns[positions]
        self.runs = np.full(size + 2 * REACH, -1, np.int32)
        """Padded by REACH. Two documents share a run if no message between them is missing from the pool."""
        self.runs[REACH] = 0
        self.runs[REACH + 1 : -REACH] = (links.before[positions[1:]] != positions[:-1]).cumsum()
        nearby = np.arange(size) + _STEPS
        self.neighbours = np.where(self.runs[nearby + REACH] == self.runs[REACH:-REACH], nearby, size)
        """A row for each close neighbour, with its index, or `size` where there is none."""
        self.alone = self.neighbours.min(axis=0) == size

    def _priors(self, corpus: Corpus) -> Floats:
        priors = np.zeros((len(PRIORS), self.size), np.float32)
        row = dict(zip(PRIORS, priors, strict=True))
        row["stored fact"][:] = self.is_fact
        row["asks a question"][:] = self.traits & Trait.ASKS.value > 0
        row["said to assistant"][:-1] = self.from_machine[1:] & (self.neighbours[AFTER, :-1] < self.size)
        row["opens conversation"][:] = (self._turns == 0) & ~self._lone
        row["late in conversation"][:] = np.log1p(np.minimum(self._turns, 30)) / 3
        row["length"][:] = np.log1p(np.minimum(self.lengths, _LONG)) / 3
        first_uses = self.postings.places[self.postings.offsets[:-1]] >> KIND_BITS
        # Only a conversation echoes itself. A fact that repeats an older one's words is as likely its correction.
        row["new words"][:] = (
            np.log1p(np.minimum(np.bincount(first_uses, minlength=self.size), _LONG)) / 3 * ~self._lone
        )
        if self.space:
            self._add_vector_priors(corpus, row, self.space.floor)
        return priors

    def _add_vector_priors(self, corpus: Corpus, row: dict[str, Floats], floor: float) -> None:
        mean = corpus.embedded.mean
        square = float(mean @ mean)
        along = corpus.embedded.cosines(unit(mean), self.selection, pieces=False) * square**0.5
        along[self.unembedded] = square
        row["typical of stream"][:] = (along - square) * (3 / (1 - floor))
        # The cosine with the message before, once the stream's mean is taken from both.
        lengths = np.sqrt(np.maximum(1 + square - 2 * along, 0.01))
        shared = corpus.embedded.consecutive_cosines(self.positions) + square - along[1:] - along[:-1]
        follows = (self.neighbours[BEFORE, 1:] < self.size) & self.embedded[1:] & self.embedded[:-1]
        row["continues topic"][1:] = shared / (lengths[1:] * lengths[:-1]) * follows
