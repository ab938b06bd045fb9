"""A sentence-embedding model run locally by ONNX Runtime."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import batched, chain
from typing import TYPE_CHECKING

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from recallery.errors import Unavailable
from recallery.models.embedder import quantise

if TYPE_CHECKING:
    from recallery.models.files import ModelFiles

type Window = list[list[int]]
"""What the model reads in one go: the token ids of consecutive spans of a text."""

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n")
_WINDOW_TOKENS = 128  # small models are trained on texts no longer than this, and blur longer ones
_SHORT_TOKENS = 64  # a text this short ranks as well with one vector as with one for each sentence
_SPAN_TOKENS = 24
_BATCH_TOKENS = 512  # larger batches are no faster, and the runtime never gives their memory back
_TEXTS_AT_ONCE = 256
_MAX_THREADS = 4


class OnnxEmbedder:
    """Embeds a text and its sentences in the same pass of the model."""

    def __init__(self, files: ModelFiles) -> None:
        self.name = files.name
        self.files = files
        options = onnxruntime.SessionOptions()
        # One thread a run: a query never waits for a pool, and bulk work runs whole batches side by side.
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False
        try:
            self._session = onnxruntime.InferenceSession(files.onnx, options, providers=["CPUExecutionProvider"])
            tokenizer = Tokenizer.from_file(str(files.tokenizer))
        except Exception as error:  # neither library has a base class for its errors
            raise Unavailable(
                f"The files of the model {files.name} cannot be read. Delete or replace {files.onnx} "
                f"and {files.tokenizer}. ({error})"
            ) from error
        tokenizer.padding = tokenizer.truncation = None
        self.tokenizer = tokenizer.compile()
        self._inputs = [node.name for node in self._session.get_inputs()]
        self._output = [self._session.get_outputs()[0].name]
        framed, bare = self.tokenizer.encode("a").ids, self.token_ids("a")
        start = framed.index(bare[0])
        self._opening, self._closing = framed[:start], framed[start + len(bare) :]
        self._room = min(files.max_tokens, _WINDOW_TOKENS) - len(framed) + len(bare)
        self.dimensions: int = self._run([[bare]])[0].shape[1]

    def token_ids(self, text: str) -> list[int]:
        """The text's word pieces. Text that spells a special token, such as `[SEP]`, stays text."""
        return self.tokenizer.encode(text, add_special_tokens=False, encode_special_tokens=True).ids

    def embed(self, texts: Sequence[str]) -> list[bytes]:
        """One blob per text: its vector, then one per span of sentences if there are several."""
        blobs = []
        for some in batched(texts, _TEXTS_AT_ONCE, strict=False):
            windows = [self._windows(text) for text in some]
            pooled = iter(self._pool(list(chain.from_iterable(windows))))
            blobs += [_blob(np.concatenate([next(pooled) for _ in of_text])) for of_text in windows]
        return blobs

    def embed_pieces(self, ids: Sequence[int]) -> NDArray[np.float32]:
        """What the model makes of each word piece on its own."""
        return np.concatenate(self._pool([[[piece]] for piece in ids]))

    def _windows(self, text: str) -> list[Window]:
        sentences = [
            list(part)
            for sentence in _SENTENCE_END.split(text)
            for part in batched(self.token_ids(sentence), self._room, strict=False)
        ]
        if sum(map(len, sentences)) <= min(_SHORT_TOKENS, self._room):
            return [[list(chain.from_iterable(sentences))]]
        return [self._spans(group) for group in _fill(sentences, len, self._room)]

    def _spans(self, sentences: list[list[int]]) -> Window:
        """Join short sentences, which say too little to be worth a vector. A CLS model has one vector a window."""
        least = _SPAN_TOKENS if self.files.pooling == "mean" else self._room
        spans: Window = [[]]
        for sentence in sentences:
            if len(spans[-1]) >= least:
                spans.append([])
            spans[-1] += sentence
        if len(spans) > 1 and len(spans[-1]) < least // 2:
            spans[-2:] = [spans[-2] + spans[-1]]
        return spans

    def _pool(self, windows: list[Window]) -> list[NDArray[np.float32]]:
        """Each window's span vectors. Windows of like length share a batch, so little is spent on padding."""
        sizes = [sum(map(len, window)) + 2 for window in windows]
        order = sorted(range(len(windows)), key=sizes.__getitem__)
        batches = [[windows[i] for i in batch] for batch in _fill(order, sizes.__getitem__, _BATCH_TOKENS)]
        if len(batches) == 1:
            results = [self._run(batches[0])]
        else:
            with ThreadPoolExecutor(min(os.process_cpu_count() or 1, _MAX_THREADS)) as threads:
                results = list(threads.map(self._run, batches))
        by_index = dict(zip(order, chain.from_iterable(results), strict=True))
        return [by_index[i] for i in range(len(windows))]

    def _run(self, windows: list[Window]) -> list[NDArray[np.float32]]:
        rows = [[*self._opening, *chain.from_iterable(window), *self._closing] for window in windows]
        ids, attention, types = np.zeros((3, len(rows), max(1, *map(len, rows))), np.int64)
        for i, row in enumerate(rows):
            ids[i, : len(row)] = row
            attention[i, : len(row)] = 1
        known = {"input_ids": ids, "attention_mask": attention}
        (states,) = self._session.run(self._output, {name: known.get(name, types) for name in self._inputs})
        if states.ndim == 2:  # the graph pools by itself
            return list(states[:, None])
        if self.files.pooling == "cls":
            return list(states[:, :1].copy())
        return [
            np.add.reduceat(state[: len(row) or 1], self._starts(window))
            for state, row, window in zip(states, rows, windows, strict=True)
        ]

    def _starts(self, window: Window) -> list[int]:
        starts, at = [0], len(self._opening)
        for span in window[:-1]:
            at += len(span)
            starts.append(at)
        return starts


def _fill[T](items: list[T], size: Callable[[T], int], room: int) -> Iterator[list[T]]:
    """Consecutive groups of items, each as large as fits the room."""
    group: list[T] = []
    used = 0
    for item in items:
        if group and used + size(item) > room:
            yield group
            group, used = [], 0
        group.append(item)
        used += size(item)
    if group:
        yield group


def _blob(spans: NDArray[np.float32]) -> bytes:
    rows = spans if len(spans) == 1 else np.vstack([spans.sum(axis=0), spans])
    return quantise(rows).tobytes()
