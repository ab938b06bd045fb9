"""A token cannot approve, not even an admin's and not by a detour."""

import io

import pytest

from recallery.errors import Forbidden
from tests.server.support import bearer, refused

pytestmark = pytest.mark.database("sqlite")


@pytest.fixture
def agent(store, app):
    return store.acting_as(store.authenticate(app.sign_in()["access_token"]))


def test_an_admins_token_can_tighten_review_but_not_loosen_it(store, agent):
    agent.review.require("team")
    agent.review.configure("helpdesk", auto_approve=False, max_memories=5)
    agent.store("The office closes at six", stream="team")
    [waiting] = store.review.pending()
    for detour in (
        lambda: agent.review.approve(waiting.id),
        lambda: agent.review.reject(waiting.id),
        lambda: agent.review.require("team", review=False),
        lambda: agent.review.configure("helpdesk", auto_approve=True),
        lambda: agent.keys.create("mine", role="admin"),
        lambda: agent.keys.create("mine", can_review=False),
    ):
        with pytest.raises(Forbidden):
            detour()
    assert store.review.pending() == [waiting]
    assert not store.keys.list()


def test_what_an_admins_token_imports_waits_too(store, agent):
    store.store("The office closes at six", stream="drafts")
    store.review.require("team")
    agent.transfer.import_lines(io.BytesIO("".join(store.transfer.export("drafts")).encode()), stream="team")
    assert {proposal.stream for proposal in store.review.pending()} == {"team"}
    assert not store.search("office", stream="team")


def test_an_admins_token_cannot_import_into_an_agents_stream(store, agent):
    proposal = store.review.propose("helpdesk", "ana", "Ana likes tea")
    store.review.approve(proposal.id)
    with pytest.raises(Forbidden):
        agent.transfer.import_lines(io.BytesIO("".join(store.transfer.export(proposal.stream)).encode()))


def test_the_routes_refuse_it_too(http, app):
    headers = bearer(app.sign_in()["access_token"])
    refused(http.post("/admin/keys", json={"name": "mine"}, headers=headers), 403, "forbidden")
