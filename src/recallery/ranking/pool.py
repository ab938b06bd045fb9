"""The documents that get scored, laid out so that every signal is a few array operations."""

import numpy as np

from recallery.language.terms import STOP, Trait
from recallery.ranking.arrays import Floats, Indices, run_starts
from recallery.ranking.corpus import FACT, MACHINE, Corpus
from recallery.ranking.lexicon import Lexicon
from recallery.ranking.postings import Postings
from recallery.ranking.transcripts import NONE

REACH = 8
"""How many messages each way make a message's passage."""
STEPS = np.array([-2, -1, 1, 2])[:, None]
"""The close neighbours."""

_TRAITS = {
    "is a question": Trait.QUESTION,
    "ends asking": Trait.ENDS_ASKING,
    "first person": Trait.FIRST_PERSON,
    "second person": Trait.SECOND_PERSON,
    "has a number": Trait.NUMBER,
    "has a name": Trait.NAME,
    "has a time": Trait.TIME,
}
_TRAIT_BITS = np.array(list(_TRAITS.values()), np.uint16)[:, None]


class Pool:
    """A whole small stream, or a large one's shortlist, with each conversation together and in order."""

    def __init__(self, corpus: Corpus, positions: Indices, lexicon: Lexicon | None, *, stop_words: bool) -> None:
        self.positions = positions = corpus.transcripts.in_order(positions)
        self.size = size = len(positions)
        rows = corpus.rows.data[positions]
        self.speakers = rows["speaker"].copy()
        self.said_days, self.event_days = corpus.said_days.data[positions], corpus.event_days.data[positions]

        terms, owners = corpus.terms_in(positions)
        kept = slice(None) if stop_words else (terms & STOP == 0).nonzero()[0]
        self.postings = Postings(terms[kept], owners[kept])
        self.known_words, self.word_rows = lexicon.find(self.postings.terms) if lexicon else (positions[:0],) * 2
        lengths = corpus.lengths.data[positions]
        self.relative_lengths = lengths / np.float32(max(corpus.total_length, 1) / corpus.count)

        self.selection = corpus.embedded.select(positions)
        self.embedded = corpus.embedded.has(positions)
        self.all_embedded = bool(self.embedded.all())

        conversations = corpus.transcripts.conversations.data[positions]
        lone = conversations == NONE
        self.conversation_starts = run_starts(np.where(lone, -1 - positions, conversations))
        self.conversation_sizes = np.diff(self.conversation_starts, append=size)
        before = corpus.transcripts.links(corpus.alive.data)[0][positions]
        self.runs = np.full(size + 2 * REACH, -1, np.int32)
        """Padded by REACH. Two documents share a run if no message between them is missing from the pool."""
        self.runs[REACH] = 0
        self.runs[REACH + 1 : -REACH] = (before[1:] != positions[:-1]).cumsum()
        own = np.arange(size)
        self.neighbours = np.where(self.runs[own + (STEPS + REACH)] == self.runs[REACH:-REACH], own + STEPS, size)
        """The index of each of STEPS from each document, or `size` if there is none."""
        self.has_neighbours = not lone.all()

        traits = (rows["traits"] & _TRAIT_BITS != 0).astype(np.float32)
        padded = np.append(traits, np.zeros((len(traits), 1), np.float32), axis=1)
        df = np.diff(self.postings.offsets)
        self.priors: dict[str, Floats] = {
            **dict(zip(_TRAITS, traits, strict=True)),
            "stored fact": (rows["source"] == FACT).astype(np.float32),
            "from assistant": (rows["source"] == MACHINE).astype(np.float32),
            "opens conversation": ((before == NONE) & ~lone).astype(np.float32),
            "length": np.log1p(lengths) / 3,
            "after question": padded[0][self.neighbours[1]],
            "after asking": padded[1][self.neighbours[1]],
            "before question": padded[0][self.neighbours[2]],
            "states facts": (rows["facts"] > 0).astype(np.float32),
            "dated event": (self.said_days != self.event_days).astype(np.float32),
            "rare": np.log1p(np.bincount(self.postings.documents, (1 / df).repeat(df), size)),
            "novel": np.log1p(np.bincount(self.postings.documents[self.postings.offsets[:-1]], minlength=size)) / 3,
            "turn": np.log1p(own - self.conversation_starts.repeat(self.conversation_sizes)) / 3,
        }

    @property
    def nbytes(self) -> int:
        parts = (*vars(self).values(), *self.selection, *self.priors.values())
        return sum(getattr(part, "nbytes", 0) for part in parts)
