"""Small array tools that the index is made of."""

from typing import Any

import numkong
import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

type Floats = NDArray[np.float32]
type Indices = NDArray[np.intp]
type Mask = NDArray[np.bool_]
type Terms = NDArray[np.uint32]


class Growing:
    """An array that is cheap to append to. `data` is the part in use."""

    __slots__ = ("_buffer", "data")

    def __init__(self, dtype: DTypeLike, *width: int) -> None:
        self._buffer: NDArray[Any] = np.empty((0, *width), dtype)
        self.data = self._buffer

    @property
    def nbytes(self) -> int:
        return self._buffer.nbytes

    def extend(self, values: NDArray[Any]) -> None:
        used = len(self.data)
        size = used + len(values)
        if size > len(self._buffer):
            self._buffer = np.empty((size + size // 16, *self.data.shape[1:]), self.data.dtype)
            self._buffer[:used] = self.data
        self._buffer[used:size] = values
        self.data = self._buffer[:size]


def spans(starts: NDArray[np.integer], counts: NDArray[np.integer]) -> Indices:
    """The indices of several ranges, end to end."""
    shifts = (starts - counts.cumsum() + counts).repeat(counts)
    indices: Indices = shifts + np.arange(len(shifts))
    return indices


def run_starts(values: NDArray[Any]) -> Indices:
    """Where each run of equal values begins."""
    changes = np.empty(len(values), np.bool_)
    changes[:1] = True
    np.not_equal(values[1:], values[:-1], out=changes[1:])
    return changes.nonzero()[0]


def best_first(scores: NDArray[Any], limit: int) -> Indices:
    """The indices of the highest scores."""
    if limit >= len(scores):
        return (-scores).argsort(kind="stable")
    chosen = (-scores).argpartition(limit)[:limit]
    chosen.sort()
    return chosen[(-scores[chosen]).argsort(kind="stable")]


def dots(queries: NDArray[np.int8], rows: NDArray[np.int8]) -> Floats:
    """Every query's dot product with every row, as queries by rows."""
    if not len(rows) or not len(queries):
        return np.zeros((len(queries), len(rows)), np.float32)
    products = numkong.dots_packed(rows, numkong.dots_pack(queries, dtype="int8"))
    return np.asarray(products).T.astype(np.float32, order="C")


def inverse_norms(rows: NDArray[np.int8]) -> Floats:
    """What scales each row to length one. A row of zeros stays zero."""
    squares = np.einsum("ij,ij->i", rows, rows, dtype=np.int32)
    scales: Floats = np.maximum(squares, 1).astype(np.float32) ** -0.5
    return scales


def unit(vector: ArrayLike) -> Floats:
    """The vector at length one."""
    values = np.asarray(vector, np.float32)
    scaled: Floats = values / (float(values @ values) ** 0.5 or 1.0)
    return scaled
