"""What each kind of job does. The slow part runs first, with no lock; the part that it returns runs in the commit."""

from collections.abc import Callable, Sequence

from recallery.core import Core
from recallery.models.embedder import Embedder
from recallery.storage.change import Change
from recallery.storage.rows import Row
from recallery.writing import drafts
from recallery.writing.admission import admit_facts
from recallery.writing.embedding import embed, finish_move, novelty
from recallery.writing.policy import Policy

type Commit = Callable[[Change, Sequence[Row]], None]
"""Saves the results for those of the rows whose job is still open, as they are now."""


def embed_rows(embedder: Embedder, rows: Sequence[Row]) -> Commit:
    vectors = dict(zip((row.seq for row in rows), embed(embedder, rows), strict=True))

    def commit(change: Change, still_open: Sequence[Row]) -> None:
        stream = change.stream
        if embedder.name not in (stream.model, stream.next_model):
            return
        done = {row.seq: vectors[row.seq] for row in still_open}
        if done and embedder.name == stream.model:
            values = novelty(change.connection, embedder, stream.id, still_open[0].seq, list(done.values()))
            change.update_many(
                {
                    row.seq: {"importance": value, "first_importance": value}
                    for row, value in zip(still_open, values, strict=True)
                    if value != row.importance
                    and not (row.importance_given or row.importance_imported or row.boosted or row.gain)
                }
            )
        change.set_vectors(embedder.name, done)
        finish_move(change)

    return commit


def read_rows(core: Core, rows: Sequence[Row]) -> Commit:
    links = {row.seq: drafts.read_links(core, row) for row in rows}
    notes = {row.seq: {"entities": row.entities, "read_version": row.read_version} for row in rows}
    facts = {row.seq: drafts.draft_facts(core, row) for row in rows if row.status == "active"}

    def commit(change: Change, still_open: Sequence[Row]) -> None:
        ready = [row for row in still_open if row.wants_facts and row.status == "active" and row.seq in facts]
        drawn = {row.seq for row in ready}
        change.set_links({row.seq: links[row.seq] for row in still_open})
        change.update_many(
            {row.seq: notes[row.seq] | {"wants_facts": row.wants_facts and row.seq not in drawn} for row in still_open}
        )
        admit_facts(core, change, Policy(change, trusted=True), [(row, f) for row in ready for f in facts[row.seq]])

    return commit
