"""Keys, stream settings and metrics."""

from collections.abc import Sequence
from typing import Annotated, Literal, Required, TypedDict

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.responses import Response

from recallery.access.keys import Key, NewKey
from recallery.errors import Forbidden
from recallery.memory import Memory
from recallery.server import metrics
from recallery.server.routing import Routes
from recallery.server.shapes import Label, Strings, about

route = Routes("Administration")


class KeyRequest(TypedDict, total=False):
    name: Required[Label]
    role: Annotated[str, about("What the key may do.", enum=["admin", "writer", "reader"], default="writer")]
    user_id: Annotated[str, about("The key also reaches the agent streams of this user.")]
    streams: Annotated[Strings, about("The streams that it reaches, its default first. One private stream if absent.")]
    can_review: Annotated[bool, about("Whether it may approve and reject.", default=True)]


@route("POST", "/admin/keys")
def create_key(memory: Memory, body: KeyRequest) -> NewKey:
    """Make a key. Its secret is shown this once."""
    return memory.keys.create(**body)


class KeysReply(TypedDict):
    keys: Sequence[Key]


@route("GET", "/admin/keys")
def list_keys(memory: Memory) -> KeysReply:
    """The keys that have not been revoked."""
    return {"keys": memory.keys.list()}


class RevokeReply(TypedDict):
    status: Literal["revoked"]
    id: str


@route("DELETE", "/admin/keys/{id}")
def revoke_key(memory: Memory, id: str) -> RevokeReply:
    """End a key and its OAuth grants."""
    memory.keys.revoke(id)
    return {"status": "revoked", "id": id}


class StreamRequest(TypedDict):
    review: bool


class StreamReply(TypedDict):
    id: str
    review: bool


@route("PUT", "/v1/streams/{stream}")
def set_stream(memory: Memory, stream: str, body: StreamRequest) -> StreamReply:
    """Make all that is written to a stream wait for approval, or stop that."""
    memory.review.require(stream, review=body["review"])
    return {"id": stream, "review": body["review"]}


@route("GET", "/metrics", media_types=("text/plain",))
def get_metrics(memory: Memory) -> Response:
    """Requests, latency, memory counts, backlog and LLM cost, for Prometheus."""
    if not memory.caller.is_admin:
        raise Forbidden("this needs an admin key")
    return Response(metrics.exposition(memory.status()), media_type=CONTENT_TYPE_PLAIN_0_0_4)
