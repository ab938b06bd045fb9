"""Whatever a program passes, it gets a result or a `RecalleryError`, and the store can still be read."""

import inspect
from operator import attrgetter

import pytest

from recallery import InvalidValue, RecalleryError
from tests.support import said

ODD = (None, "", "a\0", "\ud800", 1.5, -1, 2**70, float("nan"), True, b"x", [None], [["x"]], {"a": {1}}, object())
GROUPS = ("review", "upkeep", "prompts", "graph", "keys")
# These take no data, or the objects of a server.
LEFT_OUT = ("close", "acting_as")


def methods(memory):
    for prefix, holder in (("", memory), *((f"{group}.", getattr(memory, group)) for group in GROUPS)):
        for name, _ in inspect.getmembers(type(holder), inspect.isfunction):
            if not name.startswith("_") and name not in LEFT_OUT:
                yield prefix + name
    yield "transfer.export"


def fitting(memory, name):
    """A good value for a required argument."""
    if name == "memory_id":
        return memory.store("The boat is in Porto", stream="kept").id
    return {"messages": said("I own a canoe."), "usefulness": 2}.get(name, "stats")


def test_no_argument_of_any_method_raises_a_foreign_error(memory):
    memory.keys.create("first", role="admin")
    foreign = {}
    for name in methods(memory):
        method = attrgetter(name)(memory)
        parameters = inspect.signature(method).parameters.values()
        for parameter in parameters:
            for value in ODD:
                good = {p.name: fitting(memory, p.name) for p in parameters if p.default is p.empty}
                try:
                    method(**good | {parameter.name: value})
                except RecalleryError:
                    pass
                except Exception as error:
                    foreign.setdefault(f"{name}({parameter.name}=)", []).append((value, type(error).__name__))

    assert foreign == {}
    for stream in memory.stream_ids():
        list(memory.transfer.export(stream))


@pytest.mark.parametrize(
    "call",
    [
        lambda memory: memory.review.configure("helpdesk", auto_approve="false"),
        lambda memory: memory.review.configure("helpdesk", max_memories=1.5),
        lambda memory: memory.review.propose(None, "u", "Passes by review"),
        lambda memory: memory.review.observe(None, "u", "I live in Porto."),
        lambda memory: memory.review.require(None),
        lambda memory: memory.review.require("team", review="no"),
        lambda memory: memory.keys.create("agent", role="admin", can_review="false"),
        lambda memory: memory.purge("team", dry_run=None),
        lambda memory: memory.store("Kept for good", persistent="no"),
    ],
)
@pytest.mark.database("sqlite")
def test_a_value_of_the_wrong_type_is_not_taken_for_another(memory, call):
    with pytest.raises(InvalidValue):
        call(memory)
