"""The outcome of comparing two statements."""

from enum import IntEnum


class Verdict(IntEnum):
    """How a later statement bears on an earlier one, from weakest to strongest."""

    COMPATIBLE = 0
    SUSPECTED = 1
    REPLACES = 2


COMPATIBLE, SUSPECTED, REPLACES = Verdict


def surely(condition: bool) -> Verdict:
    return REPLACES if condition else SUSPECTED
