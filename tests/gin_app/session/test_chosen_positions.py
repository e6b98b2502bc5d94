"""A game from a chosen position has no past, and leaves the person's own settings alone."""

from dataclasses import replace

import pytest

from gin_app.coach.positions import set_up
from gin_env import IllegalActionError
from tests.gin_app import scenes
from tests.gin_app.scenes import sit

HAND, PILE = "5s 6s 7s 8c 8d 2c 3c 9h Th Kd 4s", "Kc Kh Qs"


def test_the_moves_that_lead_to_the_position_are_neither_told_nor_undone():
    with sit() as session:
        session.play_from(set_up(HAND, PILE, took=True))
    with sit() as session:
        position = session.position()
        assert position.news == "Play goes on from the position that you chose."
        assert (position.can_undo, session.question_before_new_game()) == (False, None)
        with pytest.raises(IllegalActionError, match="Nothing to undo"):
            session.undo()
        session.play("Kd")
        session.bot_move()
        assert session.position().news.startswith(("Steady drew", "Steady took"))
        assert session.question_before_new_game() is not None


@pytest.mark.parametrize("restart", [False, True])
def test_the_next_game_has_the_persons_own_rules_and_opponent(restart):
    session = sit("gentle", preset="classic:knock_limit=7", target=150)
    own = replace(session.settings, sort="sets")
    for _ in range(2):
        position = set_up(HAND, PILE, rules="standard", single_hand=True)
        session.play_from(replace(position, opponent="level-2"))
    session.adjust(sort="sets")
    assert (session.settings.preset, session.settings.opponent) == ("standard", "level-2")
    scenes.play_until(session, "game_over")
    if restart:
        session.close()
        session = sit()
    else:
        session.next_hand()
    with session:
        assert (session.settings, session.position().counts) == (own, True)
        assert not any("does not count" in notice for notice in session.notices())


def test_playing_on_from_a_review_keeps_that_games_opponent(home):
    scenes.blundered(home, opponent="patient", heading=["rule target 50"])
    with sit("gentle") as session:
        session.play_from(session.study(last_game=True).situation(1, 4))
        assert session.position().opponent == "Patient"


@pytest.mark.parametrize("name", ["Grandma", "planted:Copycat", "exec=./bot", "~nobody/x", ""])
def test_a_records_other_player_is_seated_only_if_it_is_an_agent_that_runs_no_code(name):
    with sit("gentle") as session:
        session.play_from(replace(set_up(HAND, PILE), opponent=name))
        assert session.position().opponent == "Gentle"


def test_a_save_that_does_not_say_where_the_person_sat_down_blames_them_for_no_past_move(home):
    scenes.save(home, scenes.NEAR_KNOCK, ["A pass", "B pass"], heading=["note set-up yes"])
    with sit() as session:
        assert session.save.record.notes["made-up-moves"] == "2"
