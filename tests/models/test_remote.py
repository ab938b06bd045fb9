import numpy as np
import pytest

from recallery.errors import Unavailable
from recallery.models.remote import RemoteEmbedder
from recallery.settings import EmbeddingSettings
from tests.mock_openai import FOREVER, Reply

KEY = "sk-very-secret"


def make(mock, **options):
    return RemoteEmbedder(EmbeddingSettings(model="m", base_url=f"{mock.base_url}/", api_key=KEY), **options)


def cosines(blob, vector):
    rows = np.frombuffer(blob, np.int8).reshape(-1, len(vector)).astype(float)
    return rows @ vector / np.linalg.norm(rows, axis=1) / np.linalg.norm(vector)


def test_each_text_gets_its_own_vector_across_batches(mock):
    embedder = make(mock)
    texts = [f"note{number}" for number in range(70)]

    blobs = embedder.embed(texts)

    assert embedder.dimensions == 64
    for text, blob in zip(texts, blobs, strict=True):
        assert cosines(blob, mock.vector(text)) == pytest.approx([1], abs=0.001)
    assert [len(request.body["input"]) for request in mock.requests[1:]] == [32, 32, 6]
    assert mock.requests[0].headers["authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize("filler", ["It rained again. ", "我每周六去图书馆看书", "x", "😀 "])
def test_a_long_text_is_sent_whole_in_small_pieces(mock, filler):
    text = f"{filler * 1500} The spare key is under the blue pot"
    (blob,) = make(mock).embed([text])

    pieces = [piece for request in mock.requests[1:] for piece in request.body["input"]]
    assert "".join(pieces) == text
    assert max(len(piece.encode()) for piece in pieces) <= 1000
    assert len(blob) == 64 * (1 + len(pieces))
    assert cosines(blob, mock.vector(pieces[-1]))[-1] > 0.999


def test_blank_text_is_never_sent(mock):
    assert list(map(len, make(mock).embed(["", " \n"]))) == [64, 64]
    assert all(text.strip() for text in mock.requests[-1].body["input"])


def test_a_server_with_tight_limits_still_embeds_everything(mock):
    mock.refuse = lambda request: sum(map(len, request.body["input"])) > 100 and Reply(status=413)
    blobs = make(mock).embed(["plums " * 150, "figs"])
    assert cosines(blobs[0], mock.vector("plums"))[0] > 0.999
    assert cosines(blobs[1], mock.vector("figs"))[0] > 0.999


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (Reply(status=401), "RECALLERY_EMBEDDING_API_KEY"),
        (Reply(status=404), "embedding.base_url"),
        (Reply(status=429), "busy"),
        (Reply(status=500), "failing"),
        (Reply(body=b""), "one vector per text"),
        (Reply(body=b'{"data": []}'), "one vector per text"),
        (Reply(body=b'{"data": [{"embedding": [NaN]}]}'), "one vector per text"),
        (Reply(body=b'{"data": [{"embedding": [1, 2]}]}'), "2 numbers, not 64"),
        (Reply(trickle=True), "within 0.5 seconds"),
    ],
)
def test_a_bad_reply_names_the_cause_and_never_the_key(mock, reply, message):
    embedder = make(mock, timeout_secs=0.5)
    mock.refuse = lambda request: reply
    with pytest.raises(Unavailable, match=message) as caught:
        embedder.embed(["text"])
    assert KEY not in str(caught.value)


def test_a_silent_server_does_not_hold_up_every_caller(mock):
    embedder = make(mock, timeout_secs=0.5)
    mock.script(Reply(delay=FOREVER))
    for _ in range(3):
        with pytest.raises(Unavailable, match="did not answer"):
            embedder.embed(["text"])
    assert len(mock.requests) == 2


def test_secrets_in_the_address_stay_out_of_the_name(mock):
    url = f"http://ana:{KEY}@127.0.0.1:{mock.port}/v1?key={KEY}"
    embedder = RemoteEmbedder(EmbeddingSettings(model="m", base_url=url))
    assert embedder.name == f"m@{mock.base_url}"
    assert mock.requests[0].path == f"/v1/embeddings?key={KEY}"
