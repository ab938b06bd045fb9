"""An OAuth client, a form reader and a reverse proxy, all small enough to read."""

import copy
import threading
from contextlib import contextmanager
from html.parser import HTMLParser
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.server.support import TOKEN, bearer, ok

CALLBACK = "https://app.example/callback"
# The example pair of RFC 7636.
VERIFIER = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk"
CHALLENGE = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM"


def register(http, **metadata):
    return http.post("/oauth/register", json={"redirect_uris": [CALLBACK]} | metadata)


def sent_back(response):
    assert response.status_code == 303, response.text
    return dict(parse_qsl(urlsplit(response.headers["location"]).query))


def error_of(response, status=400):
    body = ok(response, status)
    assert body.keys() == {"error", "error_description"}
    return body["error"]


def works(http, tokens):
    status = http.get("/v1/whoami", headers=bearer(tokens["access_token"])).status_code
    assert status in (200, 401)
    return status == 200


class App:
    """A registered client. In any call, a field given as None is left out."""

    def __init__(self, http, **metadata):
        self.http = http
        self.info = ok(register(http, **{"token_endpoint_auth_method": "none"} | metadata), 201)
        self.identity = {name: self.info.get(name) for name in ("client_id", "client_secret")}

    def at(self, http):
        moved = copy.copy(self)
        moved.http = http
        return moved

    def request(self, **fields):
        usual = {"client_id": self.info["client_id"], "redirect_uri": self.info["redirect_uris"][0], "state": "s1"}
        return _given(usual | {"code_challenge": CHALLENGE, "code_challenge_method": "S256"} | fields)

    def ask(self, **fields):
        return self.http.get("/oauth/authorize", params=self.request(**fields), follow_redirects=False)

    def approve(self, api_key=TOKEN, *, headers=None, **fields):
        form = self.request(api_key=api_key, **fields)
        return self.http.post("/oauth/authorize", data=form, headers=headers, follow_redirects=False)

    def code(self, api_key=TOKEN, **fields):
        return sent_back(self.approve(api_key, **fields))["code"]

    def redeem(self, code, **fields):
        usual = {"redirect_uri": self.info["redirect_uris"][0], "code_verifier": VERIFIER}
        return self._post("token", **{"grant_type": "authorization_code", "code": code} | usual | fields)

    def sign_in(self, api_key=TOKEN):
        return ok(self.redeem(self.code(api_key)))

    def refresh(self, tokens, **fields):
        return self._post("token", grant_type="refresh_token", refresh_token=tokens["refresh_token"], **fields)

    def revoke(self, token, **fields):
        return self._post("revoke", token=token, **fields)

    def _post(self, route, headers=None, **fields):
        return self.http.post(f"/oauth/{route}", data=_given(self.identity | fields), headers=headers)


def _given(fields):
    return {name: value for name, value in fields.items() if value is not None}


class Page(HTMLParser):
    def __init__(self, response):
        super().__init__()
        self.tags, self.fields, self.text = set(), {}, ""
        self.feed(response.text)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        if tag == "input":
            self.fields[dict(attrs)["name"]] = dict(attrs).get("value", "")

    def handle_data(self, data):
        self.text += data


class _Forward(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        added = {"Host": self.server.upstream, "X-Forwarded-For": "203.0.113.7", "X-Forwarded-Proto": "https"}
        upstream = HTTPConnection(self.server.upstream)
        upstream.request(self.command, self.path, body, dict(self.headers) | added | self.server.more_headers)
        reply = upstream.getresponse()
        self.send_response_only(reply.status)
        for header in reply.getheaders():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(reply.read())
        upstream.close()

    do_POST = do_DELETE = do_GET


@contextmanager
def reverse_proxy():
    """Listens at `url`. Set `upstream` to the server's host and port, and `more_headers` to add some."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Forward) as proxy:
        proxy.url, proxy.more_headers = f"http://127.0.0.1:{proxy.server_port}", {}
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
