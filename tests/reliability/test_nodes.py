"""Several servers on one PostgreSQL."""

import http.client
import json
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import psycopg
import pytest
from starlette.testclient import TestClient

from benchmarks.processes import Connection, Node
from recallery import Unavailable
from recallery.server.app import create_app
from tests.server.support import TOKEN, bearer, ok, refused
from tests.support import said, texts

UNKNOWN = object()


class User:
    """Writes to a stream that one other user shares, and checks each read against what was acknowledged to it."""

    def __init__(self, number, nodes):
        self.number, self.nodes, self.random = number, nodes, random.Random(number)
        self.stream = f"stream{number % 2}"
        self.present, self.absent = {}, set()
        self.writes = self.reads = self.outages = 0

    def send(self, verb, path, body=None):
        """The reply of a node chosen at random, or `UNKNOWN` if the call may or may not have taken effect."""
        try:
            with closing(Connection(self.random.choice([node.url for node in self.nodes if node.url]))) as connection:
                status, reply = connection.send(verb, path, body)
        except OSError, http.client.HTTPException:
            status = 503
        if status == 503:
            self.outages += 1
            time.sleep(0.02)
            return UNKNOWN
        assert status == 200, reply
        return json.loads(reply)

    def write(self):
        self.writes += 1
        text = f"ledger {self.stream} user{self.number} entry{self.writes}"
        action = self.random.choice(["store", "store", "edit", "delete"]) if self.present else "store"
        old = None if action == "store" else self.random.choice(sorted(self.present))
        self.present.pop(old, None)
        if action == "store":
            reply = self.send("POST", "/v1/store", {"content": text, "stream": self.stream})
        elif action == "edit":
            reply = self.send("PATCH", f"/api/memories/{old}", {"content": text})
        else:
            reply = self.send("POST", "/v1/delete", {"id": old})
        if reply is not UNKNOWN:
            self.absent.add(old)
            if action != "delete":
                self.present[reply["id"]] = text

    def read(self):
        reply = self.send("POST", "/v1/search", {"query": "ledger", "stream": self.stream, "top_k": 1000})
        if reply is not UNKNOWN:
            self.reads += 1
            found = {hit["id"]: hit["content"] for hit in reply["results"]}
            assert self.present.items() <= found.items(), "an acknowledged write is missing"
            assert self.absent.isdisjoint(found), "a stale read"
            assert all(self.stream in text for text in found.values()), "a leak between streams"
        return reply

    def run(self, stop):
        while not stop.is_set():
            self.write()
            self.read()
        while self.read() is UNKNOWN:
            pass


def test_three_nodes_lose_nothing_through_kills_and_a_database_restart(postgres, postgres_url, data_dir):
    with ExitStack() as stack:
        nodes = [stack.enter_context(Node(data_dir, "--database-url", postgres_url)) for _ in range(3)]
        for node in nodes:
            node.wait(for_model=False)
        users, stop = [User(number, nodes) for number in range(4)], threading.Event()

        def let_each_user_read(times):
            wanted = [user.reads + times for user in users]
            deadline = time.monotonic() + 60
            while any(user.reads < n for user, n in zip(users, wanted, strict=True)):
                assert time.monotonic() < deadline, "the nodes did not recover"
                for each in running:
                    if each.done():
                        each.result()
                time.sleep(0.02)

        with ThreadPoolExecutor(len(users)) as pool:
            running = [pool.submit(user.run, stop) for user in users]
            try:
                for node in nodes[:2]:
                    let_each_user_read(10)
                    node.kill()
                    node.launch()
                    node.wait(for_model=False)
                let_each_user_read(5)
                postgres.stop()
                postgres.start()
                let_each_user_read(15)
            finally:
                stop.set()
        for each in running:
            each.result()

    assert sum(user.outages for user in users) > 0


@pytest.mark.database("postgres")
def test_while_the_database_is_down_requests_get_503_and_then_recover(postgres, open_memory):
    memory = open_memory()
    client = TestClient(create_app(memory), base_url="http://127.0.0.1")
    memory.store("Kept through the outage")

    postgres.stop()
    try:
        for response in (client.post("/v1/search", json={"query": "kept"}), client.get("/ready")):
            assert "database" in refused(response, 503, "unavailable")
            assert response.headers["Retry-After"]
        with pytest.raises(Unavailable):
            memory.store("Refused")
        assert ok(client.get("/health"))["status"] == "ok"
    finally:
        postgres.start()

    assert ok(client.get("/ready"))
    assert texts(memory.search("kept")) == ["Kept through the outage"]


@pytest.mark.database("postgres")
def test_a_search_with_its_key_check_takes_two_round_trips(open_memory, monkeypatch):
    memory = open_memory(server={"auth_token": TOKEN})
    headers = bearer(memory.keys.create("bot", streams=["notes"]).secret)
    memory.ingest(said("The cat is called Miso", "The boiler is old"), stream="notes")
    client = TestClient(create_app(memory), base_url="http://127.0.0.1")
    request = {"query": "cat", "dry_run": True}
    ok(client.post("/v1/search", json=request, headers=headers))
    waits, wait = [], psycopg.Connection.wait

    def counting(connection, generator, *arguments, **options):
        if threading.current_thread().name.startswith("recallery-request"):
            waits.append(generator.__name__)
        return wait(connection, generator, *arguments, **options)

    monkeypatch.setattr(psycopg.Connection, "wait", counting)

    assert ok(client.post("/v1/search", json=request, headers=headers))["results"]
    assert len(waits) == 2, waits
