"""Real servers: the official MCP client, a reverse proxy and Chromium."""

import asyncio
import shutil

import httpx2
import pytest
from mcp import Client
from mcp.client.oauth import BrowserAuth

from tests.oauth.support import App, Page, reverse_proxy
from tests.server.support import TOKEN, bearer, ok, refused, rpc
from tests.support import texts

PUBLIC = "https://memory.example.com"


@pytest.fixture
def proxy():
    with reverse_proxy() as proxy:
        yield proxy


class Person:
    """Opens the consent page, types a key and approves."""

    def __init__(self, secret):
        self.secret, self.times_asked = secret, 0

    async def open(self, url):
        self.times_asked += 1
        async with httpx2.AsyncClient(follow_redirects=True, trust_env=False) as browser:
            shown = await browser.get(url)
            form = Page(shown).fields | {"api_key": self.secret}
            (await browser.post(shown.url.join("authorize"), data=form)).raise_for_status()


def test_the_official_client_signs_in_through_a_proxy_works_refreshes_and_is_revoked(
    open_memory, start_server, proxy, clock
):
    store = open_memory(server={"auth_token": TOKEN, "public_url": proxy.url})
    proxy.upstream = start_server(store).removeprefix("http://")
    key, url = store.keys.create("ana", streams=["ana"]), f"{proxy.url}/mcp"
    person = Person(key.secret)
    auth = BrowserAuth("Notes", open_url=person.open)
    session = auth.for_server(url)

    def status_with(tokens):
        return httpx2.post(url, json=rpc("ping"), headers=bearer(tokens.access_token), trust_env=False).status_code

    async def use():
        async with Client(url, auth=auth) as client:
            assert not (await client.call_tool("memory_store", {"content": "My bike is green"})).is_error
            first = await session.get_tokens()

            clock.advance(3600)
            assert "green" in (await client.call_tool("memory_search", {"query": "bike"})).content[0].text
            second = await session.get_tokens()
            assert second.refresh_token != first.refresh_token
            assert (person.times_asked, status_with(first), status_with(second)) == (1, 401, 200)

            assert await session.delete_tokens(revoke=True)
            assert status_with(second) == 401
            assert not (await client.call_tool("memory_search", {"query": "bike"})).is_error
            third = await session.get_tokens()
            assert (person.times_asked, status_with(third)) == (2, 200)

            store.keys.revoke(key.id)
            assert status_with(third) == 401

    asyncio.run(asyncio.wait_for(use(), 60))
    assert "My bike is green" in texts(store.search("bike", stream="ana"))


@pytest.mark.database("sqlite")
def test_behind_a_proxy_everything_points_to_the_public_url(start_server, proxy):
    proxy.upstream = start_server(server={"auth_token": TOKEN, "public_url": f"{PUBLIC}/"}).removeprefix("http://")
    proxy.more_headers = {"Host": "memory.example.com"}
    with httpx2.Client(base_url=proxy.url, trust_env=False) as http:
        assert ok(http.get("/.well-known/oauth-protected-resource"))["resource"] == f"{PUBLIC}/mcp"
        assert ok(http.get("/.well-known/oauth-authorization-server"))["token_endpoint"] == f"{PUBLIC}/oauth/token"
        app = App(http)
        tokens = ok(app.redeem(app.code(resource=f"{PUBLIC}/mcp", headers={"Origin": PUBLIC})))
        for path in ("/mcp", "/mcp/"):
            reply = http.post(path, json=rpc("tools/list"))
            assert reply.status_code == 401
            pointer = f'Bearer resource_metadata="{PUBLIC}/.well-known/oauth-protected-resource"'
            assert reply.headers["www-authenticate"] == pointer
            assert ok(http.post(path, json=rpc("tools/list"), headers=bearer(tokens["access_token"])))["result"][
                "tools"
            ]


@pytest.mark.database("sqlite")
def test_a_keyless_server_grants_nothing_through_a_proxy_or_to_a_page_on_another_port(start_server, proxy):
    url = start_server()
    proxy.upstream = url.removeprefix("http://")
    with (
        httpx2.Client(base_url=url, trust_env=False) as near,
        httpx2.Client(base_url=proxy.url, trust_env=False) as far,
    ):
        app = App(near)
        from_page = app.approve(None, headers={"Origin": proxy.url})
        for reply in (from_page, app.at(far).approve(None), far.post("/mcp", json=rpc("ping"))):
            assert "RECALLERY_AUTH_TOKEN" in refused(reply, 403, "forbidden")


@pytest.mark.database("sqlite")
@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_in_chromium_approving_and_denying_reach_the_client(start_server, store, proxy):
    from playwright.sync_api import sync_playwright

    url = start_server(store)
    # Any page on another origin will do as the client's callback.
    proxy.upstream, callback = url.removeprefix("http://"), f"{proxy.url}/health"
    with httpx2.Client(base_url=url, trust_env=False) as http, sync_playwright() as playwright:
        app, complaints = App(http, client_name="Notes", redirect_uris=[callback]), []
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.on(
            "console", lambda message: "Content Security Policy" in message.text and complaints.append(message.text)
        )

        page.goto(str(app.ask().url))
        page.get_by_role("button", name="Deny").click()
        page.wait_for_url(f"{callback}?error=access_denied*")

        page.goto(str(app.ask().url))
        page.get_by_label("API key").fill("wrong")
        page.get_by_role("button", name="Approve").click()
        assert "wrong" in page.get_by_role("alert").inner_text()
        page.get_by_label("API key").fill(TOKEN)
        page.keyboard.press("Enter")
        page.wait_for_url(f"{callback}?code=*")
        assert ok(app.redeem(httpx2.URL(page.url).params["code"]))["access_token"]
        assert not complaints
