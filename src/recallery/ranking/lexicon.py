"""A vector for each of a model's word pieces, so that most queries need no pass through the model."""

import contextlib
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from recallery.language.terms import ANALYSER_VERSION, STOP, Word, term
from recallery.models.embedder import quantise
from recallery.models.onnx_embedder import OnnxEmbedder
from recallery.ranking.arrays import Floats, Indices, Terms, inverse_norms

_PIECES_AT_ONCE = 2048


class Lexicon:
    """Made from the model alone, once for a machine, and shared by every stream."""

    def __init__(self, embedder: OnnxEmbedder) -> None:
        self._tokenizer = embedder.tokenizer
        self.rows, self._terms, self._pieces = _cached_tables(embedder)
        self.scales = inverse_norms(self.rows)

    def find(self, terms: Terms) -> tuple[Indices, Indices]:
        """Which of the terms are words that the model knows whole, and their rows."""
        places = self._terms[:-1].searchsorted(terms)
        known = (self._terms[places] == terms).nonzero()[0]
        return known, self._pieces[places[known]].astype(np.intp)

    def read(self, words: list[Word]) -> tuple[Floats, list[list[int]]]:
        """Each word's vector at length one, and its pieces."""
        pieces = [self._tokenizer.encode(word.text, add_special_tokens=False).ids or [0] for word in words]
        flat = np.array([piece for of_word in pieces for piece in of_word])
        vectors = self.rows.take(flat, axis=0) * self.scales[flat, None]
        if len(flat) > len(words):
            vectors = np.add.reduceat(vectors, np.cumsum([0, *map(len, pieces[:-1])]))
            vectors /= np.sqrt((vectors * vectors).sum(axis=1, keepdims=True)) + 1e-9
        return vectors, pieces


def _cached_tables(embedder: OnnxEmbedder) -> tuple[NDArray[np.int8], Terms, NDArray[np.int32]]:
    path = embedder.files.cache_dir / f"lexicon-{ANALYSER_VERSION}.npz"
    with contextlib.suppress(Exception), np.load(path) as saved:  # absent or damaged in any way: make it again
        return saved["rows"], saved["terms"], saved["pieces"]
    rows, terms, pieces = _tables(embedder)
    # A cache that cannot be written costs the next process some seconds, and nothing else.
    with contextlib.suppress(OSError), tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        np.savez(draft, rows=rows, terms=terms, pieces=pieces)
        draft.replace(path)
    return rows, terms, pieces


def _tables(embedder: OnnxEmbedder) -> tuple[NDArray[np.int8], Terms, NDArray[np.int32]]:
    vocabulary = embedder.tokenizer.get_vocab()
    size = max(vocabulary.values()) + 1
    centre = embedder.embed_pieces(range(0, size, 32)).mean(axis=0)
    rows = np.concatenate(
        [
            quantise(embedder.embed_pieces(range(start, min(start + _PIECES_AT_ONCE, size))) - centre)
            for start in range(0, size, _PIECES_AT_ONCE)
        ]
    )
    # A vocabulary lists common words first, so a stem gets the vector of its commonest form.
    whole = sorted((piece, term(word)) for word, piece in vocabulary.items() if word.isalpha() and word.isascii())
    pieces, terms = np.array([pair for pair in whole if not pair[1] & STOP]).T
    terms, firsts = np.unique(terms, return_index=True)
    return rows, terms.astype(np.uint32), pieces[firsts].astype(np.int32)
