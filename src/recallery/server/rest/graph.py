"""Entities and their relations."""

from typing import Annotated, Required, TypedDict

from recallery import checks
from recallery.graph.results import Neighbor, Neighbourhood, Node
from recallery.memory import Memory
from recallery.server.routing import Routes
from recallery.server.shapes import ForPair, User, about

route = Routes("Graph")

Limit = Annotated[int, about("The most entities to return.", minimum=1, maximum=checks.MAX_RESULTS)]


class GraphQuery(ForPair, total=False):
    around: Annotated[str, about("The entity to put in the middle. Without it, the most connected ones are given.")]
    limit: Limit


@route("GET", "/v1/graph")
def get_graph(memory: Memory, query: GraphQuery) -> Neighbourhood:
    """Entities to draw, with their edges."""
    return memory.graph.neighbourhood(**query)


class FindQuery(ForPair, total=False):
    part: Required[Annotated[str, about("Text that the name or an alias must hold.")]]
    limit: Limit


class FindReply(TypedDict):
    entities: list[Node]


@route("GET", "/v1/graph/entities")
def find_entities(memory: Memory, query: FindQuery) -> FindReply:
    """Find entities by a part of their name."""
    return {"entities": memory.graph.find(**query)}


class EntityQuery(TypedDict, total=False):
    stream: Required[str]
    user_id: User


class EntityFields(TypedDict):
    id: str
    name: str
    type: str
    aliases: list[str]
    chunk_count: int


class EntityReply(TypedDict):
    entity: EntityFields
    neighbors: list[Neighbor]
    chunk_ids: list[str]


@route("GET", "/v1/graph/entity/{name:path}")
def get_entity(memory: Memory, name: str, query: EntityQuery) -> EntityReply:
    """Look up a name or an alias, in any case."""
    found = memory.graph.entity(name, **query)
    return {
        "entity": {
            "id": found.id,
            "name": found.name,
            "type": found.type,
            "aliases": found.aliases,
            "chunk_count": found.memory_count,
        },
        "neighbors": found.neighbors,
        "chunk_ids": found.memory_ids,
    }


class GraphStatsReply(TypedDict):
    total_entities: int
    entities: int
    total_edges: int
    edges: int
    avg_chunks_per_entity: float


@route("GET", "/v1/graph/stats")
def get_graph_stats(memory: Memory, query: ForPair) -> GraphStatsReply:
    """Counts for one stream, or for all that the caller may read."""
    stats = memory.graph.stats(**query)
    return {
        "total_entities": stats.entities,
        "entities": stats.entities,
        "total_edges": stats.edges,
        "edges": stats.edges,
        "avg_chunks_per_entity": stats.avg_memories_per_entity,
    }
