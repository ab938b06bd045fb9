"""Run mixed clients against a server on loopback, and print its statuses and its memory over time.

python -m benchmarks.soak --minutes 10
"""

import argparse
import json
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.processes import Connection, Node, forget_settings
from benchmarks.stores import sentences

# Each client deletes as much as it adds past this, so that a rise in memory is a leak and not more data.
_KEPT_PER_CLIENT = 200
_MIX = {
    "search": 40,
    "tool": 10,
    "store": 20,
    "ingest": 2,
    "edit": 4,
    "list": 8,
    "ambient": 8,
    "pack": 5,
    "export": 0.2,
}


def client(url: str, number: int, until: float, pause: float) -> Counter[int]:
    chance, texts, statuses = random.Random(number), sentences(number), Counter[int]()
    stream, mine = f"stream{number % 4}", list[str]()
    with closing(Connection(url)) as connection:

        def send(verb: str, path: str, body: dict[str, object] | None = None) -> bytes | None:
            status, reply = connection.send(verb, path, body)
            statuses[500 if b'"isError":true' in reply else status] += 1
            return reply if status == 200 else None

        while time.monotonic() < until:
            text = next(texts)
            match chance.choices(list(_MIX), list(_MIX.values()))[0]:
                case "search":
                    send("POST", "/v1/search", {"query": text, "stream": stream, "trace": chance.random() < 0.1})
                case "tool":
                    call = {"name": "memory_search", "arguments": {"query": text, "stream": stream}}
                    send("POST", "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})
                case "store" if reply := send("POST", "/v1/store", {"content": text, "stream": stream}):
                    mine.append(json.loads(reply)["id"])
                case "ingest":
                    turns = [{"content": next(texts)} for _ in range(10)]
                    send("POST", "/v1/ingest", {"messages": turns, "stream": f"chat{number}"})
                    if chance.random() < 0.02:
                        send("POST", "/v1/purge-namespace", {"stream": f"chat{number}", "confirmed": True})
                case "edit" if mine and (reply := send("PATCH", f"/api/memories/{mine[-1]}", {"content": text})):
                    mine.append(json.loads(reply)["id"])
                case "list":
                    send("GET", f"/api/memories?stream={stream}")
                case "ambient":
                    send("POST", "/v1/ambient", {"user_id": "u", "stream": stream, "hint": text})
                case "pack":
                    send("POST", "/v1/context-pack", {"query": text, "stream": stream})
                case "export":
                    send("GET", f"/v1/export?stream={stream}")
            if len(mine) > _KEPT_PER_CLIENT:
                send("POST", "/v1/delete", {"id": mine.pop(0)})
            time.sleep(pause)
    return statuses


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--pause", type=float, default=0, help="seconds that each client waits between requests")
    options = parser.parse_args()
    forget_settings()
    with TemporaryDirectory(prefix="recallery-benchmark-") as folder, Node(Path(folder)).wait() as node:
        seconds, sizes = options.minutes * 60, []
        with ThreadPoolExecutor(options.clients) as pool:
            until = time.monotonic() + seconds
            running = [pool.submit(client, node.url, n, until, options.pause) for n in range(options.clients)]
            for _ in range(10):
                time.sleep(seconds / 10)
                sizes.append(f"{node.resident_mb():.0f}")
        statuses = sum((each.result() for each in running), Counter[int]())
    print(f"Replies by status: {dict(sorted(statuses.items()))}")
    print(f"Resident MB after each tenth of the run: {', '.join(sizes)}")


if __name__ == "__main__":
    main()
