"""Recallery: long-term memory for AI agents."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from recallery.errors import (
    Conflict,
    Forbidden,
    InvalidValue,
    NotFound,
    RateLimited,
    RecalleryError,
    TooLarge,
    Unauthorized,
    Unavailable,
)

if TYPE_CHECKING:
    from recallery.asynchronous import Async
    from recallery.client import Client
    from recallery.memory import Memory
    from recallery.records import Hit, Message, Record, Results
    from recallery.settings import Settings, load_settings

__all__ = [
    "Async",
    "Client",
    "Conflict",
    "Forbidden",
    "Hit",
    "InvalidValue",
    "Memory",
    "Message",
    "NotFound",
    "RateLimited",
    "RecalleryError",
    "Record",
    "Results",
    "Settings",
    "TooLarge",
    "Unauthorized",
    "Unavailable",
    "load_settings",
]

# Imported on first use, so that `recallery --help` loads no SQL, model or web code.
_HOMES = {
    "Async": "asynchronous",
    "Client": "client",
    "Memory": "memory",
    **dict.fromkeys(("Hit", "Message", "Record", "Results"), "records"),
    **dict.fromkeys(("Settings", "load_settings"), "settings"),
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'recallery' has no attribute {name!r}")
    return getattr(import_module(f"recallery.{_HOMES[name]}"), name)
