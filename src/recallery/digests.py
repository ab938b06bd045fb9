"""Hashes that stand for text in indexes and markers. They are stored, so none of them may change."""

import json
from collections.abc import Iterator
from hashlib import blake2b
from typing import Any

_encode = json.JSONEncoder(sort_keys=True, default=str).encode


def digest(*parts: object) -> bytes:
    return blake2b(_encode(parts).encode(), digest_size=16).digest()


def number(*parts: object) -> int:
    """A signed 64-bit hash."""
    return int.from_bytes(digest(*parts)[:8], signed=True)


def entity_id(stream: str, key: str) -> str:
    """The lasting id of the entity with a folded name, as found in `Record.entities`."""
    return digest("entity", stream, key).hex()


def metadata_labels(metadata: dict[str, Any]) -> Iterator[str]:
    """One label for each key and value that a filter can ask for. A list has one for each value in it."""
    for key, held in metadata.items():
        for value in held if isinstance(held, list) else (held,):
            if isinstance(value, str | int | float):
                yield digest(key, int(value) if isinstance(value, float) and value.is_integer() else value)[:8].hex()
