"""Ranks a stream's memories for a query. Arrays in, arrays out: nothing here knows of storage."""

from recallery.ranking.corpus import Corpus, Document, embedding_text
from recallery.ranking.query import Query
from recallery.ranking.scoring import Ranked, rank

__all__ = ["Corpus", "Document", "Query", "Ranked", "embedding_text", "rank"]
