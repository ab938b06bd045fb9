"""What the rest of Recallery needs from an embedding model."""

from collections.abc import Sequence
from typing import Protocol


class Embedder(Protocol):
    """Turns texts into vectors. Safe to call from several threads."""

    name: str
    """Identifies the vector space. Vectors made under two names are never compared."""

    dimensions: int

    def embed(self, texts: Sequence[str]) -> list[bytes]:
        """One blob per text: int8 rows of `dimensions`. Row 0 stands for the whole text, later rows for its pieces."""
        ...
