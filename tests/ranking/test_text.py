from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recallery.errors import Unavailable
from recallery.language.terms import ANALYSER_VERSION, LAST_MARK, Trait, analyse, unpack, words
from recallery.models.onnx_embedder import OnnxEmbedder
from recallery.ranking import Query


@given(st.text())
def test_a_query_and_a_stored_text_get_the_same_terms(text):
    terms, (size,), _ = unpack([analyse(text)])
    assert size == len(terms)
    assert terms[-1] <= LAST_MARK
    assert terms[terms > LAST_MARK].tolist() == [word.term for word in words(text)]


def test_the_stored_format_changes_only_with_the_version():
    assert (ANALYSER_VERSION, analyse("I bought 2 łódki. 京都?")) == (
        2,
        "SwAAAMNw0GLSWnWVDnivCyLqQqEDAAAA5nVNhIrYkXk6MmwFBQAAAA==",
    )


@pytest.mark.parametrize(
    ("text", "traits"),
    [
        ("Really? Good.", Trait(0)),
        ("Good. Really?", Trait.ASKS),
        ("I never met Ana", Trait.FIRST_PERSON | Trait.NEGATION | Trait.NAME),
        ("Three came yesterday", Trait.NUMBER | Trait.TIME),
    ],
)
def test_traits(text, traits):
    assert Trait(int(unpack([analyse(text)])[2][0]) & sum(Trait)) == traits


@pytest.mark.parametrize(
    ("query", "kind"),
    [
        ("my editor", "simple"),
        ("which editor theme suits long evening coding", "medium"),
        ("compare the billing service retry logic with the search indexer queue design", "complex"),
        ("what did I cook last week", "temporal"),
        ("Kiedy mam dentystę?", "temporal"),
        ("How many bikes do I own?", "aggregation"),
        ("Quantos gatos eu tenho?", "aggregation"),
        ("what do you know about me", "profile"),
    ],
)
def test_query_kind(query, kind):
    assert Query.parse(query, 1_781_000_000).kind == kind


def test_a_very_long_query_keeps_the_question_at_its_end():
    query = Query.parse(" ".join(f"w{n}" for n in range(100_000)) + " where is the boat", 0)
    assert query.topic[-1].text == "boat"
    assert len(query.topic) <= 48


def rows(embedder, blob):
    vectors = np.frombuffer(blob, np.int8).reshape(-1, embedder.dimensions).astype(float)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def test_a_batch_keeps_its_order_and_no_text_is_cut(english):
    texts = ["", "I like figs", "word " * 1000, *(f"Fact {n} is about {'very ' * n}old boats" for n in range(40))]
    together = [rows(english, blob) for blob in english.embed(texts)]
    for text, vectors in zip(texts, together, strict=True):
        assert rows(english, english.embed([text])[0])[0] @ vectors[0] > 0.9
    assert [len(vectors) for vectors in together[:3]] == [1, 1, 9]


def test_a_damaged_model_is_reported(english, tmp_path):
    (tmp_path / "model.onnx").write_bytes(b"not a model")
    with pytest.raises(Unavailable, match=r"model\.onnx"):
        OnnxEmbedder(replace(english.files, onnx=tmp_path / "model.onnx"))
