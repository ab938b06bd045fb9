"""The evidence for each document of a pool: one row a signal, one column a document."""

import math
from dataclasses import dataclass

import numpy as np

from recallery.language.terms import Trait
from recallery.ranking.arrays import Floats, Indices
from recallery.ranking.corpus import NO_SPEAKER, Corpus
from recallery.ranking.matches import Matches, match
from recallery.ranking.pool import BEFORE, KIND_BITS, PRIORS, TWO_BEFORE, Pool
from recallery.ranking.probe import Probe

_WORDS = (
    "own words",
    "share of words",
    "words in passage",
    "similar words",
    "similar words nearby",
    "answering words",
    "brings it up",
    "said of oneself",
    "answers the question",
    "short query",
    "short query in passage",
    "best match in stream",
)
_SENSE = ("{}", "{} stands out", "{} nearby", "{} of turn before", "{} of conversation")
_GIST = tuple(name.format("topic") for name in _SENSE)
_MEANING = tuple(name.format("meaning") for name in _SENSE)
_DATES = ("said near date", "said from date on", "event near date", "tells when")
_SHAPES = {
    "time": ("has a time", Trait.TIME),
    "amount": ("has a number", Trait.NUMBER),
    "name": ("has a name", Trait.NAME),
}
_VOICES = ("named speaker", "other speaker", "from assistant", "assistant asked about")

NAMES = (
    *PRIORS,
    *_WORDS,
    *_GIST,
    *_MEANING,
    *_DATES,
    *(name for name, _ in _SHAPES.values()),
    *_VOICES,
    "best conversation",
)
ROW = {name: row for row, name in enumerate(NAMES)}

# A first, rough score. It only has to tell which conversation the answer is in.
_ROUGH = {
    "words in passage": 2, "similar words nearby": 3, "similar words": 2, "topic stands out": 3,
    "meaning stands out": 2, "named speaker": 2, "said near date": 3, "new words": 1.5, "from assistant": -3,
}  # fmt: skip
_ROUGH_WEIGHTS = np.array([_ROUGH.get(name, 0) / 4 for name in NAMES], np.float32)
_UNEMBEDDED_COSINE = 0.6
"""A document that has no vector yet is taken to be this close, times the share of the query that its words match."""


@dataclass(frozen=True, slots=True)
class Evidence:
    pool: Pool
    probe: Probe
    matches: Matches
    table: Floats
    """A row for each of NAMES. A signal that does not apply is zero."""
    cosines: Floats
    sentence: Floats | None
    """The model's vector for the whole query, if it was run."""


def gather(corpus: Corpus, pool: Pool, probe: Probe, sentence: Floats | None) -> Evidence:
    table = np.zeros((len(NAMES), pool.size), np.float32)
    table[: len(PRIORS)] = pool.priors
    matches = match(corpus, pool, probe)
    _words(table, pool, probe, matches)
    cosines = np.zeros(pool.size, np.float32)
    for names, vector in ((_GIST, probe.gist), (_MEANING, sentence)):
        if vector is not None:
            cosines = corpus.embedded.cosines(vector, pool.selection)
            _sense(table[ROW[names[0]] : ROW[names[-1]] + 1], pool, cosines, matches)
    if probe.query.days:
        _dates(table, pool, *probe.query.days)
    for cue in probe.query.cues & _SHAPES.keys():
        name, trait = _SHAPES[cue]
        table[ROW[name]] = pool.traits & trait.value > 0
    table[ROW["assistant asked about" if "assistant" in probe.query.cues else "from assistant"]] = pool.from_machine
    if probe.speakers:
        _speakers(table, corpus, pool, probe)
    best = np.maximum.reduceat(_ROUGH_WEIGHTS @ table, pool.conversation_starts)
    table[ROW["best conversation"]] = (best - best.max()).repeat(pool.conversation_sizes)
    return Evidence(pool, probe, matches, table, cosines, sentence)


def _words(table: Floats, pool: Pool, probe: Probe, matches: Matches) -> None:
    shortness = 1 / max(len(probe.terms), 1)
    passage = matches.passage / (matches.passage.max() or 1)
    table[ROW["own words"]] = matches.own / (matches.own.max() or 1)
    table[ROW["share of words"]] = matches.exact
    table[ROW["words in passage"]] = passage
    table[ROW["similar words"]] = matches.alike
    table[ROW["similar words nearby"]] = matches.alike_nearby
    table[ROW["answering words"]] = matches.answering
    table[ROW["brings it up"]] = matches.fresh
    table[ROW["said of oneself"]] = matches.about_self
    table[ROW["answers the question"]] = matches.asked.take(pool.neighbours[BEFORE])
    table[ROW["short query"]] = shortness
    table[ROW["short query in passage"]] = passage * shortness
    table[ROW["best match in stream"]] = matches.alike_nearby.max()


def _sense(rows: Floats, pool: Pool, cosines: Floats, matches: Matches) -> None:
    """Fill the rows of _SENSE from the cosines with one vector."""
    padded = np.zeros(pool.size + 1, np.float32)
    own = padded[:-1]
    own[:] = (cosines - pool.space.floor) / (1 - pool.space.floor) if pool.space and pool.space.floor else cosines
    if len(pool.unembedded):
        own[pool.unembedded] = _UNEMBEDDED_COSINE * matches.alike[pool.unembedded]
    sums = np.add.reduceat(own, pool.conversation_starts)
    spread = own - sums.sum() / pool.size
    around = padded.take(pool.neighbours)
    rows[0] = own
    rows[1] = spread * (0.25 / (math.sqrt(spread @ spread / pool.size) + 0.02))
    rows[2] = np.maximum(around.max(axis=0), own)
    rows[3] = around[TWO_BEFORE]
    rows[4] = (sums / pool.conversation_sizes).repeat(pool.conversation_sizes)


def _dates(table: Floats, pool: Pool, first: int, last: int) -> None:
    """People tell of a thing within days after it, so nearness counts, and more so after than before."""

    def days_off(days: Indices) -> Floats:
        return np.minimum(np.maximum(np.maximum(first - days, days - last), 0), 200).astype(np.float32)

    near = np.exp(days_off(pool.said_days) / -7)
    table[ROW["said near date"]] = near
    table[ROW["said from date on"]] = near * (pool.said_days >= first)
    table[ROW["event near date"]] = np.exp(days_off(pool.event_days) / -4)
    table[ROW["tells when"]] = pool.traits & Trait.TIME.value > 0


def _speakers(table: Floats, corpus: Corpus, pool: Pool, probe: Probe) -> None:
    named = pool.speakers == probe.speakers[0] if len(probe.speakers) == 1 else np.isin(pool.speakers, probe.speakers)
    other = ~named & (pool.speakers != NO_SPEAKER)
    postings = pool.postings
    word = postings.terms.searchsorted(np.uint32(probe.name))
    if word < len(postings.terms) and postings.terms[word] == probe.name:
        mentions = postings.places[postings.offsets[word] : postings.offsets[word + 1]] >> KIND_BITS
        # A fact that names someone is as good as their word. Between two people, a name is only a form of address.
        named[mentions] = ~other[mentions]
        if corpus.is_group:
            other[mentions] = False
    table[ROW["named speaker"]] = named
    table[ROW["other speaker"]] = other
