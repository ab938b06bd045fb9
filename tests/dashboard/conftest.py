import os
import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import sync_playwright

from tests.server.support import serving

QUIET = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)
REPORT_VIOLATIONS = "addEventListener('securitypolicyviolation', e => console.error('CSP', e.violatedDirective))"


# Not for the whole session: while Playwright runs, it holds this thread's event loop, which other tests need.
@pytest.fixture(scope="module")
def browser():
    if (chromium := shutil.which("chromium")) is None:
        reason = "Chromium is not installed: there is no chromium on PATH"
        pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium, args=QUIET) as browser:
        yield browser


@pytest.fixture
def errors():
    """What went wrong in the page. A test that expects an entry takes it out."""
    found = []
    yield found
    assert found == []


@pytest.fixture
def visit(browser, open_memory, errors):
    """Serves a store and opens the dashboard at an address such as `history?on=2026-01-01`."""
    with ExitStack() as opened:

        def visit(memory, address="", **options):
            url = opened.enter_context(serving(memory))
            page = opened.enter_context(browser.new_context(locale="en-GB", **options)).new_page()
            page.set_default_timeout(10_000)
            page.add_init_script(REPORT_VIOLATIONS)
            page.on("console", lambda message: message.type == "error" and errors.append(message.text))
            page.on("pageerror", lambda error: errors.append(str(error)))
            page.on("request", lambda sent: sent.url.startswith(f"{url}/") or errors.append(f"asked for {sent.url}"))
            page.goto(f"{url}/#/{address}")
            return page

        yield visit
