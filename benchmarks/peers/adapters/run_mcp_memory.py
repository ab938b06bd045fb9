"""mcp-memory-service on sqlite-vec, in the search mode that the job names."""
# The peer is installed only in its own environment.
# mypy: disable-error-code="import-not-found"

import json
from pathlib import Path

from mcp_memory_service.embeddings.onnx_embeddings import ONNXEmbeddingModel
from mcp_memory_service.models.memory import Memory
from mcp_memory_service.storage.sqlite_vec import SqliteVecMemoryStorage
from mcp_memory_service.utils.hashing import generate_content_hash

from benchmarks.peers.adapters.harness import Adapter, Json, entries, main, require

BATCH = 16


class McpMemory(Adapter):
    async def open(self, name: str) -> None:
        self._place_model()
        # Keyword candidates come from the whole database, so each case has its own.
        self.storage = SqliteVecMemoryStorage(str(Path(f"{name}.db").absolute()))
        await self.storage.initialize()
        self.cleanup.push_async_callback(self.storage.close)

    async def add(self, conversations: list[Json]) -> None:
        # It refuses a repeated text, so the first message with that text stands for it.
        memories: dict[str, Memory] = {}
        for entry in entries(conversations):
            key = generate_content_hash(entry.text)
            if key not in memories:
                memories[key] = Memory(entry.text, key, metadata={"id": entry.id}, created_at=entry.date.timestamp())
        self.ids = {key: memory.metadata["id"] for key, memory in memories.items()}
        # A batch is padded to its longest text, so texts of similar length go fastest.
        ordered = sorted(memories.values(), key=lambda memory: len(memory.content))
        for start in range(0, len(ordered), BATCH):
            for stored, reason in await self.storage.store_batch(ordered[start : start + BATCH]):
                require(stored, reason)

    async def search(self, text: str, date: str | None) -> list[str]:
        reply = await self.storage.search_memories(text, mode=self.job["options"]["mode"], limit=10)
        require("error" not in reply, reply.get("error"))
        return [self.ids[hit["content_hash"]] for hit in reply["memories"]]

    async def verify(self, conversations: list[Json]) -> None:
        require(isinstance(self.storage.embedding_model, ONNXEmbeddingModel), "it is not using the ONNX model")
        best, *_ = await self.storage.retrieve_hybrid(next(entries(conversations)).text)
        require(best.debug_info.get("backend") == "hybrid-rrf", "it is not fusing by rank")
        require(best.debug_info["consensus"], "its keyword or vector search finds nothing")

    def _place_model(self) -> None:
        """Put the shared model where it looks for its own copy, with padding to a fixed length turned off."""
        folder = ONNXEmbeddingModel.DOWNLOAD_PATH / ONNXEmbeddingModel.EXTRACTED_FOLDER_NAME
        if folder.exists():
            return
        folder.mkdir(parents=True)
        source = Path(self.job["embedder"])
        (folder / "model.onnx").symlink_to(source / "onnx" / "model.onnx")
        tokenizer = json.loads((source / "tokenizer.json").read_bytes())
        (folder / "tokenizer.json").write_text(json.dumps(tokenizer | {"padding": None}))


if __name__ == "__main__":
    main(McpMemory)
