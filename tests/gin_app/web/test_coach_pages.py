"""The coach in a browser."""

import subprocess
import sys

import httpx
import pytest
from playwright.sync_api import expect

from agents.networks.levels import NUMBERED
from gin_app.study import Tutor
from gin_app.text.names import title_of
from tests.gin_app import scenes
from tests.gin_app.coach.test_prices import HEADING, ONE_SEAT
from tests.gin_app.session.test_tutor import put_away
from tests.gin_app.web.pages import DESKTOP, PHONE, card, named, page_at, press, settled


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def from_the_menu(page, name):
    press(page, "m")
    named(page, name).click()
    settled(page)


def test_a_hint_has_chances_thinks_longer_and_shows_the_cards(home, table):
    scenes.save(home, scenes.NEAR_KNOCK, ["A pass", "B pass", "A draw"], stock="Qh")
    page = table(adviser=None)
    press(page, "h")
    before = page.locator(".odds").inner_text()
    assert before.count("%") == 3
    press(page, "i")
    expect(page.locator(".odds")).not_to_have_text(before, use_inner_text=True, timeout=30_000)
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
    named(page, "Where the cards are").click()  # Not "Play from here", beside it.
    expect(page.locator("#cards")).to_be_visible()
    press(page, "Escape", "s")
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

    page.get_by_label("Stock").fill("20")
    expect(page.locator(".result")).to_have_count(0)
    named(page, "Close").press("Escape")
    from_the_menu(page, "Set up a position")
    page.locator(".set-up").get_by_label("First upcard").select_option("7h")
    named(page, "Price the moves").press("Enter")
    expect(page.locator(".result")).to_contain_text("also holds 10 cards")
    named(page, "Play from here").press("Enter")
    expect(page.locator("#scores")).to_contain_text("not counted")
    expect(page.locator(".prompt")).to_contain_text("take the 4♠")
    expect(page.get_by_label("Stock, 20 cards")).to_be_visible()


def test_a_long_think_is_no_trouble(home, table):
    scenes.save(home, scenes.NEAR_KNOCK, ["A take"])
    page, held = table(adviser=None), []
    press(page, "h")
    page.clock.install()
    page.route("**/api/hint?longer", lambda route: held.append(route), times=1)
    page.keyboard.press("i")
    expect(page.locator(".advice")).to_contain_text("Thinking longer")
    page.clock.fast_forward(20_000)
    assert page.locator(".trouble").count() == 0
    held[0].continue_()
    expect(page.locator(".advice")).not_to_contain_text("Thinking longer")


def test_a_review_and_practice_are_played_on_from(home, table):
    scenes.blundered(home)
    page = table(adviser=None)
    press(page, "r")
    expect(page.locator(".odds")).to_contain_text("Win chance")
    press(page, "ArrowRight", "w")
    expect(page.locator("#cards .square.hand").first).to_contain_text("own")
    press(page, "w", "ArrowLeft", "p", "g")
    expect(page.locator(".outcome")).to_have_text("You went gin")
    from_the_menu(page, "Practise my mistakes")
    named(page, "Play from here").click()
    expect(page.locator("#scores")).to_contain_text("not counted")
    expect(card(page, "7d")).to_be_visible()


def test_the_menu_keeps_the_other_opponents_and_earlier_games_for_those_who_ask(home, table):
    for number in range(31):
        put_away(scenes.save(home, scenes.NEAR_GIN, **scenes.WON), f"game-{number}")
    page = table()
    press(page, "m")
    offered = page.get_by_label("Opponent").locator("option")
    *usual, more = offered.all_inner_texts()
    assert {text.split()[0] for text in usual} == {"Level", "Gentle", "Steady", "Sharp"}
    assert usual == sorted(usual, key=lambda text: text.partition("(")[2] or "unrated")
    assert usual[-1].startswith(title_of(NUMBERED[-1]))
    page.get_by_label("Opponent").select_option(label=more)
    page.get_by_label("Opponent").select_option("patient")
    expect(page.locator("#opponent-words")).to_contain_text("waits for gin")
    named(page, "Past games").click()
    expect(page.locator(".games li")).to_have_count(30)
    named(page, "Earlier games").click()
    expect(page.locator(".games li")).to_have_count(31)
    expect(named(page, "Earlier games")).to_have_count(0)


