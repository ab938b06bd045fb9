"""Small helpers that many tests share."""

import datetime as dt
import socket
import time


def texts(found):
    """The contents of hits, records or a page."""
    return [each.content for each in getattr(found, "items", found)]


def at(iso):
    """An ISO date or date-time as a Unix time."""
    moment = dt.datetime.fromisoformat(iso)
    return int((moment if moment.tzinfo else moment.replace(tzinfo=dt.UTC)).timestamp())


def said(*contents, **fields):
    """Messages numbered m0, m1 and so on."""
    return [{"id": f"m{number}", "content": content, **fields} for number, content in enumerate(contents)]


def files_holding(folder, text):
    needle = text.lower().encode()
    return [file.name for file in folder.rglob("*") if file.is_file() and needle in file.read_bytes().lower()]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(check, seconds=20):
    """Wait for a background thread to make `check()` true."""
    deadline = time.monotonic() + seconds
    while not check():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
