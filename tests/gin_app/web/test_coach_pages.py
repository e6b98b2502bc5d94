"""The coach in a browser."""

import pytest
from playwright.sync_api import expect

from tests.gin_app import scenes
from tests.gin_app.coach.test_prices import HEADING, ONE_SEAT
from tests.gin_app.web.pages import DESKTOP, PHONE, card, named, press, settled


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def from_the_menu(page, name):
    press(page, "m")
    named(page, name).click()
    settled(page)


def test_a_hint_has_chances_thinks_longer_and_shows_the_cards(home, table):
    scenes.save(home, scenes.NEAR_KNOCK, ["A take"])
    page = table(adviser=None)
    press(page, "h")
    before = page.locator(".odds").inner_text()
    assert before.count("%") == 3
    press(page, "i")
    assert page.locator(".odds").inner_text() != before
    press(page, "w")
    expect(page.locator("#cards .square")).to_have_count(52)
    expect(page.locator("#cards .square.hand")).to_have_count(11)


@pytest.mark.parametrize("device", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_a_review_opens_on_the_worst_move_which_can_then_be_practised(home, table, device):
    scenes.blundered(home)
    page = table(device, adviser=None)
    press(page, "r")
    expect(page.locator(".news")).to_have_text("You threw 7♦.")
    expect(page.locator(".advice .grade")).to_have_text("blunder")
    press(page, "s")
    expect(page.locator(".worst").first).to_contain_text("Throw 7♦")
    assert fits(page)
    page.locator(".worst").first.click()
    expect(page.locator(".news")).to_have_text("You threw 7♦.")
    press(page, "Escape", "Escape")

    from_the_menu(page, "Practise my mistakes")
    expect(card(page, "7d")).to_be_visible()
    press(page, "g")
    expect(page.locator(".advice.right")).to_contain_text("In the game you chose: Throw 7♦")
    press(page, "Escape", "m")
    expect(page.locator("#statistics")).to_contain_text("Week of")
    named(page, "Past games").click()
    named(page, "Review").press("Enter")
    expect(page.locator(".graph")).to_be_visible()


def test_a_position_is_set_up_by_tapping_cards(table):
    page = table(PHONE)
    from_the_menu(page, "Set up a position")
    for name in ["5s", "6s", "7s", "8c", "8d", "8h", "2c", "Ad", "Kd", "Qh", "Js", "Js"]:
        page.locator(f'[data-name="{name}"]').press("Enter")
    named(page, "Price the moves").press("Enter")
    expect(page.locator(".objection")).to_contain_text("give the pile")
    named(page, "The pile 0").tap()
    page.locator('[data-name="4s"]').tap()
    page.get_by_label("Their score").fill("62")
    named(page, "Price the moves").press("Enter")
    expect(page.locator(".result li").first).to_contain_text("Take 4♠")
    expect(page.locator(".result")).to_contain_text("The score is 0-62")
    assert fits(page)


def test_a_record_from_one_seat_is_opened_and_counts_for_nothing(home, table):
    page = table(may_fail=True)
    text = HEADING.replace("score", "player A <b>Ann</b>\nscore") + ONE_SEAT
    for content, where, words in (
        (text.replace("discard 6s", "discard 6h"), "#notices", "line"),
        (text, ".summary h2", "<b>Ann</b> and B"),
    ):
        press(page, "m")
        file = {"name": "club.gin", "mimeType": "text/plain", "buffer": content.encode("utf-16")}
        page.locator("#record").set_input_files(file)
        expect(page.locator(where)).to_contain_text(words)
    page.locator(".worst").first.click()
    expect(page.locator(".theirs .back")).to_have_count(10)
    assert not (home / "coach.sqlite").exists()
    assert not (home / "statistics.json").exists()
