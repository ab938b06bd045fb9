"""`memory.upkeep`."""

from recallery import checks
from recallery.access.gate import Feature
from recallery.core import Scope
from recallery.errors import InvalidValue, NotFound
from recallery.jobs import llm
from recallery.jobs.backlog import BUILD_GRAPH, EXTRACT_ENTITIES, RE_EMBED, RETAG
from recallery.records import Record
from recallery.storage import streams, upkeep
from recallery.upkeep import maintenance, reports, workers
from recallery.upkeep.dream import dream
from recallery.upkeep.results import Dream, Feedback, Reflection, Refusal, Sample, Scored, Started, Stats, Workers
from recallery.writing.removal import locked

_BOOSTED = 1.5
_MAX_JUSTIFICATION = 500
_MAX_DAYS = 3_650


class Upkeep(Feature):
    """Consolidation, maintenance, reports and the periodic workers.

    The methods for admins cover every stream, or only `stream`. Those that give `Started` go on in the background,
    and raise `Conflict` while an earlier run of theirs has not ended.
    """

    def dream(self, *, stream: str | None = None, user_id: str | None = None) -> Dream:
        """Merge repeated facts and let newer ones replace those that they contradict. Nothing is erased."""
        return dream(self._core, self._gate.write(stream, user_id=user_id, rate="store"))[0]

    def boost(self, memory_id: str, *, stream: str | None = None, user_id: str | None = None) -> Record:
        """Raise a memory's importance to 1.5. A higher one stays."""
        found = self._gate.find(memory_id, stream=stream, user_id=user_id, write=True, rate="store")
        with self._core.change(Scope(found.stream)) as change:
            row = locked(change, found)
            if row.importance <= _BOOSTED:
                change.update(row, importance=_BOOSTED, boosted=True, gain=0.0)
        return row.record()

    def feedback(
        self,
        memory_id: str,
        usefulness: int,
        *,
        harmful: bool = False,
        justification: str | None = None,
        stream: str | None = None,
        user_id: str | None = None,
    ) -> Feedback:
        """Rate a memory from 0, useless, to 4, decisive, which breaks near ties in later searches.

        Calling it `harmful` takes a `justification`. That text is not kept.
        """
        checks.one_of(usefulness, "usefulness", range(5))
        if justification is None and harmful:
            raise InvalidValue("justification is required when harmful is true")
        if justification is not None and len(checks.text(justification, "justification")) > _MAX_JUSTIFICATION:
            raise InvalidValue(f"justification must be at most {_MAX_JUSTIFICATION} characters")
        try:
            found = self._gate.find(memory_id, stream=stream, user_id=user_id, write=True, rate="store")
            with self._core.change(Scope(found.stream)) as change:
                row = locked(change, found)
                change.update(row, feedback=-1.0 if harmful else (row.feedback + usefulness / 2 - 1) / 2)
        except NotFound as error:
            return Feedback(0, [Refusal(memory_id, str(error))])
        return Feedback(1, [])

    def retry_llm(self, *, stream: str | None = None) -> Started:
        """Have the LLM try again what it failed at, in one stream or all that the caller may write to."""
        self._gate.require_writer()
        queued = llm.retry(self._core, self._gate.selection(stream))
        return Started(queued, f"The LLM will read {queued} memories again")

    # Reports

    def reflect(self, *, stream: str | None = None, user_id: str | None = None, max_chunks: int = 200) -> Reflection:
        """Judge how well described the newest `max_chunks` memories are, and suggest what to do about it."""
        scope = self._gate.read(stream, user_id=user_id)
        return reports.reflect(self._core, scope, checks.between(max_chunks, "max_chunks", 1, checks.MAX_RESULTS))

    def stats(self, *, stream: str | None = None, user_id: str | None = None) -> Stats:
        """Count what one stream holds."""
        return reports.stats(self._core, self._gate.read(stream, user_id=user_id))

    def samples(self, *, stream: str | None = None, days: int = 30) -> list[Sample]:
        """Counts over time, ending with the present, for one stream or all that the caller may read."""
        return reports.samples(self._core, self._gate.selection(stream), checks.between(days, "days", 1, _MAX_DAYS))

    # Maintenance, for admins

    def build_graph(self, *, stream: str | None = None) -> Started:
        """Rebuild the graph from the stored memories, as after a change to the entities file."""
        queued = maintenance.start(self._core, self._as_admin(stream), BUILD_GRAPH, upkeep.EVERY)
        return Started(queued, f"Rebuilding the graph from {queued} memories")

    def extract_entities(self, *, stream: str | None = None) -> Started:
        """Find the entities of the memories that are not marked as read, and retry what the LLM failed at."""
        selection = self._as_admin(stream)
        queued = maintenance.start(self._core, selection, EXTRACT_ENTITIES, upkeep.UNREAD)
        queued += llm.retry(self._core, selection)
        return Started(queued, f"Extracting entities from {queued} memories")

    def re_embed_all(self, *, stream: str | None = None) -> Started:
        """Compute every vector again. Each old one serves until its new one is there."""
        queued = maintenance.start(self._core, self._as_admin(stream), RE_EMBED, upkeep.HAS_OWN_VECTOR)
        return Started(queued, f"Embedding {queued} memories again")

    def retag_all(self, *, stream: str | None = None) -> int:
        """Find the entities of every memory again, and return when that is done. Gives how many were read."""
        return maintenance.run_now(self._core, self._as_admin(stream), RETAG, upkeep.EVERY)

    def score_all(self, *, stream: str | None = None) -> Scored:
        """Work out importance from novelty again. One that a caller or a boost has set stays."""
        return maintenance.score(self._core, self._as_admin(stream))

    def reset_importance(self, *, stream: str | None = None) -> int:
        """Undo every boost and all that searches added. Gives how many memories had either."""
        selection = self._as_admin(stream)
        self._core.usage.flush()
        undone = {"boosted": False, "gain": 0.0}
        return maintenance.rewrite(
            self._core, selection, upkeep.RAISED, lambda row: undone | {"importance": row.first_importance}
        )

    def reset_backfill(self, *, stream: str | None = None) -> int:
        """Clear the marks that `extract_entities` goes by. Gives how many there were."""
        return maintenance.rewrite(self._core, self._as_admin(stream), upkeep.READ, lambda _: {"read_version": 0})

    # Workers, for admins

    def workers(self) -> Workers:
        """When each periodic worker last ran, and how much it has done."""
        self._gate.require_admin()
        return workers.status(self._core)

    def pause(self) -> None:
        """Stop the periodic workers of every process, until `resume` or the start of a server. Indexing goes on."""
        self._gate.require_admin()
        workers.set_paused(self._core, True)

    def resume(self) -> None:
        self._gate.require_admin()
        workers.set_paused(self._core, False)

    def run(self, name: str) -> int:
        """Run one worker now, due or not and paused or not. Gives how many items it processed."""
        self._gate.require_admin()
        return workers.run(self._core, checks.one_of(name, "name", workers.WORKERS))

    def _as_admin(self, stream: str | None) -> streams.Selection:
        self._gate.require_admin()
        return self._gate.selection(stream)
