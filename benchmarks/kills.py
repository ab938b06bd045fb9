"""Kill a writing process again and again, and check that nothing acknowledged is lost or half stored.

python -m benchmarks.kills --kills 200
"""

import argparse
import io
import json
import multiprocessing
import random
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import count, cycle
from multiprocessing.connection import Connection
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.processes import forget_settings
from recallery import Memory, Record

TURNS = 30
LINES = 1_200
_LONGEST_RUN_SECS = {"store": 0.15, "ingest": 0.3, "import": 0.4, "migration": 0.08, "re-embedding": 0.3}


def _export(stream: str) -> io.BytesIO:
    return io.BytesIO("".join(f"{json.dumps({'content': f'{stream} line {n}'})}\n" for n in range(LINES)).encode())


def _work(kind: str, folder: Path, stream: str, pipe: Connection) -> None:
    """Runs until it is killed. It sends None when it begins, then each thing that was acknowledged to it."""
    if kind == "migration":
        pipe.send(None)
    memory = Memory(folder)
    memory.store("The model is loaded", stream="warm")
    pipe.send(None)
    for number in count():
        if kind == "ingest":
            turns = [{"content": f"I own {number} boats of kind {turn}."} for turn in range(TURNS)]
            pipe.send(memory.ingest(turns, stream=stream, conversation_id=str(number)).conversation_id)
        elif kind == "import":
            pipe.send(memory.transfer.import_lines(_export(stream), stream=stream).imported)
        elif kind == "re-embedding":
            memory.upkeep.re_embed_all(stream="embedded")
            memory.embed_missing(stream="embedded")
        else:
            pipe.send(memory.store(f"Note {number} of {stream}", stream=stream).id)


def _everything(memory: Memory, stream: str) -> Iterator[Record]:
    cursor = None
    while True:
        page = memory.list(stream=stream, status="all", cursor=cursor, limit=1000)
        yield from page.items
        if (cursor := page.next_cursor) is None:
            return


def _inspect(kind: str, memory: Memory, stream: str, acknowledged: list[object]) -> tuple[int, int]:
    """How many acknowledged writes are lost, and how many writes are there in part."""
    held = list(_everything(memory, stream))
    if kind == "ingest":
        sizes = Counter(record.conversation_id for record in held if record.is_message)
        return len(set(acknowledged) - sizes.keys()), sum(size != TURNS for size in sizes.values())
    if kind == "import":
        memory.transfer.import_lines(_export(stream), stream=stream)
        lines = [record.content for record in _everything(memory, stream)]
        return bool(acknowledged) and len(held) != LINES, not len(lines) == len(set(lines)) == LINES
    if kind == "re-embedding":
        memory.embed_missing(stream="embedded")
        status = memory.status(stream="embedded")
        return 100 - status.memories, status.searchable - status.embedded
    found = {hit.id for hit in memory.search("note", stream=stream, top_k=1000)}
    return len(set(acknowledged) - found), len({record.id for record in held} - found)


def run(kills: int, seed: int = 0) -> dict[str, Counter[str]]:
    chance = random.Random(seed)
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["recallery.memory", "recallery.storage.migrations", "onnxruntime"])
    tally: dict[str, Counter[str]] = {kind: Counter() for kind in _LONGEST_RUN_SECS}
    for number, kind in zip(range(kills), cycle(tally), strict=False):
        with TemporaryDirectory(prefix="recallery-benchmark-") as name:
            folder, stream = Path(name), f"run{number}"
            if kind != "migration":
                with Memory(folder) as memory:
                    if kind == "re-embedding":
                        memory.ingest([{"content": f"Crate {n}"} for n in range(100)], stream="embedded", extract=False)
            ours, theirs = context.Pipe(duplex=False)
            worker = context.Process(target=_work, args=(kind, folder, stream, theirs))
            worker.start()
            theirs.close()
            ours.recv()
            time.sleep(chance.uniform(0, _LONGEST_RUN_SECS[kind]))
            assert worker.is_alive(), "the worker failed by itself"
            worker.kill()
            worker.join()
            acknowledged = []
            with ours, suppress(EOFError):
                while True:
                    if (sent := ours.recv()) is not None:
                        acknowledged.append(sent)
            with Memory(folder) as memory:
                lost, partial = _inspect(kind, memory, stream, acknowledged)
        tally[kind].update(kills=1, acknowledged=len(acknowledged), lost=lost, partial=partial)
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    options = parser.parse_args()
    forget_settings()
    print("| Killed during | Kills | Acknowledged writes | Lost | Half stored |\n| --- | --- | --- | --- | --- |")
    for kind, counts in run(options.kills).items():
        print(f"| {kind} | {' | '.join(str(counts[name]) for name in ('kills', 'acknowledged', 'lost', 'partial'))} |")


if __name__ == "__main__":
    main()
