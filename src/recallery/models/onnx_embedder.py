"""A sentence-embedding model run locally by ONNX Runtime."""

import os
import re
from collections.abc import Iterator, Sequence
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

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n")
_SHORT_TOKENS = 64  # a text this short ranks as well with one vector as with one for each sentence
_LEAST_TOKENS = 8  # a shorter sentence, such as a list's number, joins the next
_MOST_TOKENS = 128  # small models are trained on texts no longer than this, and blur longer ones
_BATCH_TOKENS = 512  # larger batches are no faster, and the runtime never gives their memory back
_TEXTS_AT_ONCE = 256
_MAX_THREADS = 4


class OnnxEmbedder:
    """Embeds a short text whole, and a long one sentence by sentence, so that no remark is drowned by the rest."""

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
        self._room = min(files.max_tokens, _MOST_TOKENS) - len(framed) + len(bare)
        self.dimensions: int = self._run([bare]).shape[1]

    def token_ids(self, text: str) -> list[int]:
        """The text's word pieces. Text that spells a special token, such as `[SEP]`, stays text."""
        return self.tokenizer.encode(text, add_special_tokens=False, encode_special_tokens=True).ids

    def embed(self, texts: Sequence[str]) -> list[bytes]:
        """One blob per text: its vector, then one for each sentence of a long text."""
        blobs = []
        for some in batched(texts, _TEXTS_AT_ONCE, strict=False):
            parts = [self._parts(text) for text in some]
            vectors, start = self._vectors(list(chain.from_iterable(parts))), 0
            for of_text in parts:
                rows = vectors[start : start + len(of_text)]
                blobs.append(quantise(rows if len(rows) == 1 else np.vstack([rows.sum(axis=0), rows])).tobytes())
                start += len(rows)
        return blobs

    def embed_pieces(self, ids: Sequence[int]) -> NDArray[np.float32]:
        """What the model makes of each word piece on its own."""
        return self._vectors([[piece] for piece in ids])

    def _parts(self, text: str) -> list[list[int]]:
        sentences = [self.token_ids(sentence) for sentence in _SENTENCE_END.split(text)]
        if sum(map(len, sentences)) <= min(_SHORT_TOKENS, self._room):
            return [list(chain.from_iterable(sentences))]
        joined: list[list[int]] = [[]]
        for sentence in sentences:
            if len(joined[-1]) >= _LEAST_TOKENS:
                joined.append([])
            joined[-1] += sentence
        return [list(part) for sentence in joined for part in batched(sentence, self._room, strict=False)]

    def _vectors(self, parts: list[list[int]]) -> NDArray[np.float32]:
        """A row for each part. Parts of like length share a batch, so little is spent on padding."""
        if len(parts) == 1:
            return self._run(parts)
        vectors = np.empty((len(parts), self.dimensions), np.float32)

        def fill(batch: list[int]) -> None:
            vectors[batch] = self._run([parts[i] for i in batch])

        batches = list(_batches([len(part) + 2 for part in parts]))
        with ThreadPoolExecutor(min(os.process_cpu_count() or 1, _MAX_THREADS)) as threads:
            list((threads.map if len(batches) > 1 else map)(fill, batches))
        return vectors

    def _run(self, parts: list[list[int]]) -> NDArray[np.float32]:
        """Token states are summed, not averaged, so that a sum of parts weighs each by its length."""
        rows = [[*self._opening, *part, *self._closing] for part in parts]
        ids, attention, types = np.zeros((3, len(rows), max(1, *map(len, rows))), np.int64)
        for i, row in enumerate(rows):
            ids[i, : len(row)] = row
            attention[i, : len(row)] = 1
        known = {"input_ids": ids, "attention_mask": attention}
        states: NDArray[np.float32]
        (states,) = self._session.run(self._output, {name: known.get(name, types) for name in self._inputs})
        if states.ndim == 2:  # the graph pools by itself
            return states
        if self.files.pooling == "cls":
            return states[:, 0]
        sums: NDArray[np.float32] = attention[:, None].astype(np.float32) @ states
        return sums[:, 0]


def _batches(sizes: list[int]) -> Iterator[list[int]]:
    """Indices from the smallest size up, in groups that fit a batch once they are padded."""
    batch: list[int] = []
    for i in sorted(range(len(sizes)), key=sizes.__getitem__):
        if batch and (len(batch) + 1) * sizes[i] > _BATCH_TOKENS:
            yield batch
            batch = []
        batch.append(i)
    yield batch
