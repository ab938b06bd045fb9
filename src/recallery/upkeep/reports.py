"""Reports on what streams hold. They change nothing."""

from collections import Counter
from itertools import groupby
from operator import itemgetter

from recallery.core import Core, Scope
from recallery.records import DAY
from recallery.storage import counts, memories, streams
from recallery.upkeep.results import Reflection, Sample, Stats

_LOW_SHARE = 0.5


def reflect(core: Core, scope: Scope, limit: int) -> Reflection:
    with core.database.read() as connection:
        listing = memories.Listing(scope.stream, scope.user_id)
        rows = memories.newest(connection, listing, "active", core.now(), None, limit)
    facts = [row for row in rows if not row.is_message]
    with_subject = sum(row.subject is not None for row in rows)
    outdated = sum(row.outdated_by is not None for row in facts)
    flagged = sum(row.injection_suspected for row in rows)
    advice = (
        (len(facts) < _LOW_SHARE * len(rows), "Most memories are raw messages: store what matters as short facts."),
        (with_subject < _LOW_SHARE * len(facts), "Most facts have no subject: say whom or what each is about."),
        (outdated, f"Facts that a later one may have replaced: {outdated}. Edit or delete those that no longer hold."),
        (flagged, f"Memories that look like planted instructions: {flagged}. They stay out of prompts; check them."),
    )
    # Only a raw message lacks fact data, so those two shares are the same.
    score = ((0.4 + 0.3) * len(facts) + 0.3 * with_subject) / len(rows) if rows else 0.0
    return Reflection(
        total=len(rows),
        quality_score=round(score, 4),
        with_extraction_meta=len(facts),
        with_subject=with_subject,
        raw_transcripts=len(rows) - len(facts),
        by_level=dict(sorted(Counter(f"L{row.level}" for row in rows).items())),
        by_source=dict(Counter(row.source_agent for row in rows).most_common()),
        by_fact_type=dict(Counter(str(row.fact_type) for row in facts).most_common()),
        suggestions=[text for applies, text in advice if applies],
    )


def stats(core: Core, scope: Scope) -> Stats:
    core.usage.flush()
    with core.database.read() as connection:
        return Stats(**counts.by_section(connection, scope.stream, scope.user_id, core.now()))


def samples(core: Core, selection: streams.Selection, days: int) -> list[Sample]:
    """A stream is sampled only when it has changed, so each counts with its latest sample."""
    now = core.now()
    with core.database.snapshot() as connection:
        past = counts.samples_before(connection, selection, now)
        present = sum(streams.count_memories(connection, selection, now).values(), Counter[str]())
    start = now - days * DAY
    latest: dict[str, dict[str, int]] = {}
    total = Counter[str]()
    series: dict[int, Sample] = {}
    for taken_at, group in groupby(past, key=itemgetter(0)):
        for _, stream, sampled in group:
            total.subtract(latest.get(stream, {}))
            total.update(sampled)
            latest[stream] = sampled
        series[max(taken_at, start)] = _sample(max(taken_at, start), total)
    return [*series.values(), _sample(now, present)]


def _sample(taken_at: int, counted: Counter[str]) -> Sample:
    return Sample(taken_at, counted["active"], counted["superseded"], counted["pending"], counted["deleted"])
