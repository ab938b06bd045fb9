"""The entities that a stream's memories name, and the relations between them."""

from recallery.graph.feature import Graph

__all__ = ["Graph"]
