"""The methods of `Memory` that can be called over HTTP. The server and `Client` both read them from the facade."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_type_hints

from pydantic import TypeAdapter

from recallery.access.keys import Keys
from recallery.access.review import Review
from recallery.graph.feature import Graph
from recallery.memory import Memory
from recallery.prompts.feature import Prompts
from recallery.upkeep.feature import Upkeep

# `transfer` is not here, because its methods name files on the machine that runs them.
GROUPS: dict[str, type] = {"prompts": Prompts, "graph": Graph, "review": Review, "keys": Keys, "upkeep": Upkeep}
# Named one by one, so that a method that is added for the host program is not served by accident.
_OWN = (
    *("store", "ingest", "edit", "restore", "search", "get", "history", "conversation", "list"),
    *("delete", "erase", "purge", "embed_missing", "status", "streams", "stream_ids", "namespaces", "now"),
)


@dataclass
class Method:
    name: str
    """Such as `search` or `review.approve`."""
    function: Callable[..., Any]

    @cached_property
    def signature(self) -> inspect.Signature:
        """Without `self`, and with its annotations resolved."""
        hints = get_type_hints(self.function)
        parameters = list(inspect.signature(self.function).parameters.values())[1:]
        typed = [parameter.replace(annotation=hints[parameter.name]) for parameter in parameters]
        return inspect.Signature(typed, return_annotation=hints["return"])

    @cached_property
    def result(self) -> TypeAdapter[Any]:
        return TypeAdapter(self.signature.return_annotation)


METHODS = {name: Method(name, getattr(Memory, name)) for name in _OWN} | {
    f"{group}.{name}": Method(f"{group}.{name}", function)
    for group, feature in GROUPS.items()
    for name, function in vars(feature).items()
    if inspect.isfunction(function) and not name.startswith("_")
}
