"""An embedding model behind an OpenAI-compatible `/embeddings` endpoint."""

import json
import re
import time
import weakref
from collections.abc import Iterator, Sequence
from itertools import batched, chain, islice

import httpx2
import numpy as np
from numpy.typing import NDArray

from recallery.errors import Unavailable
from recallery.models.embedder import quantise
from recallery.models.endpoint import advice, public_url, read_reply
from recallery.settings import EmbeddingSettings

# Bytes track tokens across scripts better than characters do; this many fit the usual limit of 512 tokens.
_PIECE_BYTES = 1000
_SHORTEST_SPLIT = 20
_BATCH = 32
_UP_TO_A_BREAK = (re.compile(r".*(?:[.!?]\s|[。！？\n])", re.DOTALL), re.compile(r".*\s", re.DOTALL))
# How servers refuse too many inputs or too long a one. llama.cpp uses 500 for it.
_MAYBE_TOO_LARGE = (400, 413, 422, 500)

type Vectors = NDArray[np.float64]


def remote_name(settings: EmbeddingSettings) -> str:
    """The vector space's name. It holds the address, as two servers may mean different models by one name."""
    return f"{settings.model}@{public_url(settings.base_url or '')}"


class RemoteEmbedder:
    """Asks the endpoint once on creation, to learn the size of its vectors."""

    def __init__(self, settings: EmbeddingSettings, *, timeout_secs: float = 20) -> None:
        self.name = remote_name(settings)
        self._model = settings.model
        self._timeout = timeout_secs
        self._silent_until = 0.0
        base = httpx2.URL(settings.base_url or "")
        self._url = base.copy_with(path=f"{base.path.rstrip('/')}/embeddings")
        headers = {b"Authorization": f"Bearer {settings.api_key}".encode()} if settings.api_key else {}
        self._client = httpx2.Client(headers=headers, timeout=timeout_secs)
        weakref.finalize(self, self._client.close)
        self.dimensions = 0
        self.dimensions = self._vectors(["hello"]).shape[1]

    def embed(self, texts: Sequence[str]) -> list[bytes]:
        """One blob per text: its vector, then one per piece if it is long."""
        pieces = [list(_pieces(text)) for text in texts]
        batches = batched(chain.from_iterable(pieces), _BATCH, strict=False)
        rows = chain.from_iterable(map(self._vectors, batches))
        return [_blob(np.array(list(islice(rows, len(of_text)))), of_text) for of_text in pieces]

    def _vectors(self, pieces: Sequence[str]) -> Vectors:
        """Unit vectors. What the server refuses is asked for in halves, so one odd text cannot block the others."""
        status, body = self._post(pieces)
        if status == 200:
            return self._parse(body, len(pieces))
        if status in _MAYBE_TOO_LARGE and (half := len(pieces) // 2):
            return np.vstack([self._vectors(pieces[:half]), self._vectors(pieces[half:])])
        if status in _MAYBE_TOO_LARGE and (half := len(pieces[0].encode()) // 2) >= _SHORTEST_SPLIT:
            return _unit(self._vectors(list(_pieces(pieces[0], half))).sum(axis=0, keepdims=True))
        raise self._failure(f"answered {advice(status, 'embedding')}")

    def _post(self, pieces: Sequence[str]) -> tuple[int, bytes]:
        too_slow = f"did not answer within {self._timeout:g} seconds"
        if time.monotonic() < self._silent_until:
            raise self._failure(too_slow)
        deadline = time.monotonic() + self._timeout
        request = {"model": self._model, "input": pieces, "encoding_format": "float"}
        try:
            with self._client.stream("POST", self._url, json=request) as reply:
                return reply.status_code, read_reply(reply.iter_bytes(), deadline)
        except httpx2.TimeoutException:
            # Else every search in turn would sit out the whole timeout before it falls back to keywords.
            self._silent_until = time.monotonic() + self._timeout
            raise self._failure(too_slow) from None
        except httpx2.HTTPError as error:
            raise self._failure(f"cannot be reached ({type(error).__name__}); check embedding.base_url") from None

    def _parse(self, body: bytes, count: int) -> Vectors:
        try:
            items = sorted(json.loads(body)["data"], key=lambda item: item.get("index", 0))
            vectors = np.array([item["embedding"] for item in items], np.float64)
        except ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError:
            vectors = np.empty(0)
        if vectors.ndim != 2 or len(vectors) != count or not vectors.size or not np.isfinite(vectors).all():
            raise self._failure("did not answer with one vector per text; check that it is an embedding model")
        if self.dimensions not in (0, vectors.shape[1]):
            raise self._failure(
                f"now makes vectors of {vectors.shape[1]} numbers, not {self.dimensions}; "
                "restore the old model, or name the new one in embedding.model"
            )
        return _unit(vectors)

    def _failure(self, problem: str) -> Unavailable:
        return Unavailable(f"the embedding model {self.name} {problem}")


def _pieces(text: str, size: int = _PIECE_BYTES) -> Iterator[str]:
    """Consecutive parts of a text, cut after a sentence where possible, else after a word."""
    text = text.strip() or "."  # Servers refuse blank input.
    start = 0
    while start < len(text):
        piece = text[start : start + size].encode(errors="replace")[:size].decode(errors="ignore")
        if start + len(piece) < len(text):
            breaks = (pattern.match(piece, len(piece) // 2) for pattern in _UP_TO_A_BREAK)
            piece = piece[: next((found.end() for found in breaks if found), None)]
        start += len(piece)
        if not piece.isspace():
            yield piece


def _unit(vectors: Vectors) -> Vectors:
    units: Vectors = vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12)
    return units


def _blob(vectors: Vectors, pieces: list[str]) -> bytes:
    if len(pieces) > 1:
        vectors = np.vstack([np.average(vectors, axis=0, weights=list(map(len, pieces))), vectors])
    return quantise(vectors).tobytes()
