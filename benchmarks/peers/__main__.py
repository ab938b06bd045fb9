"""Run Recallery and its peers on the same messages and questions, one after another."""

import argparse
import sys
from pathlib import Path
from time import perf_counter

import platformdirs

from benchmarks.datasets import Case, DatasetError, load
from benchmarks.peers import report
from benchmarks.peers.environments import PeerError, download_models, install
from benchmarks.peers.systems import PEERS, RECALLERY, Result, System, run, sample
from benchmarks.recall import positive


def parse(arguments: list[str] | None) -> argparse.Namespace:
    keys = [peer.key for peer in PEERS]
    parser = argparse.ArgumentParser(prog="python -m benchmarks.peers", description=__doc__)
    add = parser.add_argument
    add("path", type=Path, help="a LoCoMo or LongMemEval file")
    add("--systems", nargs="*", choices=keys, default=keys, help="the peers to run beside Recallery (default: all)")
    add("--limit", type=positive, metavar="N", help="use only the first N conversations")
    add("--questions", type=positive, metavar="N", help="ask at most N questions per conversation")
    add("--rerank-questions", type=positive, metavar="N", help="the same, for the slow reranking peers alone")
    add("--plot", type=Path, metavar="FILE", help="draw recall against latency in this PNG or SVG file")
    add(
        "--cache",
        type=Path,
        metavar="DIR",
        default=platformdirs.user_cache_path("recallery-peers"),
        help="where the peers are installed (default: %(default)s); as root, pick one that all users can read",
    )
    add("--python", default="3.11", help="the peers' Python 3.11, whose sqlite3 must be able to load extensions")
    options = parser.parse_args(arguments)
    if options.plot and (options.plot.suffix not in {".png", ".svg"} or not options.plot.parent.is_dir()):
        parser.error("--plot must name a .png or .svg file in a folder that exists")
    return options


def main(arguments: list[str] | None = None) -> None:
    options = parse(arguments)
    cases = sample(load(options.path)[: options.limit], options.questions)
    if not cases or not all(case.conversations for case in cases):
        raise DatasetError(f"{options.path}: the peers are compared on conversations, and it has none")
    # Everything is installed first, so that nothing else is at work while a system is timed.
    folders = [
        (peer, install(peer.environment, options.cache.absolute(), options.python))
        for peer in PEERS
        if peer.key in options.systems and peer.environment
    ]
    models = download_models() if folders else {}
    ours = _run(RECALLERY, cases, None, {})
    peers, failures = [], []
    for peer, folder in folders:
        try:
            peers.append(_run(peer, sample(cases, options.rerank_questions if peer.reranks else None), folder, models))
        except PeerError as error:
            failures.append(str(error))
    print(report.table(ours, peers))
    if failures:
        # Without all the peers, "fastest" and "best" would flatter Recallery.
        raise PeerError("\n".join(failures))
    if peers:
        print(f"\n{report.ratios(ours, peers)}")
    if options.plot:
        report.plot(
            ours, peers, f"Recall against search time, with no LLM ({len(ours.answers)} questions)", options.plot
        )


def _run(system: System, cases: list[Case], folder: Path | None, models: dict[str, str]) -> Result:
    print(f"Running {system.key}", end="", file=sys.stderr, flush=True)
    start = perf_counter()
    try:
        return run(system, cases, folder, models)
    finally:
        print(f": {perf_counter() - start:.0f} s", file=sys.stderr)


if __name__ == "__main__":
    try:
        main()
    except (DatasetError, PeerError) as error:
        sys.exit(f"error: {error}")
