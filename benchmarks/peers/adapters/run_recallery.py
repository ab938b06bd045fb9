"""Recallery with its default settings."""

from contextlib import AsyncExitStack

from benchmarks.peers.adapters.harness import Adapter, Json, main, require
from benchmarks.recall import scratch_memory


class Recallery(Adapter):
    def __init__(self, job: Json, cleanup: AsyncExitStack) -> None:
        super().__init__(job, cleanup)
        self.memory = cleanup.enter_context(scratch_memory())

    async def open(self, name: str) -> None:
        self.stream = name

    async def add(self, conversations: list[Json]) -> None:
        for each in conversations:
            self.memory.ingest(each["messages"], stream=self.stream, conversation_id=each["id"], date=each["date"])
        self.indexed = self.memory.embed_missing()
        # The first search loads the stream's index, which is part of being fully indexed.
        await self.search("anything at all", None)

    async def search(self, text: str, date: str | None) -> list[str]:
        hits = self.memory.search(text, stream=self.stream, top_k=10, query_date=date)
        return [hit.source_message_id or hit.id for hit in hits]

    async def verify(self, conversations: list[Json]) -> None:
        require(not self.indexed.failed, f"it could not index everything: {self.indexed.errors}")
        hits = self.memory.search(conversations[0]["messages"][0]["content"], stream=self.stream, dry_run=True)
        require(any(hit.vector_score for hit in hits), "it searches by keyword only")


if __name__ == "__main__":
    main(Recallery)
