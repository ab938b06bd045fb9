"""Counts of what a store holds."""

from collections import Counter

from recallery.core import Core
from recallery.records import StoreStatus, StreamInfo
from recallery.storage import llm_usage, streams


def store_status(core: Core, selection: streams.Selection) -> StoreStatus:
    now = core.now()
    with core.database.snapshot() as connection:
        counts = sum(streams.count_memories(connection, selection, now).values(), Counter[str]())
        in_use = [
            name for each in streams.find(connection, selection) for name in (each.model, each.next_model) if name
        ]
        return StoreStatus(
            memories=counts["active"],
            rows=counts.total(),
            searchable=counts["active"] + counts["lapsed"] + counts["superseded"],
            embedded=streams.count_embedded(connection, selection),
            pending=counts["pending"],
            backlog=streams.count_jobs(connection, selection),
            models={name: core.models.state(name) for name in in_use or [core.models.default]},
            llm_failures=llm_usage.recent_failures(connection, now),
            llm_cost_usd=llm_usage.total_cost(connection),
        )


def stream_infos(core: Core, selection: streams.Selection) -> list[StreamInfo]:
    with core.database.snapshot() as connection:
        counts = streams.count_memories(connection, selection, core.now())
        return [
            StreamInfo(s.id, s.review, counts[s.id]["active"], counts[s.id]["pending"], s.agent_id, s.user_id)
            for s in streams.find(connection, selection)
        ]
