"""No slip costs a hand or a game: questions, warnings, and the ways back."""

import pytest

from gin_env import InputError
from tests.gin_app import scenes
from tests.gin_app.scenes import GIN_OR_KNOCK, NEAR_GIN, NEAR_KNOCK, sit


def asked_about(session):
    """The labels of the legal moves that get a question."""
    return {c.label for c in session.position().choices if session.question_before(c.action)}


@pytest.mark.parametrize(
    ("cards", "heading", "best"),
    [(GIN_OR_KNOCK, [], "Gin, throwing A♦"), (NEAR_GIN, ["rule big_gin yes"], "Big gin")],
)
def test_anything_short_of_the_gin_in_hand_is_asked_about(home, cards, heading, best):
    scenes.save(home, cards, ["A take"], heading=heading)
    with sit() as session:
        assert {each.label for each in session.position().choices} - asked_about(session) == {best}
        assert session.question_before("g") is session.question_before("k") is None


def test_a_plain_throw_is_asked_about_only_after_a_hint_to_knock_with_it(home):
    scenes.save(home, NEAR_KNOCK, ["A take"])
    with sit() as session:
        assert asked_about(session) == set()
        assert session.hint().move.label == "Knock, throwing K♣"
        session.adjust(sort="sets")
        assert asked_about(session) == {"Throw K♣"}
        session.undo()
        session.play("take")
        assert asked_about(session) == set()


def test_done_is_asked_about_while_a_layoff_would_save_points(home):
    scenes.bot_knocked(home)
    with sit() as session:
        assert session.question_before("n").text.endswith("lower your deadwood by 20 points.")
        session.lay_off_all()
        assert (session.question_before("n"), session.position().layoffs_save) == (None, 0)
        assert session.position().prompt == "Nothing else fits."


def test_a_layoff_that_would_break_a_meld_is_not_urged(home):
    cards = ("5c 5d 5h As 2s 3s Qh Qd 7d Th", *scenes.LAYING_OFF[1:])
    scenes.save(home, cards, scenes.KNOCKED, dealer="A")
    with sit() as session:
        assert session.position().prompt.endswith("none would lower your deadwood.")
        assert session.question_before("done") is None
        assert "at least 47 deadwood, where you could keep 37" in session.question_before("5c").text


def test_a_layoff_that_shuts_out_the_next_is_asked_about(home):
    scenes.save(home, scenes.TWO_MELDS, scenes.KNOCKED, dealer="A")
    with sit() as session:
        assert session.question_before("8s run") is None
        assert "where you could keep" in session.question_before("8s set").text


@pytest.mark.parametrize(
    ("moves", "asked"),
    [
        ([], {"Pass"}),
        (["A pass", "B pass"], set()),
        (["B take", "B discard 8h"], {"Draw from the stock"}),
    ],
)
def test_leaving_an_upcard_that_makes_gin_is_asked_about(home, moves, asked):
    swapped = NEAR_GIN[0], NEAR_GIN[1].replace("Kd", "8h"), "Kd"
    dealer = "A" if "B take" in moves else "B"
    scenes.save(home, swapped if dealer == "A" else NEAR_GIN, moves, dealer=dealer)
    with sit() as session:
        assert asked_about(session) == asked


@pytest.mark.parametrize(
    ("rules", "title"),
    [
        ("oklahoma:knock_limit=3", "Oklahoma"),
        ("oklahoma:knock_limit=0", "Oklahoma"),
        ("classic:ace_means_gin=yes", "Classic"),
        ("birch-cove:big_gin_bonus=50", "Birch Cove"),
        ("straight:undercut_bonus=5", "Straight gin"),
        ("standard:shutout_bonus=5", "Standard"),
    ],
)
def test_a_rule_with_no_effect_is_not_announced(rules, title):
    with sit(preset=rules) as session:
        assert session.position().rules == f"{title} rules"
        assert "has no effect" in session.notices()[0]


def test_the_last_turn_is_announced(home):
    scenes.near_the_wall(home, stock=3)
    with sit() as session:
        assert session.position().prompt.endswith("A draw makes this the last turn.")
        session.play("t")
        assert session.position().prompt.endswith("This may be your last turn.")
        assert not session.position().last_turn
        session.undo()
        session.play("d")
        position = session.position()
        assert position.last_turn
        assert position.prompt.endswith("Last turn: knock, or nobody scores.")
        session.play(position.drawn)
        assert session.position().score_card.winner is None


def test_a_throw_on_the_last_turn_is_asked_about_if_a_knock_is_open(home):
    scenes.near_the_wall(home, stock=3)
    with sit() as session:
        session.play("d")
        throws = {each.label for each in session.position().choices if each.kind == "discard"}
        assert asked_about(session) == throws
        assert "nobody scores" in session.question_before(session.position().drawn).text


def test_a_removed_game_is_not_offered_again_and_its_hands_still_count(home):
    scenes.save(home, NEAR_GIN, scenes.WON["moves"])
    with sit("gentle") as session:
        before = session.statistics()
        session.remove_game("scene")
        with pytest.raises(InputError, match="open at a table"):
            session.remove_game(session.save.name)
    with sit("steady") as session:
        assert "scene" not in [session.save.name, *(g.name for g in session.unfinished_games())]
        assert (session.statistics(), session.tutor.past_games()[0].name) == (before, "scene")


def test_a_game_put_away_can_be_picked_up_and_counts_once(home):
    scenes.save(home, NEAR_GIN, scenes.WON["moves"])
    with sit() as session:
        session.next_hand()
        before = session.position()
        assert "not over" in session.question_before_new_game().text
        session.new_game("gentle")
        assert session.question_before_new_game() is None  # Nothing has been played.
    with sit() as session:
        (game,) = session.unfinished_games()
        assert game.label.startswith("You 92, Steady 0, to 100")
        session.resume(game.name)
        assert (session.position(), session.unfinished_games()) == (before, [])
        scenes.play_until(session, "game_over")
        (standing,) = session.statistics()
        assert (standing.games, standing.hands) == (1, session.position().hands_finished)
        with pytest.raises(InputError, match="not among the unfinished"):
            session.resume(f"../saves/{game.name}")


def test_a_game_that_the_options_pass_over_is_named_and_listed():
    sit("gentle").close()
    with sit("sharp") as session:
        assert session.notices()[0].startswith("Your unfinished game against Gentle is kept.")
        (game,) = session.unfinished_games()
        with sit("gentle"), pytest.raises(InputError, match="open at a table"):
            session.resume(game.name)
        session.resume(game.name)
        assert session.position().opponent == "Gentle"


def test_picking_up_a_game_imports_nothing(home):
    scenes.save(home, NEAR_KNOCK, ["A take"], opponent="planted:Copycat")
    with sit() as session, pytest.raises(InputError, match="name it with --vs"):
        session.resume("scene")


def test_the_last_game_stays_within_reach(home):
    scenes.save(home, NEAR_GIN, **scenes.WON)
    with sit() as session:  # It finds the game over, and starts another.
        ending = session.last_game()
        scenes.play_until(session, "discard")
        session.new_game()
    with sit() as session:
        assert session.last_game() == ending
        assert session.study(last_game=True, advised=True).review().score_card == ending.score_card
        assert ending.game_card.totals == (317, 0)
        latest = scenes.play_until(session, "game_over")
        session.next_hand()
        assert session.last_game() == latest
