"""Which message comes before and after which."""

from collections.abc import Hashable, Iterable

import numpy as np

from recallery.ranking.arrays import Growing, Indices, Mask

NONE = -1


class Transcripts:
    """Links between the messages of each conversation. A stored fact belongs to none."""

    def __init__(self) -> None:
        self.conversations = Growing(np.int32)
        self.orders = Growing(np.int64)
        self._before = Growing(np.int32)
        self._after = Growing(np.int32)
        self._numbers: dict[Hashable, int] = {}
        self._last: list[int] = []
        self._unlinked: set[int] = set()

    @property
    def nbytes(self) -> int:
        columns = (self.conversations, self.orders, self._before, self._after)
        return sum(column.nbytes for column in columns) + 160 * len(self._numbers)

    def add(self, conversations: Iterable[Hashable | None], orders: Iterable[int]) -> None:
        start, known = len(self.orders.data), self._numbers
        numbers = [NONE if key is None else known.setdefault(key, len(known)) for key in conversations]
        self._last += [NONE] * (len(known) - len(self._last))
        self.conversations.extend(np.array(numbers))
        self.orders.extend(np.fromiter(orders, np.int64))
        for links in (self._before, self._after):
            links.extend(np.full(len(numbers), NONE))
        if len(numbers) > 16:
            self._unlinked.update(numbers)
        else:
            for position, number in enumerate(numbers, start):
                self._append(position, number)

    def remove(self, position: int) -> None:
        number, before, after = self.conversations.data[position], self._before.data, self._after.data
        if number == NONE or number in self._unlinked:
            return
        if before[position] != NONE:
            after[before[position]] = after[position]
        if after[position] == NONE:
            self._last[number] = int(before[position])
        else:
            before[after[position]] = before[position]

    def in_order(self, positions: Indices) -> Indices:
        """Ascending positions, sorted so that each conversation is together and in its own order."""
        return positions[np.lexsort((self.orders.data[positions], self.conversations.data[positions]))]

    def links(self, alive: Mask) -> tuple[Indices, Indices]:
        """The position before and after each position, or NONE."""
        self._unlinked.discard(NONE)
        if self._unlinked:
            self._relink(alive)
        return self._before.data, self._after.data

    def _append(self, position: int, number: int) -> None:
        if number == NONE or number in self._unlinked:
            return
        if (last := self._last[number]) != NONE:
            if self.orders.data[position] < self.orders.data[last]:
                self._unlinked.add(number)
                return
            self._before.data[position], self._after.data[last] = last, position
        self._last[number] = position

    def _relink(self, alive: Mask) -> None:
        members = self.in_order((np.isin(self.conversations.data, list(self._unlinked)) & alive).nonzero()[0])
        numbers = self.conversations.data[members]
        joined = numbers[1:] == numbers[:-1]
        self._before.data[members] = self._after.data[members] = NONE
        self._before.data[members[1:][joined]] = members[:-1][joined]
        self._after.data[members[:-1][joined]] = members[1:][joined]
        ends = self._after.data[members] == NONE
        lasts = dict(zip(numbers[ends].tolist(), members[ends].tolist(), strict=True))
        for number in self._unlinked:
            self._last[number] = lasts.get(number, NONE)
        self._unlinked.clear()
