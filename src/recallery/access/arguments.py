"""Holds the arguments of public methods to their annotations, so that no check of a value meets the wrong type."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from functools import cache, wraps
from types import NoneType
from typing import IO, Any, Literal, TypeAliasType, Union, get_args, get_origin

from recallery.errors import InvalidValue

_NAMES = {
    str: "a string",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    dict: "an object",
    Sequence: "a list",
}
# Python counts a bool as an int and a string as a sequence, but whoever passes one there has made a mistake.
_ONLY_BY_NAME = (bool, str, bytes)


def typed[T: type](cls: T) -> T:
    """Make each public method of a class refuse an argument of the wrong type. What a list holds is not looked at."""
    for name, method in list(vars(cls).items()):
        if inspect.isfunction(method) and not name.startswith("_"):
            setattr(cls, name, _checking(method))
    return cls


def _checking(method: Callable[..., Any]) -> Callable[..., Any]:
    @cache
    def expected() -> dict[str, tuple[type, ...]]:
        _, *parameters = inspect.signature(method).parameters.values()
        return {parameter.name: tuple(_kinds(parameter.annotation)) for parameter in parameters}

    @wraps(method)
    def checked(self: object, /, *args: object, **kwargs: object) -> Any:
        kinds = expected()
        for name, value in (*zip(kinds, args, strict=False), *kwargs.items()):
            if name in kinds and type(value) not in kinds[name]:
                _require(value, name, kinds[name])
        return method(self, *args, **kwargs)

    return checked


def _require(value: object, name: str, kinds: tuple[type, ...]) -> None:
    mistaken = any(isinstance(value, kind) and kind not in kinds for kind in _ONLY_BY_NAME) and object not in kinds
    if mistaken or not isinstance(value, (*kinds, int) if float in kinds else kinds):
        wanted = dict.fromkeys(_NAMES.get(kind, f"a {kind.__name__}") for kind in kinds if kind is not NoneType)
        raise InvalidValue(f"{name} must be {' or '.join(wanted)}, not {type(value).__name__}")


def _kinds(hint: Any) -> Iterator[type]:
    origin = get_origin(hint) or hint
    if isinstance(hint, TypeAliasType):
        yield from _kinds(hint.__value__)
    elif origin is Union:
        for member in get_args(hint):
            yield from _kinds(member)
    elif origin is Literal:
        yield from map(type, get_args(hint))
    else:
        yield object if origin in (Any, IO) else origin
