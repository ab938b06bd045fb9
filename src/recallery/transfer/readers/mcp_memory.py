"""The knowledge graph of the MCP reference memory server: entities with observations, and relations."""

from collections.abc import Iterator, Sequence
from functools import partial

from recallery.errors import InvalidValue
from recallery.records import Relation
from recallery.transfer.items import Note
from recallery.transfer.readers import fields
from recallery.transfer.readers.documents import Document, Record
from recallery.transfer.readers.fields import field, label

SOURCE = "mcp-memory"


def recognises(record: Record) -> bool:
    return _is_entity(record) or _is_relation(record) or record.get("type") == "_aim"


def read(documents: Sequence[Document]) -> Iterator[Note]:
    for document in documents:
        # The reply of `read_graph`, saved to a file, has one list of each.
        listed = document.prefix.endswith(".item")
        parts = [Document(document.file, f"{key}.item") for key in ("entities", "relations")] if listed else [document]
        # A relation may come before its entities.
        types = dict(parts[0].convert("entity", _entity_type, progress=False))
        for part in parts:
            yield from part.convert("entry", partial(_notes, types), progress=part is parts[0])


def _is_entity(record: Record) -> bool:
    return "entityType" in record or (record.get("type") == "entity" and "name" in record)


def _is_relation(record: Record) -> bool:
    return "relationType" in record


def _name(record: Record, key: str) -> str:
    if not (name := label(record.get(key))):
        raise InvalidValue(f"{key} is missing or blank")
    return name


def _entity_type(record: Record) -> Iterator[tuple[str, str | None]]:
    if _is_entity(record):
        yield _name(record, "name"), label(record.get("entityType"))


def _notes(types: dict[str, str | None], record: Record) -> Iterator[Note]:
    if _is_entity(record) or record.get("type") == "entity":
        yield from _observations(record)
    elif _is_relation(record) or record.get("type") == "relation":
        subject, relation, target = (_name(record, key) for key in ("from", "relationType", "to"))
        edge = Relation(
            subject=subject,
            relation=relation,
            object=target,
            subject_type=types.get(subject),
            object_type=types.get(target),
        )
        yield fields.relation_note(edge, SOURCE)


def _observations(entity: Record) -> Iterator[Note]:
    name, kind = _name(entity, "name"), label(entity.get("entityType"))
    observations = field(entity, "observations", list)
    if not all(isinstance(observation, str) for observation in observations):
        raise InvalidValue("each observation must be a string")
    # An entity with nothing observed is still known by its type.
    for text in dict.fromkeys(filter(None, map(fields.tidy, observations))) or filter(None, [kind]):
        yield Note(
            id=f"{SOURCE}:{fields.fingerprint(name, text)}",
            content=f"{name}: {text}",
            subject=name,
            metadata={"entity_type": kind} if kind else None,
            source=SOURCE,
        )
