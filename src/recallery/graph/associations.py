"""Memories that a search would not return, but that its best hits lead to."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

import numpy as np

from recallery.core import Core, Scope
from recallery.graph.results import Association, Mechanism
from recallery.prompts import sources
from recallery.prompts.repeats import Told
from recallery.prompts.statements import attributed
from recallery.prompts.telling import Teller
from recallery.records import COMMON_USER, DAY, Hit
from recallery.search.filters import Filters, in_scope
from recallery.search.service import fresh_index
from recallery.storage import memories
from recallery.storage import search as reads
from recallery.storage.graph import View

_SEEDS, _TOP_HITS = 3, 5
_WEAK_SEED, _GOOD_HIT, _ODDS_SHARE = 0.3, 0.45, 0.1
_TEXT_TOKENS = 120
_ENTITIES_PER_SEED, _HOPS_PER_ENTITY, _MEMORIES_PER_ENTITY = 5, 5, 20
_SECOND_HOP = 0.6
_NEAR_SECS = 7 * DAY
_LEAST_LIKENESS = 0.2

type Leads = Iterator[tuple[float, Hit]]


@dataclass(frozen=True, slots=True)
class _Walk:
    core: Core
    scope: Scope
    seed: Hit
    limit: int

    def by_graph(self) -> Leads:
        """Memories that name the seed's entities, or entities one relation away. A rare entity counts for more."""
        scores: dict[int, float] = {}
        with self.core.database.read() as connection:
            view = View(connection, self.scope.stream, self.scope.user_id, self.core.now())
            for key, weight in self._entities(view).items():
                supports = view.supports([key], _MEMORIES_PER_ENTITY)
                for support in supports:
                    scores[support.seq] = max(scores.get(support.seq, 0), weight / math.log2(2 + len(supports) / 2))
        return self._read(scores)

    def by_time(self) -> Leads:
        """Memories of what happened within a week of the seed, nearest first."""
        with self.core.database.read() as connection:
            row = memories.get(connection, self.seed.id)
        with fresh_index(self.core, self.scope.stream) as index:
            if index is None or row is None:
                return iter(())
            table = index.documents
            apart = np.abs(table["occurs_from"] - row.occurs_from)
            mask = in_scope(index, table, Filters(for_prompt=True), self.scope.user_id, None) & ~table["superseded"]
            near = (mask & (apart <= _NEAR_SECS)).nonzero()[0]
            seqs = table["seq"][near]
        # A whole conversation shares one date, so the order of arrival counts too.
        scores = 0.6 * np.exp(-apart[near] / (3 * DAY)) * (0.5 + 0.5 / np.sqrt(1 + np.abs(seqs - row.seq)))
        best = np.argsort(-scores, kind="stable")[: self.limit]
        return self._read(dict(zip(seqs[best].tolist(), scores[best].tolist(), strict=True)))

    def by_meaning(self) -> Leads:
        """Memories that resemble the seed rather than the query."""
        hits = sources.search(self.core, [self.scope], self.seed.content, self.limit)
        return ((likeness, hit) for hit in hits if (likeness := hit.vector_score or hit.score) >= _LEAST_LIKENESS)

    def _entities(self, view: View) -> dict[str, float]:
        # Nearly everything is about whoever speaks, so a path through them says nothing.
        speaker = (self.seed.speaker or "user").casefold()
        own = [key for key in self.seed.entities or () if key != speaker][:_ENTITIES_PER_SEED]
        weights = dict.fromkeys(own, 1.0)
        for key in own:
            edges = [edge for edge, user_id in view.edges_of(key) if _may_meet(user_id, self.seed.user_id)]
            for edge in edges[:_HOPS_PER_ENTITY]:
                for end in {edge.subject, edge.object} - {speaker}:
                    weights.setdefault(end, _SECOND_HOP)
        return weights

    def _read(self, scores: dict[int, float]) -> Leads:
        best = sorted(scores, key=lambda seq: (scores[seq], seq), reverse=True)[: self.limit]
        found = reads.hits(self.core.database, self.scope.stream, best)[1]
        return ((scores[seq], hit) for seq, hit in found.items())


MECHANISMS: dict[str, tuple[Mechanism, Callable[[_Walk], Leads]]] = {
    "graph": ("graph_walk", _Walk.by_graph),
    "temporal": ("temporal", _Walk.by_time),
    "adjacent": ("adjacent_possible", _Walk.by_meaning),
}


def associate(core: Core, scope: Scope, query: str, mechanisms: Sequence[str], count: int) -> list[Association]:
    """The mechanisms take turns, so that one with high scores cannot crowd the others out."""
    hits = sources.search(core, [scope], query, _TOP_HITS).hits
    if not hits or hits[0].score < _WEAK_SEED:
        return []
    top = sources.convincing(hits, _GOOD_HIT, _ODDS_SHARE) or hits[:1]
    top_ids = {hit.id for hit in top}
    teller = Teller(core, _TEXT_TOKENS)
    told_before = Told()
    for told in teller.of_hits(top):
        told_before.add(told)
    walks = [_Walk(core, scope, seed, 2 * count + 2 * _TOP_HITS) for seed in top[:_SEEDS]]

    def follow(label: Mechanism, leads: Callable[[_Walk], Leads]) -> Iterator[Association]:
        found = [
            replace(hit, score=round(score * walk.seed.score, 4))
            for walk in walks
            for score, hit in leads(walk)
            if top_ids.isdisjoint((hit.id, hit.source_id)) and _may_meet(hit.user_id, walk.seed.user_id)
        ]
        for told in teller.of_hits(sorted(found, key=lambda hit: hit.score, reverse=True)):
            asks = told.quoted and told.text.endswith(("?", "？"))
            if not asks and told_before.add(told):
                yield Association(told.note.id, label, told.score, attributed(told), told.note.day.isoformat())

    chosen: list[Association] = []
    for turn in zip_longest(*(follow(*MECHANISMS[name]) for name in mechanisms)):
        chosen += sorted(filter(None, turn), key=lambda each: each.score, reverse=True)
        if len(chosen) >= count:
            break
    return sorted(chosen[:count], key=lambda each: each.score, reverse=True)


def _may_meet(one: str, other: str) -> bool:
    """No path leads from one user's memories to another's."""
    return one == other or COMMON_USER in (one, other)
