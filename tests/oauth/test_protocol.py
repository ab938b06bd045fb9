"""Discovery, registration, the consent page and faulty requests."""

import base64

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.oauth.support import CALLBACK, App, Page, error_of, register, sent_back, works
from tests.server.support import LOCAL, TOKEN, ok

pytestmark = pytest.mark.database("sqlite")


def is_error_page(response, status=400):
    return response.status_code == status and "location" not in response.headers and "form" not in Page(response).tags


def test_discovery_needs_no_key_and_names_the_origin_that_was_asked(http):
    for path in ("", "/mcp"):
        assert ok(http.get(f"/.well-known/oauth-protected-resource{path}")) == {
            "resource": f"{LOCAL}/mcp",
            "authorization_servers": [LOCAL],
            "bearer_methods_supported": ["header"],
            "scopes_supported": ["mcp"],
        }
    server = ok(http.get("/.well-known/oauth-authorization-server"))
    assert (server["issuer"], server["revocation_endpoint"]) == (LOCAL, f"{LOCAL}/oauth/revoke")
    assert server["code_challenge_methods_supported"] == ["S256"]
    assert server["authorization_response_iss_parameter_supported"] is True


def test_registration_fills_in_defaults_and_gives_a_secret_unless_told_not_to(http, clock):
    info = ok(register(http, client_name="Notes"), 201)
    assert (info["client_name"], info["redirect_uris"], info["application_type"]) == ("Notes", [CALLBACK], "web")
    assert (info["token_endpoint_auth_method"], info["client_id_issued_at"]) == ("client_secret_post", clock.now)
    assert info["client_secret"] and info["client_secret_expires_at"] == 0
    public = ok(register(http, token_endpoint_auth_method="none", application_type="native"), 201)
    assert "client_secret" not in public and public["application_type"] == "native"


def test_unsafe_redirects_and_faulty_metadata_are_refused(http):
    for uri in (
        "http://app.example/cb",
        "http://localhost.app.example/cb",
        "JavaScript:alert(1)",
        "data:text/html,hi",
        "file:///cb",
        "https://app.example/cb#",
        "https://app.example/cb?iss=",
        "https://trusted.example@app.example/cb",
    ):
        assert error_of(register(http, redirect_uris=[CALLBACK, uri])) == "invalid_redirect_uri", uri
    for fault in ({"redirect_uris": []}, {"grant_types": ["password"]}, {"token_endpoint_auth_method": "magic"}):
        assert error_of(register(http, **fault)) == "invalid_client_metadata"
    assert error_of(http.post("/oauth/register", content=b"\xff{")) == "invalid_client_metadata"


def test_every_allowed_kind_of_redirect_gets_its_code_with_its_own_query_intact(http):
    for uri in (
        "cursor://app.example/cb",
        "com.example.app:/cb",
        "https://app.example/cb?a=&b=%20",
        "https://app.example",
    ):
        app = App(http, redirect_uris=[uri])
        reply = app.approve(state="a b&c=é")
        assert reply.headers["location"].startswith(uri)
        assert (sent_back(reply)["state"], sent_back(reply)["iss"]) == ("a b&c=é", LOCAL)
        assert works(http, ok(app.redeem(sent_back(reply)["code"])))


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1", "[::1]"])
def test_a_loopback_callback_matches_on_any_port_and_nothing_else(http, host):
    app, uri = App(http, redirect_uris=[f"http://{host}/callback"]), f"http://{host}:51234/callback"
    reply = app.approve(redirect_uri=uri)
    assert reply.headers["location"].startswith(f"{uri}?code=")
    assert works(http, ok(app.redeem(sent_back(reply)["code"], redirect_uri=uri)))
    other_host = "127.0.0.1" if host == "localhost" else "localhost"
    for wrong in (
        f"{uri}/more",
        f"{uri}?a=1",
        f"{uri}#",
        uri.replace(host, other_host),
        uri.replace(host, "app.example"),
    ):
        assert is_error_page(app.approve(redirect_uri=wrong)), wrong


def test_a_faulty_request_gets_a_page_and_never_a_redirect(app):
    for fault in (
        {"client_id": "unknown"},
        {"client_id": "\0"},
        {"client_id": None},
        {"redirect_uri": "https://app.example:8443/callback"},
        {"redirect_uri": f"{CALLBACK}/"},
        {"redirect_uri": "not a URL"},
        {"code_challenge": None},
        {"code_challenge": "short"},
        {"code_challenge_method": "plain"},
        {"code_challenge_method": None},
        {"response_type": "token"},
        {"resource": "https://other.example/mcp"},
        {"state": ["one", "two"]},
    ):
        assert is_error_page(app.ask(**fault)), fault
        assert is_error_page(app.approve(**fault)), fault


def test_the_page_shows_a_clients_words_as_text_and_cannot_be_framed(http):
    name, state = '<script>alert("hi")</script>', '"><img src=x>'
    reply = App(http, client_name=name).ask(state=state)
    page = Page(reply)
    assert name in page.text and CALLBACK in page.text
    assert page.fields["state"] == state and not page.tags & {"script", "img"}
    assert "default-src 'none'" in reply.headers["content-security-policy"]
    assert "frame-ancestors 'none'" in reply.headers["content-security-policy"]
    assert reply.headers["cache-control"] == "no-store"


