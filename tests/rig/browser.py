"""Real Chromium, in which any console error or request to another machine fails the test."""

import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest

from benchmark.core.protocol.addresses import is_loopback
from tests.rig.needs import need

# The shell draws pages as the whole browser does, for half the processor time.
CHROMIUM = shutil.which("chromium-headless-shell") or shutil.which("chromium")


@contextmanager
def open_chromium():
    from playwright.sync_api import sync_playwright

    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=CHROMIUM) as opened,
    ):
        yield opened


@contextmanager
def watched_page(chromium, **options):
    """A Playwright page.

    A test that expects an error, such as a 404, takes it out of `page.faults`.
    """
    with chromium.new_context(**{"viewport": {"width": 1360, "height": 900}} | options) as context:
        context.set_default_timeout(30_000)
        page = context.new_page()
        page.faults = faults = []

        def check_address(request):
            address = urlsplit(request.url)
            if address.scheme not in ("data", "blob") and not is_loopback(address.hostname or ""):
                faults.append(f"Outside request: {request.url}")

        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        context.on("request", check_address)
        yield page
    assert not faults, faults


def click_cross(search_box):
    """The cross is the browser's own, at the right end of the box, so no locator finds it."""
    search_box.focus()
    size = search_box.bounding_box()
    padding = search_box.evaluate("box => parseFloat(getComputedStyle(box).paddingRight)")
    search_box.click(position={"x": size["width"] - padding - 9, "y": size["height"] / 2})


# Not for the whole session: while Playwright runs, its event loop forbids a second one in this
# thread.
@pytest.fixture(scope="module")
def chromium():
    need(CHROMIUM, "Chromium is not installed")
    with pytest.MonkeyPatch.context() as patch, open_chromium() as opened:
        # Django takes that loop for a sign of asynchronous code, and would refuse the test's own
        # queries.
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        yield opened


@pytest.fixture
def page(chromium):
    with watched_page(chromium) as page:
        yield page
