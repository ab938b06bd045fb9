"""The configurations that are compared, and how one is run in a process of its own."""

import json
import os
import subprocess
import sys
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from huggingface_hub.constants import HF_HUB_CACHE

from benchmarks.datasets import Case, Question, recall_at_10
from benchmarks.peers.environments import HINDSIGHT, MCP_MEMORY, MEM0, MEM0_RERANK, Environment, PeerError
from benchmarks.recall import Answer

_ROOT = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class System:
    key: str
    name: str
    configuration: str
    adapter: str
    environment: Environment | None = None
    options: dict[str, Any] = field(default_factory=dict)
    reranks: bool = False


RECALLERY = System("recallery", "Recallery", "default", "run_recallery")
PEERS = (
    System("mcp-dense", "mcp-memory-service", "vectors only", "run_mcp_memory", MCP_MEMORY, {"mode": "semantic"}),
    System("mcp-hybrid", "mcp-memory-service", "hybrid", "run_mcp_memory", MCP_MEMORY, {"mode": "hybrid"}),
    System("mem0", "mem0", "hybrid", "run_mem0", MEM0, {"rerank": False}),
    System("mem0-rerank", "mem0", "reranked", "run_mem0", MEM0_RERANK, {"rerank": True}, reranks=True),
    System("hindsight", "Hindsight", "no reranker", "run_hindsight", HINDSIGHT, {"reranker": "rrf", "budget": "low"}),
    System(
        "hindsight-rerank",
        "Hindsight",
        "reranked",
        "run_hindsight",
        HINDSIGHT,
        {"reranker": "local", "budget": "mid"},
        reranks=True,
    ),
)


@dataclass(frozen=True)
class Result:
    system: System
    # Keyed by case name and question, so that systems can be compared on the questions they share.
    answers: dict[tuple[str, Question], Answer]
    messages_per_second: float


def sample(cases: list[Case], most: int | None) -> list[Case]:
    """Keep at most `most` questions of each case, none twice.

    They are taken at even steps, because LoCoMo lists its questions by category.
    """
    sampled = []
    for case in cases:
        questions = list({question.text: question for question in case.questions}.values())
        count = min(most or len(questions), len(questions))
        sampled.append(replace(case, questions=[questions[n * len(questions) // count] for n in range(count)]))
    return sampled


def job_for(cases: list[Case]) -> list[dict[str, Any]]:
    """What a system is told: the messages and the questions, without evidence or categories."""
    return [
        {
            "conversations": [asdict(conversation) for conversation in case.conversations],
            "questions": [{"text": question.text, "date": question.date} for question in case.questions],
        }
        for case in cases
    ]


def run(system: System, cases: list[Case], folder: Path | None = None, models: dict[str, str] | None = None) -> Result:
    """Measure one system. A peer needs the `folder` that it is installed in, and the shared `models`."""
    with TemporaryDirectory() as scratch:
        job = {"cases": job_for(cases), "options": system.options, "environment": str(folder), **(models or {})}
        Path(scratch, "job.json").write_text(json.dumps(job, default=datetime.isoformat))
        python = folder / "venv" / "bin" / "python" if folder else sys.executable
        variables = _peer_variables(scratch) if folder else dict(os.environ)
        finished = subprocess.run(
            [python, "-m", f"benchmarks.peers.adapters.{system.adapter}", "job.json", "results.json"],
            cwd=scratch,
            env=variables | {"PYTHONPATH": str(_ROOT)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        if finished.returncode:
            raise PeerError(f"{system.key} failed:\n{finished.stdout[-4000:]}")
        outcomes = json.loads(Path(scratch, "results.json").read_bytes())
    answers = {
        (case.name, question): Answer(
            question, recall_at_10(question.evidence, [[hit] for hit in answer["hits"]]), answer["seconds"]
        )
        for case, outcome in zip(cases, outcomes, strict=True)
        for question, answer in zip(case.questions, outcome["answers"], strict=True)
    }
    messages = sum(len(conversation.messages) for case in cases for conversation in case.conversations)
    return Result(system, answers, messages / sum(outcome["ingest_seconds"] for outcome in outcomes))


def _peer_variables(scratch: str) -> dict[str, str]:
    """A peer's whole environment: it sees none of the user's keys or settings, and reports to nobody."""
    return {
        "PATH": os.defpath,
        "HOME": scratch,
        "LANG": "C.UTF-8",
        "HF_HUB_OFFLINE": "1",
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "ORT_DISABLE_TELEMETRY": "1",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "MEM0_TELEMETRY": "False",
        "FASTEMBED_CACHE_PATH": HF_HUB_CACHE,
        "MCP_MEMORY_STORAGE_BACKEND": "sqlite_vec",
        "MCP_MEMORY_USE_ONNX": "1",
        "MCP_MEMORY_ONNX_ALLOW_DOWNLOAD": "0",
        "MCP_SEMANTIC_DEDUP_ENABLED": "false",
        "MCP_HYBRID_FUSION_METHOD": "rrf",
    }
