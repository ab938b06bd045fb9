"""The library's own methods, for `recallery.Client`."""

from functools import cache
from operator import attrgetter
from typing import Annotated, Any, NotRequired, TypedDict

from recallery.errors import InvalidValue, NotFound
from recallery.memory import Memory
from recallery.remote import METHODS
from recallery.server.http import MIB
from recallery.server.routing import Routes
from recallery.server.shapes import Object, Shape, about

route = Routes("Python client")


class Call(TypedDict, total=False):
    arguments: Annotated[Object, about("The method's arguments, by name.")]


class Returned(TypedDict):
    result: Any


@route("POST", "/v1/call/{method}", max_body=64 * MIB)
def call(memory: Memory, method: str, body: Call) -> Returned:
    """Call a method of the Python library, such as search or review.approve.

    This is what recallery.Client speaks, with the library's own names and types. Other clients are better served by
    the routes above.
    """
    if method not in METHODS:
        raise NotFound("the library has no such method; the client may be newer than this server")
    unknown: list[str] = []
    arguments = arguments_of(method).read(body.get("arguments", {}), unknown)
    if unknown:
        raise InvalidValue(f"nothing was done, since {method} would have {unknown[0]}")
    return {"result": attrgetter(method)(memory)(**arguments)}


@cache
def arguments_of(method: str) -> Shape:
    fields: Object = {
        name: parameter.annotation if parameter.default is parameter.empty else NotRequired[parameter.annotation]
        for name, parameter in METHODS[method].signature.parameters.items()
    }
    return Shape(TypedDict("Arguments", fields), strict=True)  # type: ignore[operator]
