"""The entities that a stream's memories name, and the relations between them."""

from recallery.graph.feature import Graph
from recallery.graph.results import entity_id

__all__ = ["Graph", "entity_id"]
