from contextlib import ExitStack, closing

import pytest
from playwright.sync_api import sync_playwright

from tests.web.browser import LANDSCAPE, TIMEOUT_MS, launch
from tests.web.sessions import LiveSession


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright, closing(launch(playwright)) as chromium:
        yield chromium


@pytest.fixture
def open_page(browser):
    """Each page is a device of its own. An error in a page's script fails the test."""
    errors = []
    with ExitStack() as stack:

        def opened(url, *, touch=True, viewport=LANDSCAPE, before=lambda page: None):
            context = browser.new_context(has_touch=touch, is_mobile=touch, viewport=viewport)
            stack.callback(context.close)
            context.set_default_timeout(TIMEOUT_MS)
            page = context.new_page()
            page.on("pageerror", lambda error: errors.append(error))
            before(page)
            page.goto(url)
            return page

        yield opened
    assert not errors


@pytest.fixture
def live(tmp_path, request, monkeypatch):
    monkeypatch.setattr("limen.web.link.AWAY_AFTER_S", 60)  # a busy machine can stall a page

    def started(*arguments, **options):
        session = LiveSession(tmp_path, *arguments, **options)
        request.addfinalizer(session.close)
        return session

    return started
