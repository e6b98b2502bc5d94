"""In Chromium: choosing melds, and choosing the rules."""

from playwright.sync_api import expect

from gin_env import Rules, records
from tests.gin_app import scenes
from tests.gin_app.web.pages import PHONE, card, moves, named, press, settled


def saved(home):
    return next(records.read(next(home.glob("saves/*.gin"))))


def test_the_knocker_picks_the_melds(table, home):
    scenes.save(home, scenes.TWO_WAYS, ["A take"])
    page = table()
    press(page, "k")
    expect(page.locator(".way")).to_have_count(2)
    press(page, "Enter")
    assert moves(home) == ["take 8s"]
    press(page, "k", "2")
    expect(page.get_by_role("row", name="Your points")).to_contain_text("17")
    assert saved(home).hands[0].melds[0] == ("5s", "6s", "7s", "8s")


def test_the_defender_picks_the_meld_and_the_card_explains_a_doubled_hand(table, home):
    heading = ["rule spades_double yes", "rule target 500"]
    scenes.save(home, scenes.TWO_MELDS, scenes.KNOCKED, dealer="A", heading=heading)
    page = table(PHONE)
    expect(page.locator(".doubled")).to_be_visible()
    card(page, "8s").tap(position={"x": 12, "y": 30})
    expect(page.get_by_role("alertdialog")).to_contain_text("Where does the 8♠ go?")
    page.locator(".way", has_text="On the set").tap()
    expect(page.locator(".theirs [aria-label=Set] .card")).to_have_count(4)
    press(settled(page), "u")
    assert saved(home).hands[0].on_sets == ()
    card(page, "8s").tap(position={"x": 12, "y": 30})
    press(settled(page), "2", "n")
    expect(page.get_by_role("row", name="the first upcard was a spade")).to_contain_text("74")
    expect(page.get_by_role("row", name="Steady's points")).to_contain_text("148")


def test_the_menu_offers_each_rule_and_the_table_names_them(table, home):
    page = table(pace=0)
    press(page, "m")
    page.locator("[name=preset]").select_option(label="Classic")
    page.get_by_text("Change any rule").click()
    expect(page.get_by_label("Bonus for gin")).to_have_value("20")
    page.get_by_label("scores double").check()
    page.get_by_label("Most deadwood").fill("7")
    page.get_by_label("Bonus for the game").fill("1000")
    named(page, "New game").click()
    title = "Classic rules with knock limit 7, game bonus 1000 and spades double"
    expect(page.locator(".in-play .rules")).to_have_text(title)
    assert saved(home).rules == Rules.parse(
        "classic:knock_limit=7,game_bonus=1000,spades_double=on"
    )
    press(settled(page), "m")
    expect(page.get_by_label("scores double")).to_be_visible()
    expect(page.get_by_label("scores double")).to_be_checked()
    settled(page).get_by_role("link", name="Rules and keys").click()
    expect(page.locator("#lessons")).to_contain_text(title)
    expect(page.locator("#lessons .tally")).to_contain_text("Doubled: the first upcard was a spade")
