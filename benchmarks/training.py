"""Fits ranking's networks and confidences to examples. Plain NumPy, seeded."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from recallery.ranking.arrays import Floats, Mask
from recallery.ranking.confidence import CLUES
from recallery.ranking.signals import NAMES, ROW

_RIGHT, _HARD, _RANDOM = 6, 72, 24
"""How many documents an example keeps: right ones, the likeliest wrong ones, and a sample of the other wrong ones."""
_HIDDEN = 24
_EPOCHS, _BATCH, _RATE = 20, 48, 0.03
_PLAIN_DECAY, _HIDDEN_DECAY = 0.02, 0.012
# A right document is pushed up until the wrong ones together outweigh it by no more than this: the aim is the top ten.
_SLACK = 1.0
_LIKELY = {
    "words in passage": 2, "similar words nearby": 3, "topic stands out": 2, "meaning stands out": 3,
    "named speaker": 1, "said near date": 3, "from assistant": -2, "length": 1,
}  # fmt: skip


@dataclass(frozen=True, slots=True)
class Example:
    """One question: the signals of some right and some wrong documents, padded to a fixed size."""

    signals: Floats
    shares: Floats
    """Each right document's part in the loss."""
    offsets: Floats
    """The log of how many documents each wrong one stands for."""


def example(table: Floats, right: Mask, weight: float) -> Example:
    order = np.argsort(-sum(factor * table[ROW[name]] for name, factor in _LIKELY.items()))
    rights, wrongs = order[right[order]][:_RIGHT], order[~right[order]]
    rest = wrongs[_HARD:]
    sample = np.random.default_rng(len(order)).permutation(rest)[:_RANDOM]
    wrongs = np.concatenate([wrongs[:_HARD], sample])
    signals = np.zeros((_RIGHT + _HARD + _RANDOM, len(NAMES)), np.float32)
    signals[: len(rights)], signals[_RIGHT : _RIGHT + len(wrongs)] = table.T[rights], table.T[wrongs]
    shares, offsets = np.zeros(_RIGHT, np.float32), np.full(_HARD + _RANDOM, -1e4, np.float32)
    shares[: len(rights)] = weight / len(rights)
    offsets[: len(wrongs)] = 0
    offsets[_HARD : len(wrongs)] = np.log(max(len(rest) / _RANDOM, 1))
    return Example(signals, shares, offsets)


def fit_network(examples: list[Example], seed: int = 0) -> dict[str, Any]:
    """Minimise a softmax loss by Adam, and return the network as `Network.from_data` reads it."""
    signals, shares, offsets = (np.array([getattr(one, part) for one in examples]) for part in Example.__slots__)
    typical = signals[:, _RIGHT : _RIGHT + 30]
    centre, scale, used = typical.mean((0, 1)), typical.std((0, 1)) + 0.05, signals.any((0, 1))
    signals -= centre
    signals /= scale
    random = np.random.default_rng(seed)
    shapes = ((len(NAMES),), (len(NAMES), _HIDDEN), (_HIDDEN,), (_HIDDEN,))
    parameters = [random.normal(0, 0.1, shape).astype(np.float32) for shape in shapes]
    means, squares = ([np.zeros_like(part) for part in parameters] for _ in range(2))
    batches = [
        batch
        for _ in range(_EPOCHS)
        for batch in np.array_split(random.permutation(len(examples)), len(examples) // _BATCH + 1)
    ]
    for step, batch in enumerate(batches, 1):
        gradients = _gradients(parameters, signals[batch], shares[batch], offsets[batch])
        rate = _RATE * (1 - step / len(batches)) * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        for part, gradient, mean, square in zip(parameters, gradients, means, squares, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            part -= rate * mean / (np.sqrt(square) + 1e-6)
    plain, inner, biases, outer = parameters
    kept = abs(outer) > 0.02  # decay leaves some units with nothing to say
    rows = np.column_stack([plain, inner[:, kept]]) / scale[:, None]
    return {
        "signals": {name: _rounded(row) for name, row, on in zip(NAMES, rows, used, strict=True) if on},
        "biases": _rounded(biases[kept] - centre @ rows[:, 1:]),
        "outer": _rounded(outer[kept]),
    }


def fit_confidence(
    clues: np.ndarray, alone: np.ndarray, answered: np.ndarray, weights: np.ndarray, offset: float
) -> dict[str, list[float]]:
    """Each clue's weight for a message in a conversation, and for a memory that stands alone."""
    both = np.hstack([clues, clues * alone[:, None]])
    shared, extra = _logistic(both, answered, weights, 1e-4, constant=CLUES.index("constant")).reshape(2, -1)
    shared[CLUES.index("constant")] += offset
    return {clue: _rounded(pair) for clue, pair in zip(CLUES, np.column_stack([shared, shared + extra]), strict=True)}


def fit_direction(vectors: np.ndarray, labels: np.ndarray) -> list[float]:
    """The weights of a vector's parts in the log odds of its label, and last a constant."""
    rows = np.column_stack([vectors, np.ones(len(vectors))])
    return _rounded(_logistic(rows, labels, np.ones(len(rows)), 3e-4, constant=-1))


def _logistic(rows: np.ndarray, labels: np.ndarray, weights: np.ndarray, decay: float, constant: int) -> np.ndarray:
    """Logistic regression by Newton's method. `constant` is the column that does not decay."""
    fitted, weights = np.zeros(rows.shape[1]), weights / weights.sum()
    ridge = decay * np.eye(len(fitted))
    ridge[constant, constant] = 1e-9
    for _ in range(15):
        chances = 1 / (1 + np.exp(-rows @ fitted))
        curvature = (rows.T * (weights * chances * (1 - chances))) @ rows + ridge
        fitted -= np.linalg.solve(curvature, (weights * (chances - labels)) @ rows + ridge @ fitted)
    return fitted


def _gradients(parameters: list[Floats], signals: Floats, shares: Floats, offsets: Floats) -> list[Floats]:
    plain, inner, biases, outer = parameters
    flat = signals.reshape(-1, len(NAMES))
    hidden = np.maximum(flat @ inner + biases, 0)
    scores = (flat @ plain + hidden @ outer).reshape(len(signals), -1)
    wrong = scores[:, _RIGHT:] + offsets
    peak = wrong.max(axis=1, keepdims=True)
    mass = np.exp(np.maximum(wrong - peak, -30))
    total = mass.sum(axis=1, keepdims=True)
    pull = shares / (1 + _SLACK / total * np.exp(np.clip(scores[:, :_RIGHT] - peak, -30, 30)))
    by_score = np.hstack([-pull, mass / total * pull.sum(axis=1, keepdims=True)]).ravel() / len(signals)
    by_hidden = (hidden > 0) * by_score[:, None] * outer
    return [
        by_score @ flat + _PLAIN_DECAY * plain,
        flat.T @ by_hidden + _HIDDEN_DECAY * inner,
        by_hidden.sum(axis=0),
        by_score @ hidden + _HIDDEN_DECAY * outer,
    ]


def _rounded(values: np.ndarray) -> list[float]:
    return [round(value, 3) + 0.0 for value in values.tolist()]
