"""In Chromium: the page waits for a server or a bot that fails, and drops nothing in silence."""

import contextlib
import re
import signal
import subprocess
import sys
from urllib.parse import urlsplit

import httpx
import pytest
from playwright.sync_api import expect

from tests.custom_agents import Stuck
from tests.gin_app import scenes
from tests.gin_app.web.pages import DESKTOP, centre, moves, named, page_at, press, settled, text_at


class Restartable(contextlib.ExitStack):
    """A server in this process that can be stopped, and started again on its port."""

    url = "http://127.0.0.1:0/"

    def start(self):
        self.session = self.enter_context(scenes.sit())
        self.url = self.enter_context(scenes.served(self.session, urlsplit(self.url).port))
        return self

    def restart(self):
        self.close()
        self.start()


def test_the_first_request_after_a_restart_is_carried_out(browser, home):
    scenes.save(home, scenes.NEAR_KNOCK)
    with (
        Restartable().start() as server,
        page_at(browser, server.url, DESKTOP, may_fail=True) as page,
    ):
        server.restart()
        press(page, "t")
        assert moves(home) == ["take 8h"]

        press(page, "m")
        server.close()
        page.get_by_label("pace").select_option("Slow")
        expect(page.get_by_text("That change was not made.")).to_be_visible()
        expect(page.get_by_label("pace")).to_have_value("0")
        assert "cannot be reached" in text_at(page, centre(page.locator(".trouble")))
        server.start()
        page.get_by_label("pace").select_option("Fast")
        settled(page)
        assert (server.session.settings.pace, page.locator(".trouble").count()) == (0.3, 0)

        server.restart()
        page.get_by_label("Opponent").select_option("gentle")
        named(page, "New game").click()
        press(settled(page), "y")
        expect(page.locator(".plate .name")).to_have_text("Gentle")


def test_a_page_that_is_behind_says_so_and_a_silent_server_is_reported(table, home):
    scenes.save(home, scenes.NEAR_KNOCK)
    page = table(may_fail=True)
    page.evaluate(
        "Object.defineProperty(document, 'hidden', { value: true })"
    )  # So it never looks.
    with httpx.Client(base_url=page.url, trust_env=False) as other_tab:
        revision = other_tab.get("/api/state").json()["revision"]
        other_tab.post("/api/command", json={"do": "attempt", "move": "t", "revision": revision})
    press(page, "p")
    expect(page.get_by_text("The game had moved on, so that move was not made.")).to_be_visible()
    assert moves(home) == ["take 8h"]

    held = []
    page.route("**/api/command", lambda route: held.append(route), times=1)
    page.keyboard.press("u")
    expect(page.locator(".trouble")).to_contain_text("not answering")
    held[0].continue_()
    assert (settled(page).locator(".trouble").count(), moves(home)) == (0, [])


def test_play_waits_for_a_failing_bot(table, home, monkeypatch):
    scenes.save(home, scenes.NEAR_KNOCK, opponent=scenes.name_of(scenes.Flaky))
    page = table(opponent=scenes.Flaky, may_fail=True)
    monkeypatch.setattr(scenes.Flaky, "trouble", [KeyError("again"), SystemExit("<b>first</b>")])
    page.keyboard.press("p")
    expect(page.locator(".guide")).to_contain_text("Flaky failed in act: SystemExit: <b>first</b>")
    named(page, "Try again").click()
    expect(page.locator(".guide")).to_contain_text("KeyError: 'again'")
    named(page, "Let Sharp play on").click()
    expect(settled(page).locator(".news")).to_contain_text("Sharp took 8♥")


@contextlib.contextmanager
def program(*options):
    """A real `gin play --web`, and its address."""
    with subprocess.Popen(
        [sys.executable, "-m", "gin_app", "play", "--web", "--adviser", "sharp", *options],
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            yield process, re.search(r"http://\S+", process.stdout.readline())[0]
        finally:
            process.kill()


@pytest.mark.slow
def test_a_page_finds_a_program_that_was_stopped_in_the_bots_turn(browser, home):
    name = scenes.name_of(Stuck)
    scenes.save(home, scenes.NEAR_KNOCK, opponent=name)
    with (
        program("--vs", name) as (first, url),
        page_at(browser, url, DESKTOP, may_fail=True) as page,
    ):
        page.keyboard.press("p")
        expect(page.locator(".trouble")).to_contain_text("not answering")
        while first.poll() is None:  # One signal waits for the bot, and a second does not.
            first.send_signal(signal.SIGINT)
            page.wait_for_timeout(100)
        expect(page.locator(".trouble")).to_contain_text("cannot be reached")
        scenes.save(home, scenes.NEAR_KNOCK, ["A pass"])
        with program() as (_, again):
            assert again == url
            expect(page.locator(".news")).to_contain_text("Steady took 8♥ and threw")
            assert page.locator(".trouble").count() == 0
