from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from recallery.models.files import MULTILINGUAL, locate
from recallery.models.onnx_embedder import OnnxEmbedder


def vectors(files, texts):
    embedder = OnnxEmbedder(files)
    rows = np.array([np.frombuffer(blob[: embedder.dimensions], np.int8) for blob in embedder.embed(texts)], float)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def test_a_built_graph_agrees_with_the_published_one(english):
    # Unequal lengths share a batch, so a wrong padding mask would show.
    texts = ["Tea", "The cat is called Miso", "We drove from Porto to Ghent in the rain and " * 6]
    built = locate("sentence-transformers/all-MiniLM-L6-v2")
    assert built.onnx != english.onnx
    assert (vectors(built, texts) * vectors(english, texts)).sum(axis=1).min() > 0.97


def test_the_multilingual_model_matches_across_languages():
    english = ["My cat likes milk", "I work in a hospital", "The train leaves at noon"]
    others = ["Mój kot lubi mleko", "Trabalho num hospital", "Поезд отправляется в полдень"]
    rows = vectors(locate(MULTILINGUAL), english + others)
    assert list((rows[:3] @ rows[3:].T > 0.7).nonzero()[1]) == [0, 1, 2]


@pytest.mark.parametrize("saved", [{"prefix": "bert."}, {"dtype": np.float16}])
def test_other_ways_to_save_the_weights_give_the_same_vectors(make_model, saved):
    usual, other = locate(str(make_model("usual"))), locate(str(make_model("other", **saved)))
    assert (vectors(usual, ["green bike"]) * vectors(other, ["green bike"])).sum() > 0.99


def test_builders_that_race_leave_one_whole_file(make_model):
    folder = str(make_model())
    with ThreadPoolExecutor(3) as threads:
        (files,) = set(threads.map(locate, [folder] * 3))
    assert list(files.cache_dir.iterdir()) == [files.onnx]
    assert vectors(files, ["green bike"]).shape == (1, 16)
