"""Every release must open, whole, a store of each format that was ever released. Never rewrite these files."""

import gzip
import json
from pathlib import Path

import pytest

from recallery.storage.schema import REVISION
from tests.support import texts

FORMATS = Path(__file__).with_name("formats")
NAMES = sorted(file.name.removesuffix(".db.gz") for file in FORMATS.glob("*.db.gz"))

pytestmark = pytest.mark.database("sqlite")


def test_todays_format_has_its_sample():
    assert REVISION in NAMES


@pytest.mark.parametrize("name", NAMES)
def test_a_released_store_opens_whole(open_memory, data_dir, name):
    data_dir.mkdir()
    (data_dir / "recallery.db").write_bytes(gzip.decompress((FORMATS / f"{name}.db.gz").read_bytes()))
    written = [json.loads(line) for line in (FORMATS / f"{name}.jsonl").read_bytes().splitlines()]

    memory = open_memory()

    for then, now in zip(written, map(json.loads, memory.transfer.export()), strict=True):
        assert then.items() <= now.items()
    assert texts(memory.search("my pet", metadata={"tags": "b"})) == ["The cat is called Miso"]
    assert memory.search("dog")[0].event_date == "2026-03-09"
    assert memory.search("where do I live?", valid_at=1_700_000_000)[0].content == "I live in Porto"
    assert memory.graph.entity("marta").neighbors[0].relation == "manages"
    assert len(memory.review.pending()) == 2
    assert memory.review.settings("helpdesk").max_memories == 7
    assert memory.authenticate("a-key-for-this-test").is_admin
    assert memory.store("I have moved to Ghent").flags == ["duplicate"]
    assert len(memory.store("I live in Graz").superseded) == 1
    assert memory.ingest([{"id": "1", "content": "Sent again"}], conversation_id="catch-up").stored == 0


@pytest.mark.parametrize("name", NAMES)
def test_a_released_export_is_imported_whole(memory, name):
    export = FORMATS / f"{name}.jsonl"

    assert memory.transfer.import_path(export).stored == len(export.read_bytes().splitlines())
