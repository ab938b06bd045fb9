"""Consolidation. Facts are read and compared with no lock held, and each change is a short transaction of its own."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import batched

from recallery.core import Core, Scope
from recallery.jobs import judging
from recallery.jobs.llm import is_capped
from recallery.language.updates import Verdict, compare
from recallery.models.llm import Llm, LlmFailure
from recallery.search.service import is_enabled
from recallery.storage import upkeep
from recallery.storage.rows import Row
from recallery.upkeep import repeats
from recallery.upkeep.results import Dream
from recallery.writing.versions import recency

# Each fact meets this many earlier ones, which keeps a run linear however crowded a slot or a subject is.
_NEIGHBOURS = 20
_AT_ONCE = 50


def dream(core: Core, scope: Scope, *, since: int = 0) -> tuple[Dream, bool]:
    """Gives the outcome, and whether nothing is left that a later run could do without a change to the stream.

    Two facts that have both stayed as they were since the counter value `since` are not compared again.
    """
    if not is_enabled(core, scope):
        return Dream(scope.stream), False
    started, spent = time.perf_counter(), _spent(core)
    with core.lock("dream", scope.stream):
        run = _Run(core, scope, since)
        subjects = Counter((row.user_id, row.subject.casefold()) for row in run.facts.values() if row.subject)
        processed = len(run.facts)
        while run.by_rule() or run.by_llm():
            run.read()
    outcome = Dream(
        scope.stream,
        chunks_processed=processed,
        groups_found=sum(count > 1 for count in subjects.values()),
        facts_merged=run.merged,
        contradictions_resolved=run.resolved,
        cost_usd=round(_spent(core) - spent, 6),
        duration_ms=round((time.perf_counter() - started) * 1000),
        cost_cap_reached=is_capped(core),
        merges_proposed=run.proposed,
    )
    return outcome, run.settled


class _Run:
    """Its steps tell whether they replaced anything, since that can bring two more facts together."""

    def __init__(self, core: Core, scope: Scope, since: int) -> None:
        self._core, self._scope, self._since, self._llm = core, scope, since, core.llm
        self._compared: set[tuple[int, int]] = set()
        self.merged = self.proposed = self.resolved = 0
        self.settled = True
        self.read()

    def read(self) -> None:
        stream, now = self._scope.stream, self._core.now()
        with self._core.database.read() as connection:
            current = list(upkeep.current_facts(connection, stream, self._scope.user_id, now))
            self._fresh = set(upkeep.live_seqs(connection, stream, upkeep.changed(self._since)))
            self._slots = upkeep.slot_members(connection, stream)
            redacted = upkeep.redacted_seqs(connection, stream)
        self.facts = {row.seq: row for row in current if row.valid_from <= now}
        self.settled &= len(self.facts) == len(current)
        self._mergeable = {seq for seq, row in self.facts.items() if seq not in redacted and repeats.may_merge(row)}

    def by_rule(self) -> bool:
        groups = repeats.repeats(self.facts[seq] for seq in sorted(self._mergeable, reverse=True))
        if self._merge([part for group in groups for part in batched(group, _AT_ONCE, strict=False)]):
            return True
        found = list(self._contradictions())
        replaced = self._settle([pair for pair, verdict in found if verdict is Verdict.REPLACES], sure=True)
        self._settle([pair for pair, verdict in found if verdict is Verdict.SUSPECTED], sure=False)
        return replaced

    def by_llm(self) -> bool:
        before = self.merged + self.resolved
        try:
            if self._llm:
                for pairs in self._doubtful().values():
                    for batch in batched(pairs, judging.PAIRS_AT_ONCE, strict=False):
                        self._ask(self._llm, batch)
        except LlmFailure:
            self._llm, self.settled = None, False
        return self.merged + self.resolved > before

    def _contradictions(self) -> Iterator[tuple[judging.Pair, Verdict]]:
        for seqs in self._slots:
            for earlier, later in self._pairs([self.facts[seq] for seq in seqs if seq in self.facts]):
                if (earlier.seq, later.seq) not in self._compared:
                    verdict = compare(earlier.content, later.content, earlier.speaker, later.speaker)
                    # A suspicion is looked at again, as the fact that it named may be replaced later in this run.
                    if verdict is not Verdict.SUSPECTED:
                        self._compared.add((earlier.seq, later.seq))
                    if verdict is Verdict.REPLACES or (verdict and earlier.outdated_by != later.id):
                        yield (earlier, later), verdict

    def _doubtful(self) -> dict[str, list[judging.Pair]]:
        """By user, the pairs for which the LLM's word could count."""
        subjects: dict[object, list[Row]] = defaultdict(list)
        for row in self.facts.values():
            subjects[row.user_id, (row.subject or "").casefold()].append(row)
        slots = ([self.facts[seq] for seq in seqs if seq in self.facts] for seqs in self._slots)
        met = {(a.seq, b.seq): (a, b) for rows in (*subjects.values(), *slots) for a, b in self._pairs(rows)}
        by_user: dict[str, list[judging.Pair]] = defaultdict(list)
        for pair in met.values():
            if self._fuller(pair) or judging.may_replace(*pair):
                by_user[pair[0].user_id].append(pair)
        return by_user

    def _pairs(self, rows: list[Row]) -> Iterator[judging.Pair]:
        rows.sort(key=recency)
        for place, later in enumerate(rows):
            self._core.require_open()
            for earlier in rows[max(0, place - _NEIGHBOURS) : place]:
                same_voice = (earlier.user_id, earlier.speaker) == (later.user_id, later.speaker)
                if same_voice and (earlier.seq in self._fresh or later.seq in self._fresh):
                    yield earlier, later

    def _fuller(self, pair: judging.Pair) -> Row | None:
        mergeable = all(row.seq in self._mergeable for row in pair) and judging.may_show(*pair)
        return repeats.fuller(*pair) if mergeable else None

    def _ask(self, llm: Llm, pairs: Sequence[judging.Pair]) -> None:
        with self._core.change(self._scope) as change:
            judged = change.marked([judging.judged_marker(pair) for pair in pairs])
        if not (pairs := [pair for pair in pairs if judging.judged_marker(pair) not in judged]):
            return
        for pair, verdict in judging.judge(llm, pairs):
            if verdict == judging.REPLACES and judging.may_replace(*pair):
                self._settle([pair], sure=True)
            elif verdict == judging.SAME and (fuller := self._fuller(pair)):
                self._merge([pair if fuller is pair[0] else pair[::-1]])
        self._core.require_open()
        with self._core.change(self._scope) as change:
            change.mark(map(judging.judged_marker, pairs), pairs[0][0].user_id)

    def _merge(self, groups: Sequence[Sequence[Row]]) -> bool:
        before = self.merged
        for group in groups:
            self._core.require_open()
            with self._core.change(self._scope) as change:
                merged, proposed = repeats.merge(self._core, change, group)
            self.merged, self.proposed = self.merged + merged, self.proposed + proposed
        return self.merged > before

    def _settle(self, pairs: Sequence[judging.Pair], *, sure: bool) -> bool:
        before = self.resolved
        for batch in batched(pairs, _AT_ONCE, strict=False):
            self._core.require_open()
            with self._core.change(self._scope) as change:
                self.resolved += sum(judging.settle(change, pair, sure=sure) for pair in batch)
        return self.resolved > before


def _spent(core: Core) -> float:
    return core.llm.spent_here if core.llm else 0.0
