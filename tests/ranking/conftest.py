from datetime import UTC, datetime

import numpy as np
import pytest

from recallery.language.terms import analyse
from recallery.models.files import ENGLISH, MULTILINGUAL, locate
from recallery.models.onnx_embedder import OnnxEmbedder
from recallery.ranking import Corpus, Document, Query, embedding_text, rank, shortlist

NOW = int(datetime(2026, 6, 9, tzinfo=UTC).timestamp())


class Stream:
    """A corpus with its texts."""

    def __init__(self, embedder, facts=()):
        self.corpus, self.texts = Corpus(embedder), []
        self.store(*facts)

    def store(self, *texts, embed=True):
        return self.add([(0, text, None, None, None, NOW) for text in texts], embed)

    def chat(self, name, *lines, days_ago=0):
        """Each line is (speaker, text). The speakers "user" and "assistant" are roles with no name."""
        voices = [(None, who) if who in ("user", "assistant") else (who, "user") for who, _ in lines]
        said_at = NOW - days_ago * 86_400
        return self.add([(i, text, *voices[i], name, said_at) for i, (_, text) in enumerate(lines)])

    def add(self, rows, embed=True):
        positions = self.corpus.add([Document(order, analyse(text), *rest, None) for order, text, *rest in rows])
        self.texts += [row[1] for row in rows]
        if embed and self.corpus.embedder:
            blobs = self.corpus.embedder.embed([embedding_text(row[1], row[2]) for row in rows])
            self.corpus.set_vectors(positions, blobs)
        return positions

    def rank(self, query, limit=10, mask=None):
        mask = np.ones(len(self.corpus), bool) if mask is None else mask
        return rank(self.corpus, Query.parse(query, NOW), mask, limit)

    def find(self, query, limit=10, mask=None):
        return [self.texts[position] for position in self.rank(query, limit, mask).positions]


@pytest.fixture(scope="session")
def english():
    return OnnxEmbedder(locate(ENGLISH))


@pytest.fixture(scope="session")
def multilingual():
    return OnnxEmbedder(locate(MULTILINGUAL))


@pytest.fixture
def new_stream():
    return Stream


@pytest.fixture(params=["whole stream", "shortlist"])
def _either_path(request, monkeypatch):
    """Run a test as it would go in a small stream and in a large one."""
    if request.param == "shortlist":
        monkeypatch.setattr(shortlist, "SMALL_DOCUMENTS", 0)