def test_a_wrong_key_gets_the_form_again_and_the_form_then_works(http, app):
    reply = app.approve("a-wrong-key", redirect_uri=None)
    assert reply.status_code == 401 and "location" not in reply.headers and "a-wrong-key" not in reply.text
    form = Page(reply).fields | {"api_key": f" {TOKEN}\n"}
    code = sent_back(http.post("/oauth/authorize", data=form, follow_redirects=False))["code"]
    assert works(http, ok(app.redeem(code, redirect_uri=None)))


def test_denying_tells_the_client_and_gives_no_code(app):
    assert sent_back(app.approve(deny="1")) == {"error": "access_denied", "state": "s1", "iss": LOCAL}


def test_a_link_alone_approves_nothing(app):
    assert app.ask(api_key=TOKEN).status_code == 200


@pytest.mark.parametrize("server", [{}, {"allowed_origins": ["*"]}, {"auth_token": TOKEN}])
def test_only_the_servers_own_page_can_post_the_form(open_client, server):
    app = App(open_client(server=server))
    assert ("api_key" in Page(app.ask()).fields) == ("auth_token" in server)
    for headers in (
        {"Origin": "https://app.example"},
        {"Origin": "http://127.0.0.1:3031"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        assert is_error_page(app.approve(headers=headers), 403), headers
    assert "code" in sent_back(app.approve(headers={"Origin": LOCAL}))
    assert "code" in sent_back(app.approve(headers={"Origin": LOCAL, "Sec-Fetch-Site": "same-origin"}))


def test_faulty_token_requests_name_their_error_and_leave_the_code_usable(http, app):
    code = app.code(resource=f"{LOCAL}/mcp/", scope="mcp offline_access")
    assert error_of(app.redeem(code, code_verifier="w" * 43)) == "invalid_grant"
    assert error_of(app.redeem(code, code_verifier=None)) == "invalid_request"
    assert error_of(app.redeem(code, redirect_uri=f"{CALLBACK}2")) == "invalid_request"
    assert error_of(app.redeem(code, grant_type="password")) == "unsupported_grant_type"
    assert error_of(app.redeem(code, resource=[f"{LOCAL}/mcp", "https://other.example/mcp"])) == "invalid_target"
    assert error_of(app.redeem(code, client_id="unknown"), 401) == "invalid_client"
    assert error_of(http.post("/oauth/token", json={"code": code})) == "invalid_request"
    tokens = ok(app.redeem(code, resource=f"{LOCAL}/mcp?stream=shop"))
    assert error_of(app.refresh(tokens, scope="more")) == "invalid_scope"
    assert ok(app.refresh(tokens, scope="mcp offline_access"))["scope"] == "mcp"


@pytest.mark.parametrize("method", ["client_secret_post", "client_secret_basic"])
def test_a_client_with_a_secret_must_show_it_in_the_form_or_the_header(http, method):
    def basic(text):
        return {"client_id": None, "client_secret": None, "headers": {"Authorization": f"Basic {text}"}}

    app = App(http, token_endpoint_auth_method=method)
    tokens, client_id = app.sign_in(), app.info["client_id"]
    right, wrong = (
        base64.b64encode(f"{client_id}:{end}".encode()).decode() for end in (app.info["client_secret"], "x")
    )
    for proof in (
        {"client_secret": None},
        {"client_secret": "x"},
        basic(wrong),
        basic("%"),
        basic(right) | {"client_id": "x"},
    ):
        assert error_of(app.refresh(tokens, **proof), 401) == "invalid_client"
        assert app.revoke(tokens["refresh_token"], **proof).status_code == 401
    assert works(http, ok(app.refresh(tokens, **basic(right))))


def test_an_address_gets_twenty_registrations_a_minute_whatever_it_claims_to_be(http, clock):
    for _ in range(20):
        ok(register(http), 201)
    reply = http.post("/oauth/register", json={"redirect_uris": [CALLBACK]}, headers={"X-Forwarded-For": "203.0.113.9"})
    assert (error_of(reply, 429), reply.headers["retry-after"]) == ("rate_limited", "60")
    clock.advance(60)
    ok(register(http), 201)


def test_after_twenty_wrong_keys_even_the_right_one_must_wait(app, clock):
    for _ in range(20):
        app.code()
        assert app.approve("wrong").status_code == 401
    reply = app.approve()
    assert (reply.status_code, reply.headers["retry-after"]) == (429, "60")
    clock.advance(60)
    assert app.code()


def test_large_requests_are_refused(http, app):
    large = "x" * 17_000
    assert error_of(register(http, client_name=large), 413) == "invalid_request"
    assert error_of(app.redeem(large), 413) == error_of(app.revoke(large), 413) == "invalid_request"
    assert is_error_page(app.ask(state=large), 413) and is_error_page(app.approve(state=large), 413)


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(["client_id", "redirect_uri", "state", "scope", "resource", "code_verifier"]), st.text())
def test_no_text_in_any_field_is_a_server_error(app, field, text):
    assert app.ask(**{field: text}).status_code in (200, 400)
    assert app.approve(**{field: text}).status_code in (303, 400)
    assert app.redeem(app.code(), **{field: text}).status_code in (200, 400, 401)
