"""Which lines of a transcript survive its rewinds, worked out in a few bytes a line."""

from array import array
from collections.abc import Hashable, Iterator
from enum import IntEnum

import numpy as np


class Kind(IntEnum):
    OTHER = 0
    PROMPT = 1
    REPLY = 2
    ASIDE = 3
    """The user's words in the middle of a turn."""


_UNSEEN, _CLIMBING, _ACTIVE, _BESIDE, _ABANDONED = range(5)


class Tree:
    def __init__(self) -> None:
        self._numbers, self._ids, self._parents = array("q"), array("q"), array("q")
        self._kinds = bytearray()

    def add(self, number: int, id: Hashable, parent: Hashable, kind: Kind) -> None:
        self._numbers.append(number)
        self._ids.append(hash(id))
        self._parents.append(hash(parent))
        self._kinds.append(kind)

    def surviving_turns(self) -> Iterator[int]:
        """The numbers of the turns to keep, in order.

        The newest turn of each tree marks its active path. Parallel tool calls and hooks fork the tree too, so a side
        branch is abandoned only from a prompt on, or from a reply that was asked for again.
        """
        kinds = self._kinds
        parents, is_first = self._links()
        states = bytearray(len(kinds))
        for start in reversed(range(len(kinds))):
            if not (kinds[start] and is_first[start]):
                continue
            path, node = array("q"), start
            while node >= 0 and states[node] == _UNSEEN:
                states[node] = _CLIMBING
                path.append(node)
                node = parents[node]
            is_root = node < 0 or states[node] == _CLIMBING
            state = _ACTIVE if is_root else max(states[node], _BESIDE)
            answers_prompt = not is_root and states[node] == _ACTIVE and kinds[node] == Kind.PROMPT
            for node in reversed(path):
                if state == _BESIDE and (kinds[node] == Kind.PROMPT or (kinds[node] == Kind.REPLY and answers_prompt)):
                    state = _ABANDONED
                states[node] = state
        return (self._numbers[node] for node, kind in enumerate(kinds) if kind and states[node] in (_ACTIVE, _BESIDE))

    def _links(self) -> tuple[memoryview, memoryview]:
        """Each line's parent as a position, or -1, and whether it is the first line with its id."""
        ids, firsts = np.unique(np.asarray(self._ids), return_index=True)
        wanted = np.asarray(self._parents)
        slots = np.searchsorted(ids, wanted).clip(max=len(ids) - 1)
        is_first = np.zeros(len(wanted), bool)
        is_first[firsts] = True
        return np.where(ids[slots] == wanted, firsts[slots], -1).data, is_first.data
