"""Export and import, neither of which holds a whole file in memory."""

from collections.abc import Iterable, Iterator
from typing import IO, Annotated, Literal, TypedDict

from starlette.responses import Response, StreamingResponse

from recallery.memory import Memory
from recallery.server.http import MIB
from recallery.server.routing import Routes
from recallery.server.shapes import ForUser, about

route = Routes("Export and import")

_MEDIA_TYPES = {"jsonl": "application/x-ndjson", "markdown": "text/markdown"}
_CHUNK = 256 * 1024


class ExportQuery(ForUser, total=False):
    format: Annotated[Literal["jsonl", "markdown"], about("jsonl can be imported; markdown is to be read.")]


@route("GET", "/v1/export", media_types=tuple(_MEDIA_TYPES.values()))
def export_memories(memory: Memory, query: ExportQuery) -> Response:
    """The current and superseded memories of a stream, one a line, oldest first."""
    lines = memory.transfer.export(**query)
    return StreamingResponse(_chunks(lines), media_type=_MEDIA_TYPES[query.get("format", "jsonl")])


class ImportQuery(TypedDict, total=False):
    stream: Annotated[str, about("Overrides each line's source_stream.")]


class ImportReply(TypedDict):
    status: Literal["imported"]
    imported: int
    skipped: int
    pending: int
    redactions: dict[str, int]


@route("POST", "/v1/import", max_body=1024 * MIB)
def import_memories(memory: Memory, query: ImportQuery, upload: IO[bytes]) -> ImportReply:
    """Import JSON Lines. If any line is bad, nothing is imported. Importing twice adds nothing."""
    done = memory.transfer.import_lines(upload, **query)
    return {
        "status": "imported",
        "imported": done.imported,
        "skipped": done.skipped,
        "pending": done.pending,
        "redactions": done.redactions,
    }


def _chunks(lines: Iterable[str]) -> Iterator[str]:
    """Each chunk costs a trip to a thread, which a single line is not worth."""
    held: list[str] = []
    size = 0
    for line in lines:
        held.append(line)
        if (size := size + len(line)) >= _CHUNK:
            yield "".join(held)
            held, size = [], 0
    yield "".join(held)
