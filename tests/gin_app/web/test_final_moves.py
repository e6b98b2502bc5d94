"""In Chromium: a move that cannot be undone is the one that the player meant."""

from playwright.sync_api import expect

from tests.gin_app import scenes
from tests.gin_app.web.pages import PHONE, card, centre, moves, named, press, settled, text_at


def question(page):
    return page.get_by_role("alertdialog")


def test_no_tap_or_key_gives_up_a_gin(table, home):
    scenes.save(home, scenes.GIN_OR_KNOCK, ["A take"])
    page = table()
    press(page, "h")
    expect(page.locator(".advice")).to_contain_text("Gin, throwing A♦")
    card(page, "Ad").click()
    assert moves(home) == ["take 9h"]
    card(page, "Ad").click()
    expect(question(page)).to_contain_text("You can go gin")
    press(page, "Enter")
    card(page, "2c").click(position={"x": 12, "y": 30})
    press(page, "k")
    expect(named(page, "Knock, throwing 2♣ anyway")).to_be_visible()
    press(page, "Escape", "g")
    expect(page.get_by_role("heading", name="You went gin")).to_be_visible()
    assert moves(home) == ["take 9h", "knock Ad"]


def test_a_refused_knock_or_throw_says_why_and_a_card_answers_where_it_lay(table, home):
    scenes.save(home, scenes.NEAR_KNOCK, ["A take"])
    page = table()
    press(page, "g")
    expect(page.locator(".guide")).to_have_text("That is not gin: throwing K♣ leaves 2 deadwood.")
    page.mouse.click(*centre(card(page, "8h")))
    expect(page.locator(".guide")).to_contain_text("8♥ was just taken from the pile")
    box = card(page, "2s").bounding_box()
    foot = box["x"] + 8, box["y"] + box["height"] - 4  # The A♠ lies under this.
    page.mouse.click(*foot)
    press(page, "k")
    expect(page.locator(".guide")).to_contain_text("Throwing 2♠ leaves 16 deadwood")
    page.mouse.click(5, 300)
    assert (page.locator(".lifted").count(), moves(home)) == (0, ["take 8h"])
    for _ in range(2):
        page.mouse.click(*foot)
    settled(page)
    assert moves(home)[1] == "discard 2s"


def test_a_second_tap_makes_no_move_and_the_last_turn_is_announced(table, home):
    scenes.near_the_wall(home, stock=3)
    page = table(PHONE)
    spot = centre(named(page, "Draw from the stock"))
    page.touchscreen.tap(*spot)
    expect(page.locator(".prompt")).to_contain_text("Last turn: knock, or nobody scores.")
    assert text_at(page, spot) is None
    page.touchscreen.tap(*spot)
    card(settled(page), "2d").tap(position={"x": 12, "y": 30})
    expect(page.locator(".prompt")).to_have_text("Throw 2♦? That ends the hand, and nobody scores.")
    assert moves(home)[-1].startswith("draw")


def test_a_button_that_comes_up_under_a_tap_ignores_the_next(table, home):
    scenes.save(home, scenes.NEAR_GIN, scenes.WON["moves"])
    page = table()
    press(page, "r", "End")
    spot = centre(named(page, "Close review"))
    mouse = page.context.new_cdp_session(page)

    def tap(seconds):  # With a time of its own, however busy the machine is.
        event = {"x": spot[0], "y": spot[1], "button": "left", "clickCount": 1}
        for kind in ("mousePressed", "mouseReleased"):
            mouse.send("Input.dispatchMouseEvent", {**event, "type": kind, "timestamp": seconds})

    tap(start := page.evaluate("Date.now() / 1000"))
    assert text_at(page, spot) == "Next hand"
    tap(start + 0.4)
    assert settled(page).get_attribute("#table", "data-phase") == "hand_over"
    tap(start + 1)
    expect(page.locator("#scores")).to_contain_text("Hand 2")


def test_done_asks_and_n_twice_stops_at_the_score_card(table, home):
    scenes.bot_knocked(home, heading=["rule target 30"])
    page = table()
    expect(page.locator(".offers .gold")).to_have_text("Lay off all")
    press(page, "n", "n")
    expect(question(page)).to_contain_text("lower your deadwood by 20 points.")
    press(page, "Escape", "a")
    expect(page.locator(".offers .gold")).to_have_text("Done")
    keyboard, now = page.context.new_cdp_session(page), page.evaluate("Date.now() / 1000")
    for seconds, score_cards in [(0, 1), (0.3, 1), (2, 0)]:
        event = {"type": "keyDown", "key": "n", "timestamp": now + seconds}
        keyboard.send("Input.dispatchKeyEvent", event)
        assert settled(page).locator(".score-card").count() == score_cards
    page.reload()
    named(settled(page), "Last game").click()
    expect(page.locator(".final tfoot")).to_have_text("Final count0258")
    press(page, "r")
    expect(page.locator(".news")).to_have_text("Steady took 9♥.")
    press(page, "Escape", "Escape")
    expect(page.locator(".stock")).to_be_visible()


def test_a_new_game_asks_and_the_old_one_waits_in_the_menu(table, home):
    scenes.save(home, scenes.NEAR_KNOCK, ["A take"])
    page = table()
    press(page, "m")
    page.get_by_role("spinbutton", name="Target").fill("150")
    press(page, "Enter")
    expect(question(page)).to_contain_text("Your game against Steady is not over.")
    press(page, "Enter")
    assert moves(home) == ["take 8h"]
    press(page, "Enter", "y")
    expect(page.locator("#scores")).to_contain_text("to 150")
    press(settled(page), "m")
    named(page, "Resume").click()
    expect(named(page, "Knock, throwing K♣")).to_be_visible()
    assert moves(home) == ["take 8h"]


def test_the_answer_that_goes_ahead_never_comes_up_under_the_finger(table, home):
    scenes.save(home, scenes.GIN_OR_KNOCK, ["A take"])
    page = table(PHONE | {"reduced_motion": "reduce"})
    card(page, "2c").press("Enter")
    press(page, "Enter")
    usual = centre(named(page, "Throw 2♣ anyway"))
    press(page, "Escape")
    page.dispatch_event("body", "pointerdown", {"clientX": usual[0], "clientY": usual[1]})
    card(page, "2c").press("Enter")
    expect(named(page, "Throw 2♣ anyway")).to_be_visible()
    assert "anyway" not in (text_at(page, usual) or "")


def test_a_notice_takes_the_tap_on_it_and_goes_with_its_game(table, home):
    scenes.save(home, scenes.NEAR_KNOCK)
    (home / "saves" / "torn.gin").write_text("gin-rec")
    page = table(PHONE)
    notice = page.locator("#notices p").first
    assert "A damaged save" in text_at(page, centre(notice))
    press(page, "m")
    page.evaluate("""() => {
        const start = document.querySelector("[data-name=new-game]");
        start.click();
        start.click();
    }""")
    expect(settled(page).locator("#notices p")).to_have_count(0)
    assert len([*home.glob("saves/*.gin"), *home.glob("games/*.gin")]) == 2


def test_an_unfinished_game_is_removed_from_the_menu(table, home):
    scenes.save(home, scenes.NEAR_KNOCK, ["A take"])
    page = table(opponent="gentle", pace=0)
    press(page, "m")
    named(page, "Remove").click()
    expect(question(page)).to_contain_text("You will not be able to go on")
    press(page, "y")
    expect(named(page, "Resume")).to_have_count(0)
    assert (home / "games" / "scene.gin").exists()
