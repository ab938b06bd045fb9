"""What codes and tokens do over their life, on both databases."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from recallery.access import grants
from recallery.errors import Unauthorized
from recallery.storage.database import Database
from tests.oauth.support import App, error_of, works
from tests.server.support import TOKEN, bearer, ok
from tests.support import files_holding


def test_a_token_acts_as_its_key_but_cannot_review(store, http, app):
    key = store.keys.create("ana", user_id="ana", streams=["team", "ana"])
    reply = app.redeem(app.code(key.secret))
    tokens = ok(reply)
    assert reply.headers["cache-control"] == "no-store"
    assert tokens.keys() == {"access_token", "refresh_token", "token_type", "expires_in", "scope"}
    assert (tokens["token_type"], tokens["expires_in"], tokens["scope"]) == ("Bearer", 3600, "mcp")
    caller = store.authenticate(tokens["access_token"])
    assert (caller.id, caller.role, caller.user_id, caller.streams) == (key.id, "writer", "ana", ("team", "ana"))
    assert not caller.can_review
    elsewhere = http.post("/v1/search", json={"query": "x", "stream": "bo"}, headers=bearer(tokens["access_token"]))
    assert elsewhere.status_code == 403


def test_a_secret_of_one_kind_is_no_good_as_another(http, app):
    tokens, code = app.sign_in(), app.code()
    assert not works(http, {"access_token": tokens["refresh_token"]})
    assert not works(http, {"access_token": code})
    assert error_of(app.redeem(tokens["refresh_token"])) == "invalid_grant"
    assert error_of(app.refresh({"refresh_token": tokens["access_token"]})) == "invalid_grant"
    assert app.approve(tokens["access_token"]).status_code == 401


def test_a_code_used_again_ends_its_grant_and_no_other(http, app, clock):
    code = app.code()
    tokens = ok(app.redeem(code))
    clock.advance(1800)
    other = app.sign_in()
    assert error_of(app.redeem(code, code_verifier="w" * 43)) == "invalid_grant"
    assert works(http, tokens), "someone who has only seen the code cannot end the grant"
    assert error_of(app.redeem(code)) == "invalid_grant"
    assert not works(http, tokens)
    assert error_of(app.refresh(tokens)) == "invalid_grant"
    assert works(http, other)


def test_refreshing_rotates_and_a_retired_token_ends_the_grant(http, app):
    first = app.sign_in()
    second = ok(app.refresh(first))
    third = ok(app.refresh(second))
    assert works(http, third)
    assert error_of(app.refresh(first)) == "invalid_grant"
    assert not any(works(http, tokens) for tokens in (first, second, third))
    assert error_of(app.refresh(third)) == "invalid_grant"


def test_each_kind_lasts_its_time_by_the_stores_clock(http, app, clock):
    early, late = app.code(), app.code()
    clock.advance(599)
    tokens, idle = ok(app.redeem(early)), app.sign_in()
    clock.advance(1)
    assert error_of(app.redeem(late)) == "invalid_grant"
    clock.advance(3598)
    assert works(http, tokens)
    clock.advance(1)
    assert not works(http, tokens)
    clock.advance(-3601, days=30)
    assert works(http, ok(app.refresh(tokens)))
    clock.advance(1)
    assert error_of(app.refresh(idle)) == "invalid_grant"


def test_revoking_an_access_token_spares_the_grant_and_a_refresh_token_does_not(http, app):
    first = app.sign_in()
    assert app.revoke(first["access_token"], token_type_hint="refresh_token").status_code == 200
    assert not works(http, first)
    second = ok(app.refresh(first))
    assert app.revoke(second["refresh_token"], token_type_hint="no_such_hint").status_code == 200
    assert not works(http, second)
    assert error_of(app.refresh(second)) == "invalid_grant"
    assert app.revoke("unknown\0").status_code == 200


def test_a_client_can_neither_use_nor_revoke_anothers_grant(http, app):
    other, code, tokens = App(http), app.code(), app.sign_in()
    assert error_of(other.redeem(code)) == "invalid_grant"
    assert error_of(other.refresh(tokens)) == "invalid_grant"
    assert other.revoke(tokens["refresh_token"]).status_code == 200
    assert works(http, tokens)
    assert works(http, ok(app.redeem(code)))


def test_a_key_revoked_on_another_node_takes_its_grants_with_it(store, http, app, open_memory):
    key = store.keys.create("ana")
    tokens, code, admins = app.sign_in(key.secret), app.code(key.secret), app.sign_in()
    open_memory().keys.revoke(key.id)
    assert not works(http, tokens)
    assert error_of(app.refresh(tokens)) == error_of(app.redeem(code)) == "invalid_grant"
    assert works(http, admins)


def test_clients_codes_and_tokens_survive_a_restart(store, http, open_client):
    app = App(http, token_endpoint_auth_method="client_secret_post")
    tokens, code = app.sign_in(), app.code()
    store.close()
    app = app.at(open_client(server={"auth_token": TOKEN}))
    assert works(app.http, tokens)
    assert works(app.http, ok(app.refresh(tokens)))
    assert works(app.http, ok(app.redeem(code)))


@pytest.mark.parametrize("token", ["another-token", ""])
def test_the_admins_grants_end_when_the_token_changes(store, app, open_client, token):
    tokens, keyed = app.sign_in(), app.sign_in(store.keys.create("ana").secret)
    app = app.at(open_client(server={"auth_token": token}))
    assert not works(app.http, tokens)
    assert error_of(app.refresh(tokens)) == "invalid_grant"
    assert works(app.http, keyed)


def test_keyless_grants_end_with_the_first_key_or_token(memory, open_client, open_memory):
    app = App(open_client(memory))
    tokens = app.sign_in(None)
    assert memory.authenticate(tokens["access_token"]).is_admin
    with pytest.raises(Unauthorized):
        open_memory(server={"auth_token": TOKEN}).authenticate(tokens["access_token"])
    memory.keys.revoke(memory.keys.create("owner", role="admin").id)
    assert not works(app.http, tokens)
    assert error_of(app.refresh(tokens)) == "invalid_grant"


def test_a_token_holds_only_at_the_public_url_it_was_granted_for(open_client):
    one, same, other = (
        open_client(server={"auth_token": TOKEN, "public_url": url})
        for url in ("https://one.example", "https://one.example/", "https://other.example")
    )
    tokens = App(one).sign_in()
    assert works(same, tokens)
    assert not works(other, tokens)


def test_of_simultaneous_uses_on_two_nodes_one_wins_and_the_grant_ends(http, app, open_client):
    nodes = [app, app.at(open_client(server={"auth_token": TOKEN}))] * 4
    for use, secret in ((App.redeem, app.code()), (App.refresh, app.sign_in())):
        with ThreadPoolExecutor(len(nodes)) as pool:
            replies = list(pool.map(use, nodes, [secret] * len(nodes)))
        [won] = [reply.json() for reply in replies if reply.status_code == 200]
        assert [error_of(reply) for reply in replies if reply.status_code != 200] == ["invalid_grant"] * 7
        assert not works(http, won)


def test_no_token_slips_past_a_revocation_that_runs_beside_its_refresh(http, app, open_client):
    elsewhere = app.at(open_client(server={"auth_token": TOKEN}))
    with ThreadPoolExecutor(2) as pool:
        for _ in range(10):
            tokens = app.sign_in()
            refreshing, revoking = (
                pool.submit(app.refresh, tokens),
                pool.submit(elsewhere.revoke, tokens["refresh_token"]),
            )
            assert revoking.result().status_code == 200
            assert refreshing.result().status_code == 400 or not works(http, refreshing.result().json())


def test_checking_a_secret_takes_one_read(store, app, monkeypatch):
    key = store.keys.create("ana")
    tokens, reads, fetch = app.sign_in(key.secret), [], Database.fetch
    monkeypatch.setattr(Database, "fetch", lambda *arguments: reads.append(1) or fetch(*arguments))
    monkeypatch.delattr(Database, "read")
    assert store.authenticate(tokens["access_token"]).id == store.authenticate(key.secret).id
    with pytest.raises(Unauthorized):
        store.authenticate(tokens["access_token"] + "0")
    monkeypatch.undo()
    assert len(reads) == 3


def test_only_the_newest_unapproved_clients_are_kept(http, app, clock, monkeypatch):
    monkeypatch.setattr(grants, "MAX_UNUSED_CLIENTS", 2)
    app.code()
    later = []
    for _ in range(4):
        clock.advance(1)
        later.append(App(http))
    assert [each.ask().status_code for each in (app, *later)] == [200, 400, 400, 200, 200]


@pytest.mark.database("sqlite")
def test_no_secret_is_stored_even_if_pasted_into_a_memory(store, http, data_dir):
    key, app = store.keys.create("ana"), App(http, token_endpoint_auth_method="client_secret_post")
    code = app.code(key.secret)
    tokens = ok(app.redeem(code))
    secrets = [key.secret, code, tokens["access_token"], tokens["refresh_token"]]
    store.store(f"I was given {' and '.join(secrets)}")
    assert files_holding(data_dir, app.info["client_id"])
    assert not [secret for secret in (*secrets, app.info["client_secret"]) if files_holding(data_dir, secret[-24:])]
