"""What the rest of Recallery needs from an embedding model."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray


class Embedder(Protocol):
    """Turns texts into vectors. Safe to call from several threads."""

    name: str
    """Identifies the vector space. Vectors made under two names are never compared."""

    dimensions: int

    def embed(self, texts: Sequence[str]) -> list[bytes]:
        """One blob per text: int8 rows of `dimensions`. Row 0 stands for the whole text, later rows for its pieces."""
        ...


def quantise(vectors: NDArray[np.floating]) -> NDArray[np.int8]:
    """Scale each row to fill int8. Only a vector's direction is ever used, so the scale is not kept."""
    peaks = np.abs(vectors).max(axis=-1, keepdims=True)
    rows: NDArray[np.int8] = np.rint(vectors * (127 / (peaks + 1e-12))).astype(np.int8)
    return rows
