import contextlib
import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.gin_app import scenes
from tests.gin_app.web.pages import DESKTOP, page_at


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        reason = "No chromium on PATH, so the browser table is not tested."
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def table(browser):
    """Opens the saved game, or a new one, in a page."""
    with contextlib.ExitStack() as stack:

        def open_table(device=DESKTOP, *, may_fail=False, **options):
            session = stack.enter_context(scenes.sit(**options))
            url = stack.enter_context(scenes.served(session))
            return stack.enter_context(page_at(browser, url, device, may_fail=may_fail))

        yield open_table
