"""A store goes on by keyword while its model is damaged or slow to come."""

import os
import shutil
import sys

import anyio
import pytest
from mcp import Client, StdioServerParameters

from recallery.models.files import ENGLISH, locate
from tests.mock_openai import FOREVER, MockOpenAI
from tests.support import texts


@pytest.mark.database("sqlite")
def test_a_damaged_model_file_is_named_and_nothing_is_lost(open_memory, tmp_path):
    sound, folder = locate(ENGLISH), tmp_path / "model"
    folder.mkdir()
    shutil.copyfile(sound.tokenizer, folder / "tokenizer.json")
    (folder / "model.onnx").write_bytes(sound.onnx.read_bytes()[:100_000])
    with open_memory(embedding={"model": str(folder)}) as damaged:
        damaged.store("I play the violin")
        found = damaged.search("violin")

        assert texts(found) == ["I play the violin"]
        assert "model.onnx" in " ".join(found.warnings)
        assert "model.onnx" in " ".join(damaged.embed_missing().errors)

    shutil.copyfile(sound.onnx, folder / "model.onnx")
    mended = open_memory(embedding={"model": str(folder)})

    assert mended.embed_missing().errors == []
    assert mended.search("musical instrument").hits[0].vector_score > 0.3


def test_a_first_start_over_stdio_does_not_wait_for_the_model(data_dir):
    arguments = ["-m", "recallery", "mcp", "--data-dir", str(data_dir)]

    async def talk(environment):
        async with Client(StdioServerParameters(command=sys.executable, args=arguments, env=environment)) as client:
            assert len((await client.list_tools()).tools) == 15
            await client.call_tool("memory_store", {"content": "I play the violin"})
            found = await client.call_tool("memory_search", {"query": "violin"})
            return found.content[0].text, (await client.call_tool("memory_status", {})).content[0].text

    with MockOpenAI() as embedder:
        embedder.delay = FOREVER
        settings = {"RECALLERY_EMBEDDING_BASE_URL": embedder.base_url, "RECALLERY_EMBEDDING_MODEL": "slow"}
        found, status = anyio.run(talk, os.environ | settings)

    assert "] I play the violin (" in found
    assert status.endswith(": loading")
