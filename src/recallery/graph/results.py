"""What the graph methods return."""

from dataclasses import dataclass
from typing import Literal

type Mechanism = Literal["graph_walk", "temporal", "adjacent_possible"]


@dataclass(frozen=True, slots=True)
class Node:
    id: str
    name: str
    type: str
    memory_count: int


@dataclass(frozen=True, slots=True)
class Neighbor:
    entity: str
    entity_type: str
    relation: str
    direction: Literal["incoming", "outgoing"]


@dataclass(frozen=True, slots=True)
class Entity(Node):
    aliases: list[str]
    neighbors: list[Neighbor]
    memory_ids: list[str]
    """Newest first."""


@dataclass(frozen=True, slots=True)
class Link:
    """An edge between two nodes, by id."""

    source: str
    target: str
    relation: str
    weak: bool
    """The two were only mentioned together; `relation` is then `mentioned_with`."""
    memory_count: int
    memory_ids: list[str]
    """The newest 20 of the memories behind it."""


@dataclass(frozen=True, slots=True)
class Neighbourhood:
    nodes: list[Node]
    edges: list[Link]
    center: str | None
    """The id of the entity that was asked for."""
    total_entities: int
    """How many entities there were to choose from."""


@dataclass(frozen=True, slots=True)
class GraphStats:
    entities: int
    edges: int
    avg_memories_per_entity: float


@dataclass(frozen=True, slots=True)
class Association:
    id: str
    mechanism: Mechanism
    score: float
    content: str
    """One line, which says who spoke if it comes from a message."""
    day: str
