"""Brings stored memories up to date after Recallery, or the model behind a remote name, has changed."""

import logging

import numpy as np

from recallery.core import Core, Scope
from recallery.jobs.backlog import UPGRADE, queue_where
from recallery.language.terms import ANALYSER_VERSION
from recallery.models.embedder import Embedder
from recallery.storage import memories, streams, upkeep, workers
from recallery.writing import drafts
from recallery.writing.embedding import EMBED, SWITCH, embed

log = logging.getLogger(__name__)

_SAME_MODEL_COSINE = 0.9


def queue_upgrades(core: Core, selection: streams.Selection) -> None:
    """Queue a job for each memory that older rules have read. Only what changed since the last look is checked."""
    name = f"upgrade {drafts.RULES_VERSION}.{ANALYSER_VERSION}"
    with core.database.read() as connection:
        behind = workers.behind(connection, name, selection)
    for each in behind:
        core.require_open()
        queue_where(core, each.stream, UPGRADE, upkeep.outdated(each.mark, drafts.RULES_VERSION, ANALYSER_VERSION))
    if behind:
        with core.database.write() as connection:
            workers.set_marks(connection, name, {each.stream: each.counter for each in behind})


def check_remote_model(core: Core, embedder: Embedder) -> None:
    """A server can swap its model and keep the name. Then the stored vectors go, before any is compared with a new one.

    Streams are cleared in the order of their ids and the last is among those sampled, so a kill halfway is noticed.
    """
    with core.database.snapshot() as connection:
        samples = upkeep.oldest_vectors(connection, embedder.name)
        rows = [memories.at(connection, stream, [seq])[0] for stream, seq, _ in samples]
        found = streams.find(connection, streams.among())
    if not rows or all(_alike(old[2], new) for old, new in zip(samples, embed(embedder, rows), strict=True)):
        return
    log.warning("the embedding model %s makes other vectors than before; embedding every memory again", embedder.name)
    for stream in (stream for stream in found if embedder.name in (stream.model, stream.next_model)):
        with core.change(Scope(stream.id)) as change:
            upkeep.drop_vectors_of(change, embedder.name)
            change.queue_all(EMBED if change.stream.model == embedder.name else SWITCH)


def _alike(old: bytes, new: bytes) -> bool:
    a, b = (np.frombuffer(data, np.int8).astype(np.float32) for data in (old, new))
    return len(a) == len(b) and bool(a @ b >= _SAME_MODEL_COSINE * np.linalg.norm(a) * np.linalg.norm(b))
