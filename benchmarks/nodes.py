"""Measure what matters with many streams, many workers and PostgreSQL.

    python -m benchmarks.nodes postgresql://user@127.0.0.1/scratch

The database must be empty, and is left full.
"""

import argparse
import random
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from itertools import islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.processes import Connection, Node, forget_settings
from benchmarks.speed import header, medians, row, seconds, texts
from benchmarks.stores import copy_stream, fill, sentences
from recallery import Memory, load_settings

STREAMS, BUDGET_MB = 10_000, 200
# Enough to overrun the budget twice over, were nothing dropped.
_SEARCHED = 4_000
_LOAD_SECS = 8


def compare(embedded: Memory, remote: Memory) -> None:
    queries = list(islice(texts, 300))
    hits = [[[hit.id for hit in each.search(query, dry_run=True)] for query in queries] for each in (embedded, remote)]
    ms = medians({each: lambda each=each: each.search(next(texts)) for each in (embedded, remote)}, rounds=300)
    row("Searches with the same hits on both databases", f"{sum(a == b for a, b in zip(*hits, strict=True))} of 300")
    row("Median search, SQLite; PostgreSQL", f"{ms[embedded]:.2f} ms; {ms[remote]:.2f} ms")


def many_streams(folder: Path) -> None:
    settings = load_settings(folder / "many", search={"index_budget_mb": BUDGET_MB})
    names = [f"user{number}" for number in range(STREAMS)]
    with Memory(settings=settings) as memory:
        fill(memory, "original", 100)
    copy_stream(settings, "original", names)
    random.Random(0).shuffle(names)
    with Node(folder / "many", "--config", _budget_file(folder)).wait() as node, closing(Connection(node.url)) as wire:

        def search(stream: str) -> float:
            return seconds(
                lambda: wire.ask("POST", "/v1/search", {"query": next(texts), "stream": stream, "dry_run": True})
            )

        search("original")
        before = node.resident_mb()
        cold, warm = zip(*((search(name), search(name)) for name in names[:_SEARCHED]), strict=True)
        grown = node.resident_mb() - before
    row(
        f"Growth of a server that searched {_SEARCHED:,} of {STREAMS:,} streams of 100, budget {BUDGET_MB} MiB",
        f"{grown / 1.048576:.0f} MiB",
    )
    ratio, parts = median(cold) / median(warm), f"{median(cold) * 1000:.1f} ms; {median(warm) * 1000:.1f} ms"
    row("A cold stream against a warm one, over REST", f"{ratio:.1f}x ({parts})")


def _budget_file(folder: Path) -> Path:
    (file := folder / "budget.toml").write_text(
        f"[search]\nindex_budget_mb = {BUDGET_MB}\n[scheduler]\nenabled = false\n"
    )
    return file


def _searches(url: str, seed: int, start: float) -> int:
    """Searches for a while to warm its worker, then counts them. It connects anew at times, to spread the load."""
    queries, done = sentences(seed), 0
    while (now := time.time()) < start + _LOAD_SECS:
        with closing(Connection(url)) as wire:
            for query in islice(queries, 20):
                wire.ask("POST", "/v1/search", {"query": query})
        done += 20 * (now >= start)
    return done


def throughput(folder: Path, name: str, *options: str) -> None:
    rates = []
    for workers in (1, 2):
        with Node(folder, "--workers", workers, *options).wait() as node, ProcessPoolExecutor(6) as clients:
            counts = clients.map(_searches, [node.url] * 6, range(6), [time.time() + 6] * 6)
            rates.append(sum(counts) / _LOAD_SECS)
    row(
        f"Searches a second on {name}, 1 worker; 2 workers",
        f"{rates[0]:.0f}; {rates[1]:.0f} ({rates[1] / rates[0]:.2f}x)",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database_url")
    url = parser.parse_args().database_url
    forget_settings()
    header("Figure", "Measured")
    with TemporaryDirectory(prefix="recallery-benchmark-") as name:
        folder = Path(name)
        with Memory(folder) as embedded:
            fill(embedded, embedded.caller.streams[0], 2_000)
            embedded.transfer.migrate_to(url)
            with Memory(settings=load_settings(folder, storage={"database_url": url})) as remote:
                compare(embedded, remote)
        throughput(folder, "SQLite")
        throughput(folder, "PostgreSQL", "--database-url", url)
        many_streams(folder)


if __name__ == "__main__":
    main()
