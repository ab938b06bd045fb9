"""Turns the results of a run into a Markdown table, the speed ratios and a plot."""

from pathlib import Path

from benchmarks.peers.systems import Result
from benchmarks.recall import Summary, summarise

_COLOURS = {"Recallery": "#0b7a5c", "mem0": "#7b4fb5", "mcp-memory-service": "#c26a00", "Hindsight": "#1f66b3"}
_SIDES = (
    ((0, 8), "center", "bottom"),
    ((9, 0), "left", "center"),
    ((0, -8), "center", "top"),
    ((-9, 0), "right", "center"),
)


def table(ours: Result, peers: list[Result]) -> str:
    lines = [
        "| System | Questions | Recall@10 | Recallery, same questions "
        "| Median ms | Mean ms | p95 ms | Ingest, messages/s |",
        "|---|--:|--:|--:|--:|--:|--:|--:|",
    ]
    for result in (ours, *peers):
        own = _summary(result)
        beside = f"{_summary(ours, result).recall:.3f}" if own.questions < len(ours.answers) else ""
        lines.append(
            f"| {_label(result)} | {own.questions} | {own.recall:.3f} | {beside} | {own.median_ms:,.2f} "
            f"| {own.mean_ms:,.2f} | {own.p95_ms:,.2f} | {result.messages_per_second:,.0f} |"
        )
    return "\n".join(lines)


def ratios(ours: Result, peers: list[Result]) -> str:
    """How many times as fast Recallery is. Each comparison is made on questions that both sides were asked."""
    fewest = min(peers, key=lambda peer: len(peer.answers))
    fastest = min(peers, key=lambda peer: _summary(peer).median_ms)
    best = max(peers, key=lambda peer: _summary(peer, fewest).recall)
    loader = max(peers, key=lambda peer: peer.messages_per_second)
    lines = []
    for title, peer in (("the fastest peer", fastest), ("the peer with the best recall", best)):
        theirs, own = _summary(peer), _summary(ours, peer)
        lines.append(
            f"- Search against {title}, {_label(peer)}: {theirs.median_ms / own.median_ms:,.1f}x as fast "
            f"by the median, {theirs.mean_ms / own.mean_ms:,.1f}x by the mean."
        )
    speed = ours.messages_per_second / loader.messages_per_second
    return "\n".join([*lines, f"- Ingest against the peer that loads fastest, {_label(loader)}: {speed:.1f}x as fast."])


def plot(ours: Result, peers: list[Result], title: str, path: Path) -> None:
    from matplotlib.figure import Figure  # Only the plot needs the benchmarks dependency group.
    from matplotlib.transforms import Bbox

    figure = Figure(figsize=(8, 4.8), dpi=150)
    figure.subplots_adjust(left=0.08, right=0.97, bottom=0.11, top=0.92)
    axes = figure.subplots()
    labels = []
    for result in (ours, *peers):
        summary, colour = _summary(result), _COLOURS[result.system.name]
        point = (summary.median_ms, summary.recall)
        sampled = summary.questions < len(ours.answers)
        axes.scatter(*point, s=80, facecolors="white" if sampled else colour, edgecolors=colour, linewidths=2, zorder=3)
        text = _label(result) + (f"\n{summary.questions} of the questions" if sampled else "")
        label = axes.annotate(text, point, (0, 0), textcoords="offset points", fontsize=9, color=colour)
        label.set_fontweight("bold" if result is ours else "normal")
        labels.append(label)
    axes.set_xscale("log")
    axes.set_xlabel("Median search time in ms, log scale (left is faster)")
    axes.set_ylabel("Evidence recall@10 (higher is better)")
    axes.set_title(title, loc="left")
    axes.xaxis.set_major_formatter("{x:,g}")
    axes.margins(0.15)
    axes.set_ylim(top=min(axes.get_ylim()[1], 1.05))
    axes.grid(color="0.9")
    axes.spines[["top", "right"]].set_visible(False)

    # Peers land close together, so each label takes the first side on which it covers nothing.
    figure.draw_without_rendering()
    taken = [Bbox([axes.transData.transform(label.xy)] * 2).padded(12) for label in labels]
    for label in labels:
        for offset, across, up in _SIDES:
            label.set(position=offset, horizontalalignment=across, verticalalignment=up)
            if not label.get_window_extent().count_overlaps(taken):
                break
        taken.append(label.get_window_extent())
    figure.savefig(path, bbox_inches="tight")


def _summary(result: Result, questions_of: Result | None = None) -> Summary:
    return summarise([result.answers[key] for key in (questions_of or result).answers])


def _label(result: Result) -> str:
    return f"{result.system.name} ({result.system.configuration})"
