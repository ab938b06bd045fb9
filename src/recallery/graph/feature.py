"""`memory.graph`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from recallery import checks
from recallery.access.gate import Feature
from recallery.graph.associations import MECHANISMS, associate
from recallery.graph.reading import Reader
from recallery.graph.results import Association, Entity, GraphStats, Neighbourhood, Node
from recallery.storage import graph as reads

MAX_ASSOCIATIONS = 100


class Graph(Feature):
    """The entities and relations of a stream. Each is visible only while a current memory supports it."""

    def entity(
        self, name: str, *, stream: str | None = None, user_id: str | None = None, agent_id: str | None = None
    ) -> Entity:
        """Look up a name or an alias, in any case. Raises `NotFound` if no current memory names it."""
        with self._reader(stream, user_id, agent_id) as reader:
            return reader.entity(_name(name, "name"))

    def find(
        self,
        part: str,
        *,
        limit: int = 20,
        stream: str | None = None,
        user_id: str | None = None,
        agent_id: str | None = None,
    ) -> list[Node]:
        """The entities whose name or alias holds some text, best match first."""
        with self._reader(stream, user_id, agent_id) as reader:
            return reader.find(_name(part, "part"), checks.between(limit, "limit", 1, checks.MAX_RESULTS))

    def neighbourhood(
        self,
        stream: str | None = None,
        around: str | None = None,
        *,
        limit: int = 50,
        user_id: str | None = None,
        agent_id: str | None = None,
    ) -> Neighbourhood:
        """Up to `limit` entities to draw, with their edges: the most connected, or those `around` a name."""
        checks.between(limit, "limit", 1, checks.MAX_RESULTS)
        with self._reader(stream, user_id, agent_id) as reader:
            return reader.overview(limit) if around is None else reader.around(_name(around, "around"), limit)

    def stats(
        self, *, stream: str | None = None, user_id: str | None = None, agent_id: str | None = None
    ) -> GraphStats:
        """Counts for one stream, or for all that the caller may read."""
        if stream is not None or agent_id is not None:
            stream = self._gate.read(stream, agent_id=agent_id, user_id=user_id).stream
        selection = self._gate.selection(stream)
        with self._core.database.snapshot() as connection:
            entities, links, edges = reads.totals(
                connection, selection, checks.label(user_id, "user_id"), self._core.now()
            )
        return GraphStats(entities, edges, round(links / entities, 4) if entities else 0.0)

    def associate(
        self,
        query: str,
        mechanisms: Sequence[str] | None = None,
        count: int = 3,
        *,
        stream: str | None = None,
        user_id: str | None = None,
        agent_id: str | None = None,
    ) -> list[Association]:
        """Memories that are related to a query's best hits without being among them, best first.

        `mechanisms` picks among `graph` (shared entities), `temporal` (the same days) and `adjacent` (like meaning).
        """
        scope = self._gate.read(stream, agent_id=agent_id, user_id=user_id, rate="search")
        named = {
            checks.one_of(name, "mechanisms", MECHANISMS) for name in checks.labels(mechanisms or (), "mechanisms")
        }
        return associate(
            self._core,
            scope,
            checks.text(query, "query", limit=checks.MAX_QUERY),
            [name for name in MECHANISMS if name in named or not named],
            checks.between(count, "count", 1, MAX_ASSOCIATIONS),
        )

    @contextmanager
    def _reader(self, stream: str | None, user_id: str | None, agent_id: str | None) -> Iterator[Reader]:
        scope = self._gate.read(stream, agent_id=agent_id, user_id=user_id)
        with self._core.database.snapshot() as connection:
            yield Reader(self._core, reads.View(connection, scope.stream, scope.user_id, self._core.now()))


def _name(value: str, field: str) -> str:
    return checks.text(value, field, limit=checks.MAX_QUERY)
