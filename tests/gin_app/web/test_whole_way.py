"""In Chromium, with the real coach and no restart: choose a position, play on, and review."""

from playwright.sync_api import expect

from tests.gin_app import scenes
from tests.gin_app.coach.test_prices import ONE_SEAT
from tests.gin_app.web.pages import card, follow_hints, from_the_menu, named, press, settled

HAND, PILE = "5s 6s 7s 8c 8d 2c 3c 9h Th Kd 4s", "Kc Kh Qs"
CLUB = f"gin-record 2\nrules classic\nplayer A Ann\nplayer B Patient\n{ONE_SEAT}"


def first_step_of_the_review(page):
    """After following every hint, the review and its summary blame the person for nothing."""
    press(page, "r")
    if page.locator(".summary").count():  # That hand ended the game.
        named(page, "1").click()
    expect(page.locator(".limit")).to_contain_text("Move 1 of")
    first = page.locator(".news").inner_text()
    press(page, "s")
    expect(page.locator(".worst-moves")).to_contain_text("No move was marked.")
    press(page, "Escape")
    return first


def test_a_position_is_set_up_played_on_and_reviewed(table):
    page = table(adviser=None, opponent="sharp", pace=0, seed=1)
    from_the_menu(page, "Set up a position")
    for name in [*HAND.split(), "pile", *PILE.split()]:
        page.locator(f'.set-up [data-name="{name}"]').press("Enter")
    named(page, "Price the moves").press("Enter")
    named(page, "Play from here").press("Enter")
    expect(page.locator("#scores")).to_contain_text("not counted")
    follow_hints(settled(page))
    assert first_step_of_the_review(page).startswith("You threw")
    press(page, "m")
    expect(page.locator("#statistics")).to_have_text("No hand has been counted yet.")


def test_a_record_is_opened_played_on_and_reviewed_and_the_next_game_is_ones_own(table, tmp_path):
    page = table(adviser=None, opponent="gentle", pace=0, seed=1)
    (path := tmp_path / "club.gin").write_text(CLUB)
    press(page, "m")
    page.locator("#record").set_input_files(path)
    page.locator(".worst", has_text="Throw 6♠").press("Enter")
    expect(page.locator(".news")).to_have_text("Ann threw 6♠.")
    press(page, "p")
    expect(page.locator(".plate .name")).to_have_text("Patient")
    expect(page.locator(".rules")).to_have_text("Classic rules")
    follow_hints(page)
    assert first_step_of_the_review(page).startswith("You threw")

    from_the_menu(page, "New game")
    press(page, "y")
    expect(page.locator(".plate .name")).to_have_text("Gentle")
    expect(page.locator(".rules")).to_have_text("Birch Cove rules")
    assert "count" not in page.locator("body").inner_text()


def test_a_review_keeps_its_game_when_another_tab_starts_a_new_one(table, home):
    scenes.blundered(home)
    page = table(adviser=None, may_fail=True)  # The server tells the page that it is behind.
    press(page, "r")
    other = page.context.new_page()
    other.goto(page.url)
    from_the_menu(settled(other), "New game")
    press(other, "y")
    press(page, "s")
    page.locator(".worst", has_text="Throw 7♦").press("Enter")
    expect(page.locator(".news")).to_have_text("You threw 7♦.")
    press(page, "p")
    expect(card(page, "7d")).to_be_visible()


def test_outs_and_dead_cards_are_explained_only_where_they_are_used(table, home):
    scenes.save(home, scenes.NEAR_KNOCK, ["A take"])
    page = table()
    for reason, meanings in [
        ("The K♣ has no outs, as the K♦ is dead.", ["An out is", "A dead card is"]),
        ("The 2♦ is worth keeping for its out.", ["An out is"]),
        ("It takes a card out of a meld, and leaves 2 deadwood.", []),
    ]:
        reply = page.request.get(f"{page.url}api/hint").json()
        reply["hint"]["reason"] = reason
        page.route("**/api/hint", lambda route, _, reply=reply: route.fulfill(json=reply), times=1)
        press(page, "h")
        shown = page.locator(".advice").inner_text()
        assert [each for each in ("An out is", "A dead card is") if each in shown] == meanings
        press(page, "Escape")
