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
            self._buffer = np.empty((size + size // 8, *self.data.shape[1:]), self.data.dtype)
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


def run_sizes(starts: Indices, total: int) -> Indices:
    """How long each run is, given where each begins."""
    sizes = np.empty_like(starts)
    sizes[:-1], sizes[-1:] = starts[1:], total
    sizes -= starts
    return sizes


def distinct(values: Indices) -> Indices:
    """As `np.unique`, which takes several times as long on a small array."""
    values = np.sort(values)
    return values[run_starts(values)]


def best_first(scores: NDArray[Any], limit: int) -> Indices:
    """The indices of the highest scores."""
    if limit >= len(scores):
        return (-scores).argsort(kind="stable")
    chosen = (-scores).argpartition(limit)[:limit]
    chosen.sort()
    ordered: Indices = chosen[(-scores[chosen]).argsort(kind="stable")]
    return ordered


def dots(rows: NDArray[np.int8], queries: NDArray[np.int8]) -> NDArray[np.int32]:
    """Every row's dot product with each of a few queries, as rows by queries."""
    if not len(rows) or not len(queries):
        return np.zeros((len(rows), len(queries)), np.int32)
    return np.asarray(numkong.dots_packed(rows, numkong.dots_pack(queries, dtype="int8")))


def paired_dots(left: NDArray[np.int8], right: NDArray[np.int8]) -> Floats:
    """Each row's dot product with its like in the other matrix."""
    return np.asarray(numkong.dot(left, right) if len(left) else (), np.float32).reshape(len(left))


def inverse_norms(rows: NDArray[np.int8]) -> Floats:
    """What scales each row to length one. A row of zeros stays zero."""
    scales: Floats = np.maximum(paired_dots(rows, rows), 1) ** -0.5
    return scales


def unit(vector: ArrayLike) -> Floats:
    """The vector at length one."""
    values = np.asarray(vector, np.float32)
    scaled: Floats = values / (float(values @ values) ** 0.5 or 1.0)
    return scaled
