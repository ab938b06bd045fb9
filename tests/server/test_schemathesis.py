"""Requests made up from the OpenAPI document, valid and not. `FUZZ_EXAMPLES=200` tries more of them."""

import os

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from recallery.server.app import create_app
from tests.server.support import TOKEN, bearer

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 4))
CHECKS = [not_a_server_error, status_code_conformance, response_schema_conformance]

schemathesis.serializer.alias("application/x-ndjson", "text/plain")


def fuzz(operation, mode, known):
    @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(operation.as_strategy(mode), st.booleans())
    def send(case, is_known):
        # A made-up id only ever meets a 404.
        for name in known.keys() & (case.path_parameters or {}).keys() if is_known else ():
            case.path_parameters[name] = known[name]
        case.call_and_validate(headers=bearer(TOKEN), checks=CHECKS)

    send()


@pytest.mark.database("sqlite")
def test_every_reply_is_one_that_the_document_describes(open_memory):
    # One model is named, so that text in other scripts does not bring in the multilingual one.
    memory = open_memory(server={"auth_token": TOKEN}, embedding={"model": "Xenova/all-MiniLM-L6-v2"})
    document = schemathesis.openapi.from_asgi("/openapi.json", create_app(memory))
    operations = [each.ok() for each in document.get_all_operations()]
    assert len(operations) > 50

    for operation in operations:
        known = {"id": memory.store("Ana works at Initech").id, "agent_id": "desk", "user_id": "ana", "method": "list"}
        known["memory_id"] = memory.review.propose("other", "ana", "User owns a canoe.").id
        fuzz(operation, GenerationMode.POSITIVE, known)
        if operation.query or operation.body:
            fuzz(operation, GenerationMode.NEGATIVE, known)
