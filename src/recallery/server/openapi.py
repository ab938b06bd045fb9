"""The OpenAPI document, made from the same types that read the requests."""

import inspect
from collections.abc import Sequence
from typing import Any, TypedDict

from pydantic import TypeAdapter
from pydantic.json_schema import JsonSchemaMode
from starlette.routing import compile_path

from recallery.server import VERSION
from recallery.server.routing import Endpoint
from recallery.server.shapes import Object, Schemas

_REFERENCE = "#/components/schemas/{model}"
_FAILURES = {
    400: "The body is not JSON, or a value is unacceptable",
    401: "The credential is missing, wrong, expired or revoked",
    403: "The role, stream, Host or Origin is not permitted",
    404: "The id is unknown, deleted or someone else's",
    409: "The request clashes with what is stored",
    413: "A size limit is exceeded",
    422: "A required field is missing, or a field has the wrong type",
    429: "The rate limit is reached; see Retry-After",
    503: "The database is down, full or busy; see Retry-After",
}
_SCHEMES = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "keyId": {"type": "apiKey", "in": "header", "name": "x-api-key"},
    "keySecret": {"type": "apiKey", "in": "header", "name": "x-api-secret"},
}


class Error(TypedDict):
    error: str
    code: str


def describe(endpoints: Sequence[Endpoint]) -> Object:
    wanted: list[tuple[Any, JsonSchemaMode, TypeAdapter[Any]]] = [(Error, "serialization", TypeAdapter(Error))]
    for endpoint in endpoints:
        if endpoint.body:
            wanted.append((endpoint, "validation", endpoint.body.adapter))
        if "media_types" not in endpoint.options:
            wanted.append((endpoint, "serialization", TypeAdapter(endpoint.reply)))
    schemas, shared = TypeAdapter.json_schemas(wanted, ref_template=_REFERENCE, schema_generator=Schemas)
    paths: dict[str, Object] = {}
    for endpoint in endpoints:
        operation = _operation(
            endpoint, schemas.get((endpoint, "validation")), schemas.get((endpoint, "serialization"))
        )
        paths.setdefault(compile_path(endpoint.path)[1], {})[endpoint.method.lower()] = operation
    failure = _json(schemas[Error, "serialization"])
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Recallery",
            "version": VERSION,
            "description": "Long-term memory for AI agents. A reply names unknown request fields in `warnings`.",
        },
        "paths": paths,
        "components": {
            "schemas": shared["$defs"],
            "responses": {str(status): {"description": when, "content": failure} for status, when in _FAILURES.items()},
            "securitySchemes": _SCHEMES,
        },
    }


def _operation(endpoint: Endpoint, body: Object | None, reply: Object | None) -> Object:
    summary, _, details = (inspect.getdoc(endpoint.handler) or "").partition("\n\n")
    content = _text(*endpoint.options["media_types"]) if reply is None else _json(reply)
    failures = (403, 503) if endpoint.is_open else [status for status in _FAILURES if status != 422 or body]
    operation: Object = {
        "operationId": endpoint.handler.__name__,
        "tags": [endpoint.tag],
        "summary": summary,
        "description": details,
        "security": [] if endpoint.is_open else [{"bearer": []}, {"keyId": [], "keySecret": []}],
        "parameters": _parameters(endpoint),
        "responses": {
            str(endpoint.options.get("status", 200)): {"description": "Success", "content": content},
            **{str(status): {"$ref": f"#/components/responses/{status}"} for status in failures},
        },
    }
    if endpoint.body and body:
        operation["requestBody"] = {"required": bool(endpoint.body.kind.__required_keys__), "content": _json(body)}
    elif "upload" in endpoint.wants:
        operation["requestBody"] = {
            "required": True,
            "content": _text("application/x-ndjson"),
        }
    return operation


def _parameters(endpoint: Endpoint) -> list[Object]:
    text = {"type": "string", "minLength": 1}
    found: list[Object] = [
        {"name": name, "in": "path", "required": True, "schema": text} for name in compile_path(endpoint.path)[2]
    ]
    if endpoint.query:
        query = endpoint.query.adapter.json_schema(mode="serialization", schema_generator=Schemas)
        for name, schema in query["properties"].items():
            found.append({"name": name, "in": "query", "required": name in query.get("required", ()), "schema": schema})
    if "idempotency_key" in endpoint.wants:
        found.append({"name": "Idempotency-Key", "in": "header", "required": False, "schema": text})
    return found


def _text(*media_types: str) -> Object:
    return {media_type: {"schema": {"type": "string"}} for media_type in media_types}


def _json(schema: Object) -> Object:
    return {"application/json": {"schema": schema}}
