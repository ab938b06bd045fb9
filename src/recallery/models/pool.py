"""Loads embedding models in the background, once each, and hands them out by name."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from recallery.errors import InvalidValue, Unavailable
from recallery.models.embedder import Embedder
from recallery.models.files import ENGLISH, MULTILINGUAL, Progress, locate, space_name
from recallery.settings import EmbeddingSettings

log = logging.getLogger(__name__)

_FIRST_RETRY_SECS = 1.0
_LAST_RETRY_SECS = 300.0

# Local models hold no settings and cost up to 500 MB each, so all stores in a process share them.
_shared: dict[str, Embedder] = {}
_shared_locks: dict[str, threading.Lock] = {}


@dataclass(slots=True)
class _Attempt:
    back_off: float
    state: str = "loading"
    error: str = ""
    retry_at: float = float("inf")
    done: threading.Event = field(default_factory=threading.Event)

    def report(self, state: str) -> None:
        self.state = state


class Models:
    """The embedding models that one configuration can use. Safe to call from several threads."""

    def __init__(self, settings: EmbeddingSettings, prepare: Callable[[Embedder], object] = lambda _: None) -> None:
        """`prepare` is slow work to do on each newly loaded model, in the background, before it counts as ready."""
        self._settings = settings
        self._prepare = prepare
        self.auto = settings.model == "auto"
        """Whether a stream may move from the English model to the multilingual one."""
        self.default = _default_name(settings)
        """The name of the model that a new stream starts on."""
        self._ready: dict[str, Embedder] = {}
        self._attempts: dict[str, _Attempt] = {}
        self._lock = threading.Lock()

    def get(self, name: str, wait: bool) -> Embedder | None:
        """The embedder of that vector space, whose load this starts if need be.

        Without `wait`, gives None while it loads or after it failed. With `wait`, blocks and raises `Unavailable`.
        A failed load is tried again by a later call, at growing intervals.
        """
        if (embedder := self._ready.get(name)) is not None:
            return embedder
        if (embedder := _shared.get(name)) is not None:
            return self._ready.setdefault(name, embedder)
        attempt = self._attempt(name)
        if wait:
            attempt.done.wait()
            if attempt.error:
                raise Unavailable(attempt.error)
        return self._ready.get(name)

    def state(self, name: str) -> str:
        """One of "ready", "loading", "downloading 40%", "converting", "failed: <cause>" and "not loaded"."""
        if name in self._ready or name in _shared:
            return "ready"
        attempt = self._attempts.get(name)
        return attempt.state if attempt else "not loaded"

    def _attempt(self, name: str) -> _Attempt:
        with self._lock:
            last = self._attempts.get(name)
            if last and time.monotonic() < last.retry_at:
                return last
            attempt = _Attempt(min(2 * last.back_off, _LAST_RETRY_SECS) if last else _FIRST_RETRY_SECS)
            # A daemon, so that a download never keeps the process from ending.
            threading.Thread(target=self._load, args=(name, attempt), name="recallery-model", daemon=True).start()
            self._attempts[name] = attempt
            return attempt

    def _load(self, name: str, attempt: _Attempt) -> None:
        try:
            self._ready[name] = self._open(name, attempt.report)
        except Exception as error:  # Whatever went wrong, callers are waiting to be told.
            known = isinstance(error, Unavailable)
            attempt.error = str(error) if known else f"cannot load the model {name}: {error!r}"
            attempt.state = f"failed: {attempt.error}"
            attempt.retry_at = time.monotonic() + attempt.back_off
            if threading.main_thread().is_alive():  # Else the load only failed because the process is ending.
                log.warning("%s", attempt.error, exc_info=not known)
        finally:
            attempt.done.set()

    def _open(self, name: str, report: Progress) -> Embedder:
        if self._settings.base_url and name == self.default:
            from recallery.models.remote import RemoteEmbedder

            return self._prepared(RemoteEmbedder(self._settings))
        # A name left in the store by an earlier configuration is no reason to reach the network.
        configured = name == self.default or (self.auto and name == MULTILINGUAL)
        with _shared_locks.setdefault(name, threading.Lock()):
            if name not in _shared:
                _shared[name] = self._prepared(_open_local(name, report, download=configured))
        return _shared[name]

    def _prepared(self, embedder: Embedder) -> Embedder:
        self._prepare(embedder)
        return embedder


def _default_name(settings: EmbeddingSettings) -> str:
    if not settings.base_url:
        try:
            return ENGLISH if settings.model == "auto" else space_name(settings.model)
        except OSError as error:
            raise InvalidValue(f"cannot read the folder that embedding.model names: {error}") from error
    if settings.model == "auto":
        raise InvalidValue("embedding.base_url is set, so embedding.model must name one of that server's models")
    from recallery.models.remote import remote_name

    return remote_name(settings)


def _open_local(name: str, report: Progress, *, download: bool) -> Embedder:
    files = locate(name, report, download=download)
    if files.name != name:
        raise Unavailable(f"the folder {name} held no model at start-up; restart to use the one that is there now")
    report("loading")
    from recallery.models.onnx_embedder import OnnxEmbedder  # The runtime's import is part of the wait.

    return OnnxEmbedder(files)
