import math
import re
from dataclasses import replace

import numpy as np
import pytest

import agents
from agents.loading import built_in_names
from gin_app.coach.hidden import luck_of_draw, whereabouts
from gin_app.coach.moments import moments
from gin_app.coach.prices import Option, price
from gin_app.coach.reports import review_game
from gin_app.display.opponents import LOSSES, described, played_like
from gin_env import View, records

HEADING = "gin-record 2\nscore A 40 B 62\n"
ONE_SEAT = """hand 1
dealer B
cards A 5s 6s 7s 8c 8d 8h 2c Ad Kd Qh
upcard 9c
A pass
B pass
A draw 8s
A discard 6s
B draw ?
B discard Jc
A draw Ah
A discard Kd
B draw ?
B knock ?
B shows 9s 2d 3d 4d Tc Td Th Ts 5d 6d
A done
end
"""
BREAKS_A_RUN = 3  # The move's place.


def record(heading=HEADING):
    return next(records.parse(heading + ONE_SEAT))


def before(number):
    return next(each for each in moments(record()) if each.number == number).observation


def test_a_record_from_one_seat_is_priced_for_that_seat_alone():
    progress = []
    report = review_game(record(), budget=4000, on_progress=lambda *both: progress.append(both))
    mine, theirs = report.seats
    assert (theirs.seen, theirs.decisions, theirs.loss, theirs.luck) == (False, 0, 0, 0)
    assert [move.kind for move in report.moves] == ["draw", "throw", "draw", "throw", "knock"][
        : mine.decisions
    ]
    assert mine.loss == pytest.approx(sum(move.loss for move in report.moves), abs=1e-5)
    assert mine.loss == pytest.approx(sum(kind.loss for kind in mine.kinds.values()), abs=1e-5)
    worst = report.worst()[0]
    assert (worst.number, worst.label, worst.grade) == (BREAKS_A_RUN, "Throw 6♠", "blunder")
    assert progress[-1][0] == progress[-1][1]
    assert report.graph[0].win_chance < 0.45  # It starts behind,
    assert report.graph[-1].win_chance < report.graph[0].win_chance  # and loses the hand.


def test_a_single_hand_is_priced_in_points():
    report = review_game(replace(record("gin-record 2\n"), single_hand=True), budget=4000)
    worst = report.worst()[0]
    assert report.in_points
    assert worst.price == pytest.approx(
        worst.options[0].points - worst.options[-1].points, abs=1e-4
    )
    assert worst.price > 5
    assert "points" in report.answer


@pytest.mark.parametrize(
    ("gap", "error", "grade"),
    [
        (0.009, 0, None),
        (0.011, 0.005, "inaccuracy"),
        (0.04, 0.01, "mistake"),
        (0.07, 0.03, "blunder"),
        (0.07, 0.035, None),
    ],
)
def test_a_gap_within_twice_its_error_is_never_marked(gap, error, grade):
    option = Option(action=0, label="", win_chance=0.4, points=0, price=gap, error=error)
    assert option.grade(in_points=False) == grade


def test_a_reason_has_the_figures_of_the_rollouts_that_gave_the_price():
    observation, action = before(BREAKS_A_RUN), View.discard("6s")
    found = price(observation, action, 20_000)
    values = agents.analyse(observation, budget=20_000)
    best, played = values[0], next(each for each in values if each.action == action)
    assert found.played.price == pytest.approx(best.win_chance - played.win_chance, abs=1e-6)
    pairs = {(f"{played.endings[e]:.0%}", f"{best.endings[e]:.0%}") for e in best.endings}
    assert tuple(re.findall(r"\d+%", found.why)) in pairs


def test_the_luck_of_a_draw_is_high_for_a_meld_and_averages_nothing():
    observation = before(2)
    cards = [each for each in whereabouts(observation) if each.place == "unseen"]
    luck = {each.card: luck_of_draw(observation, each.card) for each in cards}
    mean = np.average(list(luck.values()), weights=[1 - each.opponent_holds for each in cards])
    assert luck["4s"] > 0.02 > 0 > luck["Js"]
    assert abs(mean) < 0.002


def test_the_grid_has_every_card_once_and_ten_with_the_opponent():
    observation = before(6)
    cards, view = whereabouts(observation), View.from_observation(observation)
    assert len({each.card for each in cards}) == 52
    assert math.fsum(each.opponent_holds for each in cards) == pytest.approx(10)
    for place, known in (("hand", view.hand), ("pile", view.pile)):
        here = [each for each in cards if each.place == place]
        assert {each.card for each in here} == set(known)
        assert not any(each.opponent_holds for each in here)


def test_every_built_in_opponent_has_words_and_each_level_its_loss():
    levels = [f"level-{number}" for number in range(1, 9)]
    assert set(levels) < set(built_in_names())
    assert [played_like(loss, 50) for loss in LOSSES] == levels
    assert played_like(0.0, 5) is None
    ratings = [described(name).rating for name in levels]
    assert ratings == sorted(set(ratings))
