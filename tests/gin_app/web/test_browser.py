"""The browser table, in Chromium."""

import json
import re
import shutil
import signal
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from agents.loading import find_checkpoint
from gin_app.text.words import pretty
from gin_env import records
from gin_env.core.notation import NAMES
from gin_env.records.game import RecordedGame
from tests.gin_app import scenes
from tests.gin_app.web.pages import (
    DESKTOP,
    PHONE,
    card,
    follow_hints,
    hand,
    moves,
    named,
    page_at,
    press,
    settled,
)


def assert_fits(page):
    """Nothing that matters sticks out of the window's sides."""
    width = page.viewport_size["width"]
    outside = page.evaluate(
        """width => [...document.querySelectorAll("button, .card, .badge, .name, td, h2")]
            .filter(node => {
                document.getAnimations().forEach(each => each.cancel());
                const box = node.getBoundingClientRect();
                return box.left < 0 || box.right > width;
            }).map(node => node.outerHTML.slice(0, 80))""",
        width,
    )
    assert outside == []


@pytest.mark.slow
def test_a_whole_game_against_the_real_program(browser, home):
    seed = "424242424298"  # A short game, with a knock by each seat and a layoff.
    options = f"--seed {seed} --vs sharp --adviser sharp --pace 0 --target 40".split()
    with subprocess.Popen(
        [sys.executable, "-m", "gin_app", "play", "--web", *options],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as program:
        try:
            url = re.search(r"http://127\.0\.0\.1:\S+", program.stdout.readline())[0]
            with page_at(browser, url, DESKTOP) as page:
                replies = []
                page.on("response", lambda reply: replies.append(reply))
                follow_hints(page, until=["game_over"])
                totals = page.locator(".final tfoot td").all_inner_texts()
                replies = [reply.json() for reply in replies]
        finally:
            program.send_signal(signal.SIGINT)
        assert "Traceback" not in program.communicate(timeout=60)[1]
    assert program.returncode == 0

    (path,) = home.glob("saves/*.gin")
    game = RecordedGame(record := next(records.read(path)))
    assert totals == [str(total) for total in game.final_count.totals]
    assert [seed in json.dumps(reply) for reply in replies].index(True) == len(replies) - 1
    number = 1
    for reply in replies:
        number, text = reply.get("hand_number", number), json.dumps(reply, ensure_ascii=False)
        if "hint" not in reply and not reply["score_card"] and not reply["knock"]:
            secrets = never_shown(record.hands[number - 1])
            assert not [each for each in secrets if f'"{each}"' in text or pretty(each) in text]


def never_shown(played):
    """The cards that the person did not hold or see on the pile in a hand."""
    seen = {*played.deck[int(played.dealer == 0) : 20 : 2], played.deck[20]}
    seen |= {move.card for move in played.moves if move.seat == 0 or move.kind == "discard"}
    return set(NAMES) - seen


def test_every_key(table, home):
    scenes.save(home, scenes.NEAR_KNOCK, stock="Qh Ah Ad")
    page = table()
    press(page, "k", "n", "u", "d", "T")  # Only the last is legal.
    assert hand(page) == "As 2s 3s 6h 7h 8h 4c 4d 4h Kc 2d"
    expect(named(page, "8 of hearts, just drawn")).to_have_attribute("aria-disabled", "true")
    press(page, "s")
    assert hand(page) == "4c 4d 4h As 2s 3s 6h 7h 8h 2d Kc"
    press(page, "u", "h")
    expect(page.get_by_role("status")).to_contain_text("Take 8♥. The 8♥ melds")
    press(page, "p", "d", "ArrowLeft", "ArrowLeft", "Enter")
    expect(page.locator(".prompt")).to_have_text("Throw Q♥? That leaves 25 deadwood.")
    press(page, "Escape", "ArrowRight", "Space", "Space")
    assert moves(home)[:5] == ["pass None", "take 8h", moves(home)[2], "draw Qh", "discard Kc"]


def test_k_goes_gin_and_n_finishes_the_layoffs(table, home):
    scenes.save(home, scenes.NEAR_GIN, ["A take"])
    page = table()
    expect(named(page, "Gin, throwing A♠")).to_be_visible()
    press(page, "k")
    expect(page.get_by_role("heading", name="You went gin")).to_be_visible()
    scenes.bot_knocked(home / "other")
    page = table(home=home / "other")
    press(page, "a", "n")
    expect(page.locator(".tally tfoot")).to_have_text("Steady's points33")


def test_a_knock_names_its_card_and_leads_to_a_score_card_and_a_review(table, home):
    scenes.save(home, scenes.NEAR_KNOCK, ["A take"])
    page = table()
    expect(named(page, "Knock, throwing K♣")).to_be_visible()
    card(page, "2d").click()
    expect(named(page, "Knock, throwing 2♦")).to_be_visible()
    press(page, "k")
    expect(page.locator(".tally tfoot")).to_have_text("Your points52")
    assert page.locator(".score-card .laid-off").count() == 2
    press(page, "r", "j")
    expect(page.locator(".advice")).to_contain_text("Sharp would have played: Knock, throwing K♣")
    assert page.locator(".theirs [data-card]").count() == 10
    press(page, "ArrowRight")
    expect(page.locator(".news")).to_have_text("Steady laid off 9♥.")
    press(page, "Escape", "n")
    expect(page.locator("#scores")).to_contain_text("52Hand 2")
    press(page, "r")
    expect(page.locator("#scores")).to_contain_text("You0Hand 1")
    expect(page.locator(".talk")).to_contain_text("Result: You knocked, for 52.")
    press(page, "End")
    expect(page.locator(".tally tfoot")).to_have_text("Your points52")


def test_a_double_click_or_a_reload_repeats_and_loses_nothing(table, home):
    scenes.bot_knocked(home)
    page = table()
    assert page.locator(".fits").count() == 2
    card(page, "5c").dblclick(delay=150)  # The 6c slides under the pointer in between.
    settled(page).reload()
    assert hand(settled(page)) == "As 2s 3s 6c 9c 7d Qd Th Qh"
    named(page, "Lay off all").click()
    named(settled(page), "Undo").dblclick(delay=20)  # Each click takes one back.
    settled(page)
    assert moves(home)[2:] == ["layoff 5c"]
    press(page, "a")
    page.evaluate("""() => {
        const done = document.querySelector("[aria-keyshortcuts=N]");
        done.click();
        done.click();
    }""")
    expect(settled(page).locator("#notices")).not_to_contain_text("moved on")
    page.reload()
    expect(page.locator(".tally tfoot")).to_have_text("Steady's points33")


def test_a_phone_plays_by_touch_and_holds_every_phase(table, home):
    scenes.save(home, scenes.NEAR_KNOCK, heading=["rule target 20"])
    page = table(PHONE)
    edge = {"position": {"x": 12, "y": 30}}  # The part of a card that its neighbour leaves.
    for target, options in [
        (named(page, "Discard pile, 8 of hearts"), {}),
        (named(page, "Hint"), {}),
        (card(page, "2d"), edge),
        (named(page, "Knock, throwing 2♦"), {}),
        (named(page, "Review the hand"), {}),
        (named(page, "Menu"), {}),
    ]:
        assert_fits(page)
        target.tap(**options)
        settled(page)
    assert_fits(page)
    expect(page.locator("#statistics tbody")).to_have_text("Steady1 of 11 of 100520")


def out_of_view(page, selector, sizes=((390, 844), (844, 390), (568, 320), (1366, 650))):
    """What matches and is hidden, covered or beyond the window, at each of the sizes."""
    found = []
    for width, height in sizes:
        page.set_viewport_size({"width": width, "height": height})
        nodes = page.locator(selector)
        assert nodes.count()
        found += nodes.evaluate_all("""all => all.filter(node => {
            const { left, top, right, bottom } = node.getBoundingClientRect();
            const uppermost = document.elementFromPoint(left + 10, (top + bottom) / 2);
            return left < 0 || top < 0 || right > innerWidth || bottom > innerHeight
                || !node.contains(uppermost);
        }).map(node => `${innerWidth}: ${node.ariaLabel ?? node.textContent}`)""")
    return found


@pytest.mark.slow
def test_what_matters_is_in_view_from_a_small_phone_to_a_laptop(table, home):
    heading = ["rules oklahoma", "rule target 70"]
    scenes.save(
        home, scenes.NEAR_GIN, ["A pass", "B take", "B discard 2c"], heading=heading, stock="5s"
    )
    page = table()
    named(page, "OK").click()
    playing = "#table button, .limit, .advice > :first-child"
    for keys, selector in [
        ("h", playing),
        ("d h", playing),
        ("g", ".score-card :is(button, tfoot td)"),
        ("r j", "#table :is(button, .place .card)"),
        ("End", ".score-card :is(button, tfoot td)"),
    ]:
        press(page, *keys.split())
        assert out_of_view(page, selector) == []


@pytest.mark.parametrize("target", [30, 100])
def test_a_small_phone_shows_the_tools_during_layoffs_and_then_the_totals(table, home, target):
    scenes.bot_knocked(home, heading=[f"rule target {target}"])
    page, sizes = table(), [(360, 640), (320, 568)]
    named(page, "OK").click()
    press(page, "a")
    assert out_of_view(page, ".tools button, .offers button", sizes) == []
    press(page, "n")
    assert out_of_view(page, ".score-card :is(button, tfoot th)", sizes) == []


def test_long_advice_leaves_the_hand_and_the_tools_in_view_on_a_small_phone(table, home):
    scenes.blundered(home)
    page, sizes = table(adviser=None), [(360, 640), (320, 568)]
    named(page, "OK").click()
    for keys in ("r", "ph"):
        press(page, *keys)
        expect(page.locator(".advice")).to_be_visible()
        assert out_of_view(page, ".tools button, .mine .mat", sizes) == []


def test_focus_stays_in_the_hand_after_a_throw(table, home):
    scenes.save(home, scenes.NEAR_KNOCK, ["A take"])
    page = table()
    press(page, "ArrowLeft", "Enter", "Enter")
    assert moves(home)[1] == "discard 2d"
    expect(card(page, "Kc")).to_be_focused()
    expect(card(page, "Kc")).to_have_css("outline-width", "4px")


def test_the_menu_changes_the_settings_and_leads_to_the_rules(table, home):
    page = table(pace=0, may_fail=True)
    press(page, "m")
    page.get_by_label("Opponent").select_option("gentle")
    page.locator("[name=preset]").select_option(label="Straight gin")
    expect(page.locator("#preset-summary")).to_contain_text("only gin will do")
    expect(page.get_by_label("Big gin")).to_be_checked()
    page.get_by_text("Change any rule").click()
    page.get_by_label("Most deadwood for a knock").fill("7")
    expect(page.locator("#preset-summary")).to_contain_text("The knock limit is 7.")
    page.get_by_label("Most deadwood for a knock").fill("0")
    page.get_by_role("spinbutton", name="Target").fill("2.5")
    named(page, "New game").click()
    expect(page.locator("#notices")).to_contain_text("The target must be a whole number.")
    page.get_by_role("spinbutton", name="Target").fill("250")
    named(page, "New game").click()
    expect(page.locator("#scores")).to_contain_text("to 250")
    expect(page.locator(".limit")).to_have_text("Gin only")
    press(settled(page), "m")
    page.get_by_label("pace").select_option("Slow")
    settled(page).get_by_role("link", name="Rules and keys").click()
    expect(page.get_by_role("row", name="Undercut")).to_have_text("Undercut252510252525")
    expect(page.locator("#lessons")).to_contain_text("The game ends when a player has 250 points.")
    expect(page.locator("#lessons .tally")).to_contain_text("You went gin")
    assert page.locator("#lessons .card").count() == 30
    (path,) = home.glob("saves/*.gin")
    record = next(records.read(path))
    assert (record.players[1], record.notes["pace"]) == ("gentle", "1.4")


def test_a_name_stays_text_and_reveal_opens_the_bot(table, tmp_path):
    name = "<img src=x onerror=alert(1)>" + "long" * 20
    path = shutil.copy(find_checkpoint("champion-3"), tmp_path / f"{name}.safetensors")
    page = table(PHONE, opponent=path, reveal=True, pace=0)
    press(page, "p")
    expect(page.locator(".plate .name")).to_contain_text(name)
    expect(page.locator(".decisions")).to_contain_text("%")
    assert page.locator(".theirs [data-card]").count() == 10
    assert_fits(page)
    press(page, "m")
    assert page.locator("img").count() == 0
