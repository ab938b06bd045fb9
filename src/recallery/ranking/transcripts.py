"""Which message comes before and after which."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

import numpy as np

from recallery.ranking.arrays import Growing, Indices, Mask

NONE = -1


class Links(NamedTuple):
    """By position: the message before and the one after, or NONE, and how many came before in the conversation."""

    before: Indices
    after: Indices
    turns: Indices


class Transcripts:
    """Links between the messages of each conversation. A stored fact belongs to none."""

    def __init__(self) -> None:
        self.conversations = Growing(np.int32)
        self.orders = Growing(np.int64)
        self._before = Growing(np.int32)
        self._after = Growing(np.int32)
        self._turns = Growing(np.int32)
        self._numbers: dict[Hashable, int] = {}
        self._last: list[int] = []
        self._unlinked: set[int] = set()

    @property
    def nbytes(self) -> int:
        columns = (self.conversations, self.orders, self._before, self._after, self._turns)
        return sum(column.nbytes for column in columns) + 160 * len(self._numbers)

    def add(self, conversations: Iterable[Hashable | None], orders: Iterable[int]) -> None:
        start, known = len(self.orders.data), self._numbers
        numbers = [NONE if key is None else known.setdefault(key, len(known)) for key in conversations]
        self._last += [NONE] * (len(known) - len(self._last))
        self.conversations.extend(np.array(numbers))
        self.orders.extend(np.fromiter(orders, np.int64))
        for links in (self._before, self._after):
            links.extend(np.full(len(numbers), NONE))
        self._turns.extend(np.zeros(len(numbers), np.int32))
        if len(numbers) > 16:
            self._unlinked.update(numbers)
        else:
            for position, number in enumerate(numbers, start):
                self._append(position, number)

    def remove(self, position: int) -> None:
        self._unlinked.add(int(self.conversations.data[position]))

    def in_order(self, positions: Indices) -> Indices:
        """Ascending positions, sorted so that each conversation is together and in its own order."""
        order: Indices = np.lexsort((self.orders.data[positions], self.conversations.data[positions]))
        return positions[order]

    def links(self, alive: Mask) -> Links:
        """The links as they stand. Any change but a message added at the end is worked in here."""
        self._unlinked.discard(NONE)
        if self._unlinked:
            self._relink(alive)
        return Links(self._before.data, self._after.data, self._turns.data)

    def _append(self, position: int, number: int) -> None:
        if number == NONE or number in self._unlinked:
            return
        if (last := self._last[number]) != NONE:
            if self.orders.data[position] < self.orders.data[last]:
                self._unlinked.add(number)
                return
            self._before.data[position], self._after.data[last] = last, position
            self._turns.data[position] = self._turns.data[last] + 1
        self._last[number] = position

    def _relink(self, alive: Mask) -> None:
        members = self.in_order((np.isin(self.conversations.data, list(self._unlinked)) & alive).nonzero()[0])
        numbers = self.conversations.data[members]
        joined = numbers[1:] == numbers[:-1]
        self._before.data[members] = self._after.data[members] = NONE
        self._before.data[members[1:][joined]] = members[:-1][joined]
        self._after.data[members[:-1][joined]] = members[1:][joined]
        self._turns.data[members] = np.arange(len(members)) - numbers.searchsorted(numbers)
        ends = self._after.data[members] == NONE
        lasts = dict(zip(numbers[ends].tolist(), members[ends].tolist(), strict=True))
        for number in self._unlinked:
            self._last[number] = lasts.get(number, NONE)
        self._unlinked.clear()
