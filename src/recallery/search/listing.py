"""Paging through a stream, newest first."""

import base64
import struct

from recallery import checks
from recallery.core import Core
from recallery.errors import InvalidValue
from recallery.records import Page
from recallery.storage import memories
from recallery.storage.memories import Listing

# A memory past its valid_until is history, like an old version.
_STATES = {
    "active": ("active",),
    "superseded": ("superseded", "lapsed"),
    "pending": ("pending",),
    "all": ("active", "superseded", "lapsed", "pending"),
}
_CURSOR = struct.Struct(">qq")


def page(core: Core, listing: Listing, status: str, cursor: str | None, limit: int) -> Page:
    """The cursor is a place in the order, not an offset, so writes between two pages neither repeat nor skip a row."""
    states = _STATES[checks.one_of(status, "status", _STATES)]
    checks.between(limit, "limit", 1, checks.MAX_RESULTS)
    try:
        before = None if cursor is None else _CURSOR.unpack(base64.urlsafe_b64decode(f"{cursor}=="))
    except ValueError, struct.error:
        raise InvalidValue("cursor must be the next_cursor of an earlier page") from None
    core.usage.flush()
    now = core.now()
    with core.database.snapshot() as connection:
        rows = [row for state in states for row in memories.newest(connection, listing, state, now, before, limit + 1)]
    rows.sort(key=lambda row: (row.created_at, row.seq), reverse=True)
    next_cursor = None
    if len(rows) > limit:
        last = rows[limit - 1]
        next_cursor = base64.urlsafe_b64encode(_CURSOR.pack(last.created_at, last.seq)).decode().rstrip("=")
    return Page([row.record() for row in rows[:limit]], next_cursor)
