"""Entities and relations, and the file in which an operator lists their own."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

from recallery.errors import InvalidValue
from recallery.language import wordlists
from recallery.language.gloss import Word, keys_of, name_word
from recallery.language.names import Known
from recallery.language.spelling import Phrases, plain

_SECTIONS = ("persons", "organizations", "projects", "technology", "places")


@dataclass(frozen=True, slots=True)
class Entity:
    """A named person, organization, project, technology, place or concept."""

    name: str
    type: str
    aliases: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Relation:
    """A typed edge between two entities, by name."""

    subject: str
    relation: str
    object: str


def entity_key(name: str) -> str:
    """Return what two spellings of a name have in common, whatever their case, accents and spacing."""
    return " ".join(plain(name).split())


@cache
def _labels(table: str) -> dict[str, str]:
    listings: dict[str, str] = wordlists.load("entities")["en"][table]
    return {label: name for name, listing in listings.items() for label in (name.lower(), *listing.split())}


def entity_type(label: str) -> str:
    """Return the entity type that a caller's label means, or `CONCEPT`."""
    return _labels("types").get(label.strip().lower(), "CONCEPT")


def relation_type(label: str) -> str:
    """Return the relation that a caller's label ("works at", "worksAt") means, or `related_to`."""
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label).lower())
    return _labels("relations").get("_".join(words), "related_to")


class Dictionary:
    """Entities to recognise under any of their names, and relations between them."""

    def __init__(self, entities: Iterable[Entity] = (), relations: Iterable[Relation] = ()) -> None:
        self._entities: dict[str, Entity] = {}
        self._relations: dict[str, list[Relation]] = {}
        self.phrases = Phrases[Word]()
        merged: dict[str, Entity] = {}
        for entity in entities:
            first = merged.get(entity_key(entity.name), entity)
            merged[entity_key(entity.name)] = Entity(
                first.name, first.type, tuple(dict.fromkeys(first.aliases + entity.aliases))
            )
        # Names go in before aliases, so that one entity's alias cannot hide another's name.
        for entity in merged.values():
            self._add(entity.name, entity)
        for entity in merged.values():
            for alias in entity.aliases:
                self._add(alias, entity)
        for relation in relations:
            ends = [
                self.lookup(end) or self._add(end, Entity(end, "CONCEPT"))
                for end in (relation.subject, relation.object)
            ]
            for end in ends:
                self._relations.setdefault(end.name, []).append(Relation(ends[0].name, relation.relation, ends[1].name))

    def _add(self, spelling: str, entity: Entity) -> Entity:
        self._entities.setdefault(entity_key(spelling), entity)
        if keys := keys_of(spelling):
            self.phrases.add(keys, name_word(Known(entity.name, entity.type)))
        return entity

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read an entities file. A missing file is an empty dictionary."""
        try:
            document = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
            return cls(_entities(document), _relations(document))
        except FileNotFoundError:
            return cls()
        except (OSError, ValueError) as error:
            raise InvalidValue(f"Cannot read the entities file {path}: {error}") from error

    def lookup(self, name: str) -> Entity | None:
        """Find an entity by its name or an alias, in any case."""
        return self._entities.get(entity_key(name))

    def relations_of(self, name: str) -> list[Relation]:
        """Return the listed relations that have this entity at either end."""
        return self._relations.get(name, [])


def _texts(table: object, key: str, where: str) -> list[str]:
    values = table.get(key, []) if isinstance(table, dict) else None
    if not isinstance(values, list) or not all(isinstance(value, str) and value.strip() for value in values):
        raise ValueError(f"`{key}` in {where} must be a list of strings that are not blank")
    return [value.strip() for value in values]


def _entities(document: dict[str, Any]) -> Iterator[Entity]:
    tables = document.get("entity", [])
    if not isinstance(tables, list):
        raise ValueError("write each entity under [[entity]], with double brackets")
    for number, table in enumerate(tables, 1):
        where = f"[[entity]] number {number}"
        name = table.get("canonical") if isinstance(table, dict) else None
        if not isinstance(name, str) or not name.strip():
            raise ValueError(f"{where} needs a `canonical` name")
        if not isinstance(label := table.get("type", ""), str):
            raise ValueError(f"`type` in {where} must be a string")
        yield Entity(name.strip(), entity_type(label), tuple(_texts(table, "aliases", where)))
    for section in _SECTIONS:
        for name in _texts(document.get(section, {}), "names", f"[{section}]"):
            yield Entity(name, entity_type(section))


def _relations(document: dict[str, Any]) -> Iterator[Relation]:
    for entry in _texts(document.get("relations", {}), "entries", "[relations]"):
        fields = [field.strip() for field in entry.split("|")]
        if len(fields) != 3 or not all(fields):
            raise ValueError(f'the relation "{entry}" must have the form "subject|relation|object"')
        yield Relation(fields[0], relation_type(fields[1]), fields[2])
