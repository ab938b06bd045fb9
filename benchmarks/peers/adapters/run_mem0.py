"""mem0 on embedded Qdrant: vectors and BM25, and a cross-encoder if the job asks for one."""
# The peer is installed only in its own environment.
# mypy: disable-error-code="import-not-found"

from pathlib import Path

from fastembed import SparseTextEmbedding, TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType
from mem0 import Memory
from mem0.utils.lemmatization import lemmatize_for_bm25

from benchmarks.peers.adapters.harness import Adapter, Json, entries, main, require

MODEL = "Xenova/all-MiniLM-L6-v2"
USER = {"user_id": "reader"}
# The reranker only reorders what the search returned, so it needs more than ten to choose from.
RERANK_DEPTH = 60


class Mem0(Adapter):
    async def open(self, name: str) -> None:
        self.rerank = self.job["options"]["rerank"]
        config: Json = {
            "embedder": {"provider": "fastembed", "config": {"model": MODEL}},
            # Embedded Qdrant scans the points of all users, so each case has its own store.
            "vector_store": {"provider": "qdrant", "config": {"path": name, "embedding_model_dims": 384}},
            "llm": {"provider": "openai", "config": {"api_key": "unused"}},
            "history_db_path": f"{name}.db",
        }
        if self.rerank:
            config["reranker"] = {"provider": "sentence_transformer", "config": {"model": self.job["reranker"]}}
        self.memory = Memory.from_config(config)
        self.cleanup.callback(self.memory.vector_store.client.close)
        # BM25 has no weights to download, and mem0 drops stop words itself.
        self.memory.vector_store._bm25_encoder = SparseTextEmbedding(
            "Qdrant/bm25", specific_model_path=str(Path.cwd()), stopwords=set()
        )

    async def add(self, conversations: list[Json]) -> None:
        # mem0 embeds a list one message at a time, so adding them singly costs it nothing.
        for entry in entries(conversations):
            metadata = {"created_at": entry.date.isoformat(), "message": entry.id}
            self.memory.add([{"role": entry.role, "content": entry.text}], metadata=metadata, infer=False, **USER)

    async def search(self, text: str, date: str | None) -> list[str]:
        reply = self.memory.search(text, filters=USER, top_k=RERANK_DEPTH if self.rerank else 10, rerank=self.rerank)
        require(all(bool(hit.get("rerank_score")) == self.rerank for hit in reply["results"]), "it did not rerank")
        return [hit["metadata"]["message"] for hit in reply["results"][:10]]

    async def verify(self, conversations: list[Json]) -> None:
        sent = list(entries(conversations))
        store = self.memory.vector_store
        require(store.client.count(store.collection_name).count == len(sent), "it lost messages")
        require("mouse" in lemmatize_for_bm25("two mice"), "it has no spaCy model")
        require(store.keyword_search(lemmatize_for_bm25(sent[0].text), filters=USER), "it has no keyword search")


if __name__ == "__main__":
    TextEmbedding.add_custom_model(
        MODEL, pooling=PoolingType.MEAN, normalization=True, sources=ModelSource(hf=MODEL), dim=384
    )
    main(Mem0)
