"""Hindsight with no LLM, on a PostgreSQL server of its own."""
# The peer is installed only in its own environment.
# mypy: disable-error-code="import-not-found"

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.peers.adapters.harness import Adapter, Json, entries, main, require


class Hindsight(Adapter):
    harmless = ("misaligned tensor(s) out of memory-mapped storage",)
    engine: Any = None

    async def open(self, name: str) -> None:
        self.bank = name
        if self.engine is None:
            await self._start()

    async def add(self, conversations: list[Json]) -> None:
        contents = [
            {
                "content": entry.text,
                "event_date": entry.date,
                "document_id": entry.conversation,
                "metadata": {"id": entry.id},
            }
            for entry in entries(conversations)
        ]
        await self.engine.retain_batch_async(self.bank, contents, request_context=self.context)

    async def search(self, text: str, date: str | None) -> list[str]:
        reply = await self._recall(text, question_date=datetime.fromisoformat(date) if date else None)
        # A long message is stored in several pieces, which count as one hit.
        return list(dict.fromkeys(self.ids[hit.id] for hit in reply.results))[:10]

    async def verify(self, conversations: list[Json]) -> None:
        sent = list(entries(conversations))
        # Some hits come back without their metadata, so messages are known by the ids of their stored pieces.
        stored = await self.engine.list_memory_units(self.bank, limit=100 * len(sent), request_context=self.context)
        self.ids = {unit["id"]: unit["metadata"]["id"] for unit in stored["items"]}
        kept = set(self.ids.values())
        lost = [entry.text for entry in sent if entry.id not in kept]
        require(not lost, f"it lost {lost}")
        reranker = self.engine._cross_encoder_reranker.cross_encoder.provider_name
        require(reranker == self.job["options"]["reranker"], f"it reranks with {reranker}")
        # Fresh tables have no statistics, and without them PostgreSQL picks slower plans than a running server would.
        await (await self.engine._get_pool()).execute("ANALYZE")
        reply = await self._recall(sent[0].text, enable_trace=True)
        working = {arm["method_name"] for arm in reply.trace["retrieval_results"] if arm["results"]}
        require(working >= {"semantic", "bm25"}, f"it only searches by {working}")

    async def _recall(self, text: str, **options: Any) -> Any:
        return await self.engine.recall_async(
            self.bank, text, budget=self.budget, request_context=self.context, **options
        )

    async def _start(self) -> None:
        settings = {
            "DATABASE_URL": self.cleanup.enter_context(_postgres(Path(self.job["environment"]) / "programs" / "bin")),
            "LLM_PROVIDER": "none",
            "EMBEDDINGS_PROVIDER": "onnx",
            "EMBEDDINGS_ONNX_MODEL_PATH": f"{self.job['embedder']}/onnx/model.onnx",
            "EMBEDDINGS_ONNX_TOKENIZER_NAME_OR_PATH": self.job["embedder"],
            # The default prefixes suit E5 models only.
            "EMBEDDINGS_ONNX_QUERY_PREFIX": "",
            "EMBEDDINGS_ONNX_PASSAGE_PREFIX": "",
            "RERANKER_PROVIDER": self.job["options"]["reranker"],
            "RERANKER_LOCAL_MODEL": self.job["reranker"],
            "RERANKER_LOCAL_BUCKET_BATCHING": "true",
        }
        os.environ.update({f"HINDSIGHT_API_{name}": value for name, value in settings.items()})
        # It reads the environment on import.
        from hindsight_api import MemoryEngine, RequestContext
        from hindsight_api.engine.memory_engine import Budget

        self.budget = Budget(self.job["options"]["budget"])
        self.context = RequestContext()
        self.engine = MemoryEngine()
        await self.engine.initialize()
        self.cleanup.push_async_callback(self.engine.close)


@contextmanager
def _postgres(programs: Path) -> Iterator[str]:
    """Run a throwaway server that listens only on a socket in its private folder, and yield its URL."""
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.
    with TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def call(program: str, *arguments: str) -> None:
            command = [str(programs / program), "--pgdata", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        call("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-sync")
        call("pg_ctl", "start", "--log", f"{folder}/log", "--options", f"-h '' -k '{folder}'")
        try:
            yield f"postgresql://postgres@/postgres?host={folder}"
        finally:
            call("pg_ctl", "stop", "--mode=immediate")


if __name__ == "__main__":
    main(Hindsight)
