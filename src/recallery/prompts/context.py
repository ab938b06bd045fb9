"""The context pack: lasting facts, what bears on a query and what is new, within a token budget."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from recallery.core import Core, Scope
from recallery.language.tokens import count_tokens
from recallery.prompts import sources
from recallery.prompts.repeats import Told
from recallery.prompts.results import ContextPack, Section, Source
from recallery.prompts.statements import Statement, line
from recallery.prompts.telling import Teller

SHARES: dict[Section, float] = {"profile": 0.2, "relevant": 0.5, "recent": 0.3}
# A memory goes to the first of these that wants it, and so does a share that is left over.
_PRIORITY: tuple[Section, ...] = ("relevant", "profile", "recent")
_SHORT_LINE_TOKENS = 16
_LISTED_TOKENS = 100
_TOKENS_PER_HIT = 200
_MIN_SCORE, _ODDS_SHARE = 0.2, 0.02
"""Lower than ambient's bars: a model that asked for context can judge a weak match for itself."""


@dataclass(slots=True)
class _Part:
    name: Section
    offered: Iterator[Statement]
    taken: list[tuple[Statement, str]] = field(default_factory=list)
    waiting: Statement | None = None
    """The statement that did not fit."""

    @property
    def heading(self) -> str:
        return f"## {self.name.title()}\n"


class _Packer:
    def __init__(self, now: int, user_id: str | None) -> None:
        self._now, self._user_id = now, user_id
        self._told = Told()

    def fill(self, part: _Part, room: int, *, with_talk: bool = True) -> int:
        """Take statements in order until one does not fit, or is unwanted talk. Gives the tokens used."""
        used = 0
        while statement := part.waiting or next(part.offered, None):
            part.waiting = None
            if not self._told.add(statement):
                continue
            bullet = f"- {line(statement, self._now, self._user_id)}\n"
            cost = count_tokens(bullet if part.taken else part.heading + bullet)
            if used + cost > room or not (with_talk or statement.note.role is None):
                self._told.forget(statement)
                part.waiting = statement
                break
            used += cost
            part.taken.append((statement, bullet))
        return used


def pack(
    core: Core, scopes: Sequence[Scope], query: str | None, budget: int, sections: Sequence[Section]
) -> ContextPack:
    warnings: list[str] = []
    total_share = sum(SHARES[name] for name in sections)
    shares = {name: int(budget * SHARES[name] / total_share) for name in _PRIORITY if name in sections}
    parts = {
        name: _Part(name, _offer(core, scopes, name, query or "", share, budget, warnings))
        for name, share in shares.items()
    }
    packer = _Packer(core.now(), scopes[0].user_id if scopes else None)
    left = budget - sum(packer.fill(part, shares[name]) for name, part in parts.items())
    for name, part in parts.items():
        # Conversations hold remarks without end. More of those that nobody asked for would only pad the prompt.
        left -= packer.fill(part, left, with_talk=name == "relevant" or not part.taken)

    in_order = [parts[name] for name in SHARES if name in parts]
    # Lines were counted one by one, and the whole may count a little differently.
    while (total := count_tokens(text := _written(in_order))) > budget:
        last = next(part for part in reversed(in_order) if part.taken)
        last.waiting = last.taken.pop()[0]
    included = [part.name for part in in_order if part.taken]
    truncated = [part.name for part in in_order if part.waiting or any(told.shortened for told, _ in part.taken)]
    coverage = len(included) / len(sections) - 0.1 * len(truncated) if sections else 0
    found = [Source(told.note.id, told.score, part.name) for part in in_order for told, _ in part.taken]
    return ContextPack(text, found, total, included, truncated, round(max(coverage, 0.0), 4), warnings)


def _offer(
    core: Core, scopes: Sequence[Scope], name: Section, query: str, share: int, budget: int, warnings: list[str]
) -> Iterator[Statement]:
    """A section's statements, best first. How many are read follows from the budget, never from the stream."""
    if name == "relevant":
        if query:
            results = sources.search(core, scopes, query, min(max(budget // _TOKENS_PER_HIT, 10), 200))
            warnings += results.warnings
            teller = Teller(core, _longest(share, share // 4), query)
            yield from teller.of_hits(sources.convincing(results, _MIN_SCORE, _ODDS_SHARE))
        return
    teller = Teller(core, _longest(share, max(_LISTED_TOKENS, share // 8)))
    most = min(budget // _SHORT_LINE_TOKENS + 5, 2_000)
    if name == "recent":
        yield from sources.recent(core, scopes, teller, core.now() - sources.RECENT_SECS, 2 * most)
        return
    first = share // (2 * _SHORT_LINE_TOKENS) + 5
    yield from map(teller.of_fact, sources.important(core, scopes, sources.LASTING, first, most))


def _longest(share: int, usual: int) -> int:
    """The most tokens for one text: little enough to leave room for others, and always enough for a sentence."""
    return max(min(share - _SHORT_LINE_TOKENS, max(usual, _LISTED_TOKENS)), 30)


def _written(parts: Sequence[_Part]) -> str:
    blocks = (part.heading + "".join(bullet for _, bullet in part.taken) for part in parts if part.taken)
    return "\n".join(blocks).removesuffix("\n")
