"""A stored data folder, and the coach from Python."""

import pytest

from gin_app.session import Session
from gin_app.study import Tutor, analyse_position, review_game
from gin_env import records
from tests.released.playing import facts, fields, play_hand

FIGURES = "opponent games games_won hands hands_won gins undercuts points points_against"
PRICED = "hand number seat kind action label win_chance price error loss grade reason options"


def statistics(table):
    return {each.opponent: fields(each, FIGURES) for each in table.statistics()}


def test_a_stored_save_resumes_against_the_same_level(stored, as_released):
    with Session(home=stored("home"), adviser="sharp") as table:
        found = {"position": facts(table.position()), "statistics": statistics(table)}
        as_released(found | {"after": facts(play_hand(table)), "then": statistics(table)})
        assert table.last_game().phase == "game_over"


def test_stored_prices_and_hints_make_the_same_weeks(stored, as_released):
    tutor = Tutor(stored("home"))
    weeks = [fields(week, "monday in_points decisions loss kinds") for week in tutor.weeks()]
    as_released([weeks, sorted(game.name for game in tutor.past_games())])


@pytest.mark.slow
def test_a_stored_mistake_is_dealt_again(stored):
    with Session(home=stored("home")) as table:
        puzzle = table.practice.next()
        answer = table.practice.answer(puzzle.number, puzzle.position.choices[-1].action)
        assert isinstance(answer.right, bool)


def test_a_position():
    hand = "5s 6s 7s 8c 8d 8h 2c Ad Kd Qh"
    found = analyse_position(hand, "9c 4s", they_took="Jc", stock=20, scores=(40, 62), budget=500)
    assert {move.action for move in found.moves} == {104, 105}
    assert all(fields(move, "label win_chance points price error") for move in found.moves)
    assert (type(found.reason), found.in_points, len(found.cards)) == (str, False, 52)
    assert found.assumed


def test_a_review_of_one_seat(stored):
    (record,) = records.read(stored("one-seat.gin"))
    report = review_game(record, budget=500)
    assert [seat.seen for seat in report.seats] == [True, False]
    assert report.moves
    assert all(fields(move, PRICED)["seat"] == 0 for move in (*report.moves, *report.worst(0)))
    assert all(0 <= point.win_chance <= 1 for point in report.graph)
    assert isinstance(report.answer, str)


def test_the_coach_at_the_table():
    with Session("level-2", seed=2) as table:
        while table.bot_to_move:
            table.bot_move()
        hint, legal = table.hint(), facts(table.position())["actions"]
        assert hint.move.action in legal
        assert hint.options
        assert 0 <= hint.win_chance <= 1
        assert len([fields(card, "place opponent_holds") for card in table.cards()]) == 52
