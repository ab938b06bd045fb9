"""Seeded histories, played against two processes' worth of `Memory` and against a plain dictionary."""

import random
from dataclasses import dataclass

import pytest

from recallery import Conflict, NotFound

STREAMS = ("a", "b")
USERS = (None, "u", "v")
WORDS = ["amber", "basalt", "cedar", "delta", "ember", "fjord", "garnet", "heron", "indigo", "juniper", "kelp"]


@dataclass
class Expected:
    stream: str
    user: str | None
    text: str
    chain: int
    status: str = "active"


class Player:
    def __init__(self, nodes, clock, seed):
        self.nodes, self.clock, self.random = nodes, clock, random.Random(seed)
        self.model = {}
        self.made = 0

    def text(self):
        """Lower-case word salad, in which no rule finds an update."""
        self.made += 1
        return " ".join([*self.random.sample(WORDS, 3), f"tag{self.made}"])

    def step(self):
        actions = [self.store] * 4 + [self.ingest, self.edit, self.edit, self.delete, self.restore, self.erase]
        action = (
            self.purge if self.random.random() < 0.03 else self.random.choice(actions if self.model else [self.store])
        )
        memory_id = self.random.choice(list(self.model)) if self.model else None
        action(self.random.choice(self.nodes), memory_id, self.model.get(memory_id))
        self.clock.advance(self.random.randrange(3))

    def store(self, node, *_):
        new = Expected(self.random.choice(STREAMS), self.random.choice(USERS), self.text(), self.made)
        self.model[node.store(new.text, stream=new.stream, user_id=new.user).id] = new

    def ingest(self, node, *_):
        stream, texts = self.random.choice(STREAMS), [self.text() for _ in range(3)]
        conversation = self.random.choice("xy")
        node.ingest([{"content": text} for text in texts], stream=stream, conversation_id=conversation, extract=False)
        for number, record in enumerate(node.list(stream=stream, limit=3).items):
            self.model[record.id] = Expected(stream, None, texts[-1 - number], self.made - number)

    def edit(self, node, memory_id, old):
        text = self.text()
        if old.status != "active":
            with pytest.raises(Conflict if old.status == "superseded" else NotFound):
                node.edit(memory_id, content=text)
            return
        self.model[node.edit(memory_id, content=text).id] = Expected(old.stream, old.user, text, old.chain)
        old.status = "superseded"

    def delete(self, node, memory_id, old):
        assert node.delete(memory_id) == (old.status != "deleted")
        old.status = "deleted"

    def restore(self, node, memory_id, old):
        if old.status == "superseded":
            node.restore(memory_id)
            self.made += 1
            # It takes the versions up to itself along, and the model holds them in order.
            chain = old.chain
            for each in self.model.values():
                if each.chain == chain:
                    each.chain = self.made
                if each is old:
                    break
            old.status = "active"

    def erase(self, node, memory_id, old):
        versions = {key for key, each in self.model.items() if each.chain == old.chain}
        assert set(node.erase(memory_id).ids) == versions
        self.model = {key: each for key, each in self.model.items() if key not in versions}

    def purge(self, node, *_):
        stream, user = self.random.choice(STREAMS), self.random.choice(USERS)
        gone = {key for key, each in self.model.items() if each.stream == stream and user in (None, each.user)}
        assert set(node.purge(stream, user_id=user).ids) == gone
        self.model = {key: each for key, each in self.model.items() if key not in gone}

    def check(self):
        node, stream, user = (self.random.choice(among) for among in (self.nodes, STREAMS, USERS))
        current = {
            key: each.text
            for key, each in self.model.items()
            if (each.stream, each.status) == (stream, "active") and (user is None or each.user in (None, user))
        }
        found = node.search(self.random.choice(WORDS), stream=stream, user_id=user, top_k=1000, dry_run=True)
        assert {hit.id: hit.content for hit in found} == current
        assert {item.id: item.content for item in node.list(stream=stream, user_id=user, limit=1000).items} == current


@pytest.mark.parametrize("seed", range(2))
def test_any_history_agrees_with_a_simple_model_and_with_a_rebuilt_index(open_memory, clock, seed):
    player = Player([open_memory(), open_memory()], clock, seed)
    for _ in range(70):
        player.step()
        player.check()

    rebuilt = open_memory()
    for stream in STREAMS:
        for query in ("amber cedar", "a wading bird", "tag7"):
            live, fresh = (
                {hit.id: hit.score for hit in node.search(query, stream=stream, top_k=1000, dry_run=True)}
                for node in (player.nodes[0], rebuilt)
            )
            assert live == pytest.approx(fresh, abs=0.002)