def test_layoffs_leave_the_hand_on_the_smallest_screen(home, table):
    cards = ("5c 5d 5h As 2s 3s Qh Qd Qs 9c", *scenes.LAYING_OFF[1:])
    scenes.save(home, cards, scenes.KNOCKED, dealer="A")
    page = table(PHONE | {"viewport": {"width": 320, "height": 568}})
    for key in ("Escape", "h"):
        press(page, key)
        box = page.locator(".mine .mats").bounding_box()
        assert box["y"] + box["height"] <= 568


def test_the_page_works_behind_a_secret(home, table):
    scenes.save(home, scenes.NEAR_KNOCK)
    page = table(PHONE)
    press(page, "t", "m")
    page.get_by_role("link", name="Rules and keys").click()
    page.get_by_role("link", name="Back to the table").click()
    expect(card(settled(page), "8h")).to_be_visible()


def test_a_record_from_one_seat_is_opened_and_counts_for_nothing(home, table):
    page = table(may_fail=True)
    text = HEADING.replace("score", "player A <b>Ann</b>\nscore") + ONE_SEAT
    (path := home / "club.gin").write_text(mistyped := text.replace("discard 6s", "discard 6h"))
    press(page, "m")
    page.locator("#record").set_input_files(path)
    expect(page.locator("#notices")).to_contain_text("line 11")
    assert page.locator("#record").input_value() == ""  # Or the same file would be no change.
    path.write_text(mistyped + text, encoding="utf-16")
    page.locator("#record").set_input_files(path)
    expect(page.locator(".games li").first).to_contain_text("Game 1 cannot be read")
    other_tab = {"Content-Type": "application/octet-stream"}
    other = 2 * (HEADING + ONE_SEAT)
    httpx.post(f"{page.url}api/record", content=other, headers=other_tab, trust_env=False)
    named(page, "Review").click()
    expect(page.locator(".summary h2")).to_contain_text("<b>Ann</b> and B")
    page.locator(".worst").first.click()
    expect(page.locator(".theirs .back")).to_have_count(10)
    assert (Tutor().weeks(), Tutor().folder.standings()) == ([], [])


def test_a_set_up_names_its_rules_and_its_answer_goes_when_they_change(table):
    page = table()
    from_the_menu(page, "Set up a position")
    for name in ["5s", "6s", "7s", "8c", "8d", "8h", "2c", "Ad", "Kd", "Qh", "Js"]:
        page.locator(f'[data-name="{name}"]').press("Enter")
    page.get_by_label("Their score").fill("62")
    named(page, "Price the moves").press("Enter")
    expect(page.locator(".result")).to_contain_text("The score is 0-62")
    expect(page.locator(".set-up .terms")).to_contain_text("a game to 100")

    press(page, "m")
    page.locator("#settings [name=unit]").select_option("hand")
    named(page, "New game").press("Enter")
    expect(page.locator("#scores")).to_contain_text("Single hand")
    from_the_menu(settled(page), "Set up a position")
    expect(page.locator(".set-up .terms")).to_contain_text("a single hand")
    expect(page.locator(".result")).to_have_count(0)
    named(page, "Price the moves").press("Enter")  # The hidden field still holds the 62.
    expect(page.locator(".result")).to_contain_text("Points from this hand")


def test_replay_opens_a_records_review_in_the_browser(tmp_path, browser):
    (path := tmp_path / "club.gin").write_text(HEADING + ONE_SEAT)
    command = [sys.executable, "-m", "gin_app", "replay", path, "--web", "--port", "0"]
    with subprocess.Popen([*command, "--no-browser"], stdout=subprocess.PIPE, text=True) as server:
        try:
            with page_at(browser, server.stdout.readline().split()[-1], DESKTOP) as page:
                expect(page.locator(".summary h2")).to_have_text("A and B", timeout=300_000)
                page.locator(".worst").first.click()
                expect(page.locator(".news")).to_have_text("A threw 6♠.")
        finally:
            server.terminate()
