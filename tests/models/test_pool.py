import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from recallery.errors import InvalidValue, Unavailable
from recallery.models import pool
from recallery.models.files import ENGLISH, locate
from recallery.models.pool import Models
from recallery.settings import EmbeddingSettings
from tests.mock_openai import FOREVER, Reply


def models(**settings):
    return Models(EmbeddingSettings(**settings))


def test_auto_starts_on_english_and_stores_share_one_copy():
    first, second = models(), models()
    assert (first.auto, first.default) == (True, ENGLISH)
    with ThreadPoolExecutor(4) as threads:
        loaded = list(threads.map(lambda one: one.get(ENGLISH, wait=True), [first, second] * 2))
    assert {id(embedder) for embedder in loaded} == {id(models().get(ENGLISH, wait=False))}
    assert (loaded[0].name, first.state(ENGLISH)) == (ENGLISH, "ready")


def test_a_slow_model_loads_once_while_callers_carry_on(mock):
    mock.script(Reply(delay=0.3))
    remote = models(model="m", base_url=mock.base_url)
    name = remote.default
    assert (remote.auto, remote.state(name), mock.requests) == (False, "not loaded", [])

    assert remote.get(name, wait=False) is remote.get(name, wait=False) is None
    assert remote.state(name) == "loading"
    assert remote.get(name, wait=True).name == name
    assert len(mock.requests) == 1


def test_a_model_is_not_handed_out_before_it_is_prepared(make_model):
    seen = []
    local = Models(
        EmbeddingSettings(model=str(make_model())), lambda embedder: seen.append(local.get(embedder.name, wait=False))
    )
    assert local.get(local.default, wait=True).dimensions == 16
    assert seen == [None]


def test_a_failed_load_is_retried_after_a_pause(mock, monkeypatch):
    mock.script(Reply(status=503))
    remote = models(model="m", base_url=mock.base_url)
    now = time.monotonic()
    monkeypatch.setattr(pool.time, "monotonic", lambda: now)
    for _ in range(2):
        with pytest.raises(Unavailable, match="HTTP 503"):
            remote.get(remote.default, wait=True)
    assert remote.get(remote.default, wait=False) is None
    assert remote.state(remote.default).startswith("failed: ")
    assert len(mock.requests) == 1

    now += 2
    assert remote.get(remote.default, wait=True).dimensions == 64


def test_a_damaged_model_file_is_named(make_model):
    folder = make_model()
    (folder / "model.onnx").write_bytes(b"not a graph")
    local = models(model=str(folder))
    with pytest.raises(Unavailable, match=r"model\.onnx"):
        local.get(local.default, wait=True)


def test_an_earlier_folder_model_serves_until_the_folder_changes(make_model):
    kept, replaced = (locate(str(make_model(name))).name for name in ("kept", "replaced"))
    make_model("replaced", seed=1)
    assert models().get(kept, wait=True).name == kept
    with pytest.raises(Unavailable, match="has changed"):
        models().get(replaced, wait=True)


@pytest.mark.parametrize("name", ["someone/earlier-model", "m@http://127.0.0.1:9/v1", "/gone#0123456789abcdef"])
def test_an_earlier_model_is_never_fetched(name):
    with pytest.raises(Unavailable, match="no longer"):
        models().get(name, wait=True)


def test_an_endpoint_needs_a_model_name(mock):
    with pytest.raises(InvalidValue, match=r"embedding\.model"):
        models(base_url=mock.base_url)


def test_the_process_ends_cleanly_while_models_load(mock, english):
    mock.delay = FOREVER
    script = f"""
import time
from recallery.models.pool import Models
from recallery.settings import EmbeddingSettings
for settings in (EmbeddingSettings(model="m", base_url={mock.base_url!r}), EmbeddingSettings()):
    models = Models(settings)
    models.get(models.default, wait=False)
time.sleep(0.1)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=15, check=False)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
