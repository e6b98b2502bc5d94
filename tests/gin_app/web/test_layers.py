"""In Chromium: Back closes a review or a page, and a list is found as it was left."""

import shutil

from playwright.sync_api import expect

from tests.gin_app import scenes
from tests.gin_app.web.pages import named, press, settled


def test_back_closes_one_layer_at_a_time_and_a_list_keeps_its_place(table, home):
    path = scenes.save(home, scenes.NEAR_GIN, **scenes.WON)
    (home / "games").mkdir()
    for number in range(20):
        shutil.copy(path, home / "games" / f"{number}.gin")
    page = table(pace=0)
    link = page.url
    press(page, "m")
    named(page, "Past games").click()
    last = named(settled(page), "Review").last
    last.focus()
    place = page.evaluate("scrollY")
    assert place > 0
    press(page, "Enter")
    named(page, "1").click()
    expect(page.locator("#table")).to_have_attribute("data-phase", "review")

    page.go_back()
    expect(page.locator(".summary")).to_be_visible()
    press(page, "Escape")
    expect(last).to_be_focused()
    page.wait_for_function("() => history.state.depth === 1")
    assert page.evaluate("scrollY") == place
    page.go_back()
    expect(page.locator(".stock")).to_be_visible()
    assert page.url == link
