"""What each kind of job does. The slow part runs first, with no lock; the part that it returns runs in the commit."""

import logging
from collections.abc import Callable, Sequence

from recallery.core import Core
from recallery.language.terms import ANALYSER_VERSION, analyse
from recallery.models.embedder import Embedder
from recallery.storage.change import Change
from recallery.storage.rows import Row
from recallery.writing import drafts
from recallery.writing.admission import admit_facts, queue_llm
from recallery.writing.embedding import embed, finish_move, novelty
from recallery.writing.policy import Policy

log = logging.getLogger(__name__)

type Commit = Callable[[Change, Sequence[Row]], None]
"""Saves the results for those of the rows whose job is still open, as they are now."""


def embed_rows(embedder: Embedder, rows: Sequence[Row], *, first_time: bool = True) -> Commit:
    vectors = dict(zip((row.seq for row in rows), embed(embedder, rows), strict=True))

    def commit(change: Change, still_open: Sequence[Row]) -> None:
        stream = change.stream
        if embedder.name not in (stream.model, stream.next_model):
            return
        done = {row.seq: vectors[row.seq] for row in still_open}
        if first_time and done and embedder.name == stream.model:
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
    links, facts = {}, {}
    for row in rows:
        try:
            found = drafts.draft_facts(core, row) if row.status == "active" else None
            links[row.seq] = drafts.read_links(core, row)
        except Exception as error:
            # It would fail again, and take its batch and every waiting search with it. The message may quote the text.
            log.error("memory %s stays unread, as the rules failed on it with %s", row.id, type(error).__name__)
            continue
        if found is not None:
            facts[row.seq] = found
    notes = {row.seq: {"entities": row.entities, "read_version": row.read_version} for row in rows}
    relations = {row.seq: row.relations for row in rows}

    def commit(change: Change, still_open: Sequence[Row]) -> None:
        # Whoever gave a row more relations meanwhile has read it too.
        still_open = [row for row in still_open if row.seq in links and row.relations == relations[row.seq]]
        ready = [row for row in still_open if row.wants_facts and row.status == "active" and row.seq in facts]
        drawn = {row.seq for row in ready}
        change.set_links({row.seq: links[row.seq] for row in still_open})
        change.update_many(
            {row.seq: notes[row.seq] | {"wants_facts": row.wants_facts and row.seq not in drawn} for row in still_open}
        )
        queue_llm(core, change, ready)
        admit_facts(core, change, Policy(change, trusted=True), [(row, f) for row in ready for f in facts[row.seq]])

    return commit


def upgrade_rows(core: Core, rows: Sequence[Row]) -> Commit:
    commit_reading = read_rows(core, rows)
    analyses = {row.seq: {"analysis": analyse(row.content), "analyser": ANALYSER_VERSION} for row in rows}

    def commit(change: Change, still_open: Sequence[Row]) -> None:
        commit_reading(change, still_open)
        change.update_many({row.seq: analyses[row.seq] for row in still_open})

    return commit
