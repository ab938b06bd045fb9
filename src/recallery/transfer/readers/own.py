"""Recallery's own export: one memory a line."""

import json
from collections.abc import Iterator, Sequence

from recallery.errors import InvalidValue
from recallery.transfer.items import OwnRecord
from recallery.transfer.readers.documents import Document, Record
from recallery.transfer.readers.files import File


def recognises(record: Record) -> bool:
    return "content" in record


def is_export(file: File, prefix: str, record: Record) -> bool:
    """Much JSON has a `content` key, so a file that the user did not name must have more of ours."""
    return prefix in ("", "item") and (not file.is_member or "source_stream" in record)


def read(documents: Sequence[Document]) -> Iterator[OwnRecord]:
    for document in documents:
        in_lines = document.is_lines()
        for number, record in document.records():
            with document.place(number):
                if not isinstance(record.get("content"), str):
                    raise InvalidValue("content must be a string")
            yield OwnRecord(number, record if in_lines else json.loads(json.dumps(record, default=float)))
