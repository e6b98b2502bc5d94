"""A table from Python, and a stored data folder."""

import pytest

import gin_env
from gin_app.session import Hint, Session, Step
from tests.released.playing import facts, fields, play_game, play_hand

FIGURES = "opponent games games_won hands hands_won gins undercuts points points_against"


def statistics(table):
    return {each.opponent: fields(each, FIGURES) for each in table.statistics()}


def test_a_seeded_game(as_released):
    settings = {"preset": "classic", "target": 60, "big_gin": True, "pace": "fast", "sort": "sets"}
    with Session("gentle", seed=1, adviser="sharp", home="elsewhere", **settings) as table:
        first, last = table.position(), play_game(table)
        ending = fields(last.score_card, "winner hands") | {"points": last.score_card.total[1]}
        count = fields(last.game_card, "winner totals")
        assert "--seed 1" in last.repeat
        as_released([facts(first), facts(last), ending, count, statistics(table)])


def test_typed_moves_hints_and_reviews():
    with Session("steady", seed=2, single_hands=True, adviser="sharp") as table:
        while table.bot_to_move:
            table.bot_move()
        before = table.position()
        with pytest.raises(gin_env.InputError):
            table.play("big gin")
        table.play("t")
        assert table.position().drawn == before.pile[-1]
        table.undo()
        assert facts(table.position()) == facts(before)

        hint = table.hint()
        assert isinstance(hint, Hint)
        assert isinstance(hint.reason, str)
        assert hint.move.action in facts(before)["actions"]

        play_hand(table)
        steps = table.review(1)
        assert {step.move.seat for step in steps} == {0, 1}
        for step in steps:
            assert isinstance(step, Step)
            assert (type(step.text), len(step.hands)) == (str, 2)
            assert step.instead is None or isinstance(step.instead, Hint)

        table.adjust(pace=2, sort="sets")
        table.new_game("sharp", target=50)
        chosen = fields(table.settings, "opponent target pace sort")
        assert chosen == {"opponent": "sharp", "target": 50, "pace": 2, "sort": "sets"}


def test_a_stored_save_resumes_and_its_statistics_go_on(stored, as_released):
    with Session(home=stored("home"), adviser="sharp") as table:
        found = {"position": facts(table.position()), "statistics": statistics(table)}
        found["totals"] = play_game(table).game_card.totals
    with Session(home="home", adviser="sharp") as table:
        as_released(found | {"statistics_after": statistics(table)})
