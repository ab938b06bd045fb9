"""The fitted part of ranking: how signals add up to a score, and how a score becomes a confidence."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from recallery.ranking.arrays import Floats
from recallery.ranking.confidence import Confidence
from recallery.ranking.signals import NAMES

PATH = Path(__file__).with_name("weights.json")


@dataclass(frozen=True, slots=True)
class Network:
    """A weighted sum of the signals, plus a few rectified sums that let one signal change another's worth."""

    inner: Floats
    """The plain sum's weights, then a row for each rectified sum."""
    biases: Floats
    outer: Floats

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        absent = [0.0] * (len(data["outer"]) + 1)
        inner = np.array([data["signals"].get(name, absent) for name in NAMES], np.float32).T.copy()
        return cls(inner, np.array(data["biases"], np.float32), np.array(data["outer"], np.float32))

    def score(self, table: Floats) -> Floats:
        sums = self.inner @ table
        # max(x + b, 0) is max(x, -b) + b, and a constant does not change a ranking.
        scores: Floats = sums[0] + self.outer @ np.maximum(sums[1:], -self.biases[:, None])
        return scores

    def explain(self, signals: Floats) -> dict[str, float]:
        """Each signal of one document times the weight that it has there."""
        active = self.inner[1:] @ signals + self.biases > 0
        parts = signals * (self.inner[0] + (self.outer * active) @ self.inner[1:])
        return {name: round(part, 3) for name, part in zip(NAMES, parts.tolist(), strict=True) if abs(part) >= 0.001}


@dataclass(frozen=True, slots=True)
class Weights:
    networks: dict[str, Network]
    confidence: dict[str, Confidence]

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        return cls(
            {name: Network.from_data(network) for name, network in data["networks"].items()},
            {name: Confidence.from_data(fitted) for name, fitted in data["confidence"].items()},
        )


@cache
def shipped() -> Weights:
    return Weights.from_data(json.loads(PATH.read_bytes()))
