import math
import re
from dataclasses import replace

import numpy as np
import pytest

import agents
from agents.loading import built_in_names
from gin_app.coach import prices
from gin_app.coach.hidden_cards import grid_of, luck_of_draw
from gin_app.coach.prices import PricedMove, Search, grade_of, remark_on
from gin_app.coach.situations import moments
from gin_app.coach.summaries import played_like, played_like_range
from gin_app.study import review_game
from gin_app.text.opponents import POINTS_LOST, by_rating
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


def record(heading=HEADING, *changes):
    text = heading + ONE_SEAT
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        text = text.replace(old, new)
    return next(records.parse(text))


def before(number):
    return next(each for each in moments(record()) if each.number == number).situation


def points_lost(situation, action):
    return prices.points_lost(situation.observation["observation"][None], np.array([action]))[0]


def test_a_record_from_one_seat_is_priced_for_that_seat_alone():
    progress = []
    report = review_game(record(), budget=4000, on_progress=progress.append)
    mine, theirs = report.seats
    assert (theirs.seen, theirs.decisions, theirs.loss, theirs.luck) == (False, 0, 0, 0)
    assert [move.kind for move in report.moves] == ["draw", "throw", "draw", "throw", "knock"][
        : mine.decisions
    ]
    assert mine.loss == pytest.approx(sum(move.loss for move in report.moves), abs=1e-5)
    assert mine.loss == pytest.approx(sum(kind.loss for kind in mine.kinds.values()), abs=1e-5)
    worst = report.worst()[0]
    assert (worst.number, worst.label, worst.grade) == (BREAKS_A_RUN, "Throw 6♠", "blunder")
    assert progress[-1] == 1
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
    assert report.rows()[2][0] == "Points given up on each"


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
    assert grade_of(gap, error, in_points=False) == grade


@pytest.mark.parametrize(
    ("gap", "error", "words"),
    [
        (0, 0, "As good as the best"),
        (0.006, 0.001, "It cost only 0.6% in win chance"),
        (0.07, 0.04, "It may have cost 7.0% in win chance"),
        (0.07, 0.01, "It cost 7.0% in win chance"),
    ],
)
def test_the_words_for_a_move_agree_with_its_price(gap, error, words):
    best = PricedMove(
        action=0, label="", win_chance=0.4, points=0, price=0, error=0, loss=0, grade=None
    )
    move = replace(best, action=1, price=gap, error=error, grade=grade_of(gap, error, False))
    assert remark_on(move, best, in_points=False).startswith(words)


def test_a_verdict_has_the_figures_of_the_rollouts_that_gave_the_price():
    situation, action = before(BREAKS_A_RUN), View.discard("6s")
    found = Search(20_000).price(situation, action)
    values = agents.analyse(situation.observation, budget=20_000, keep=action)
    best, played = values[0], next(each for each in values if each.action == action)
    assert found.option(action).price == pytest.approx(
        best.win_chance - played.win_chance, abs=1e-6
    )
    assert played.worlds == best.worlds
    won = sum(played.endings[each] for each in ("knock", "undercut", "gin"))
    assert found.trials[action][1:3] == pytest.approx((played.taken, won), abs=1e-4)


def test_the_move_of_a_hint_is_not_marked():
    judge = Search(3000)
    for situation in map(before, (0, BREAKS_A_RUN, 6, 7)):
        hint = judge.advise(situation)
        assert judge.weigh(situation, hint.best).option(hint.best).grade is None


def test_only_a_move_that_the_network_doubts_gets_the_whole_budget(monkeypatch):
    budgets = []
    counted = lambda *seen, **how: budgets.append(how["budget"]) or agents.analyse(*seen, **how)  # noqa: E731
    monkeypatch.setattr(prices, "analyse", counted)
    judge, draw = Search(4800), [m for m in moments(record()) if m.number == 6].pop()
    assert judge.price(draw.situation, draw.move.action).best == draw.move.action
    assert judge.price(before(BREAKS_A_RUN), View.discard("6s")).option(View.discard("6s")).grade
    assert budgets == [200, 4800]


def test_the_judges_name_changes_with_any_file_that_it_rests_on(tmp_path, monkeypatch):
    name, shipped = Search().name, prices.shipped
    (other := tmp_path / "other").write_bytes(b"other weights")
    for part in ("champion", "belief"):
        with monkeypatch.context() as patch:
            swapped = lambda *where, part=part: {  # noqa: E731
                each: other if each == part else path for each, path in shipped(*where).items()
            }
            patch.setattr(prices, "shipped", swapped)
            assert prices.judge_name.__wrapped__() != name
    assert {move.judge for move in review_game(record(), budget=1).moves} == {name}


@pytest.mark.parametrize(
    ("heading", "result"),
    [
        (HEADING, "The game is unfinished, 40-"),
        ("gin-record 2\nplayer A Me\nrule target 10\n", "You lost the game, 0-"),
        ("gin-record 2\nplayer A Ann\nplay hand\n", "Ann lost the hand, 0-"),
    ],
)
def test_the_account_adds_up_to_the_result(heading, result):
    report = review_game(record(heading), budget=2000)
    account = report.account
    assert account.start + account.play + account.cards == pytest.approx(account.end, abs=1e-12)
    assert (account.start, account.end) == (report.graph[0].win_chance, report.graph[-1].win_chance)
    assert report.answer.startswith(result)
    assert "%" not in report.answer
    shown = [float(each) for each in re.findall(r"(-?[\d.]+)%", str(report.rows()))]
    assert all(0 <= each <= 100 for each in shown)


def test_skill_is_the_same_at_any_target_and_score():
    headings = ["rule target 50", "rule target 500", "score A 5 B 97", "play hand"]
    reports = [review_game(record(f"gin-record 2\n{each}\n"), budget=2000) for each in headings]
    (points,) = {report.seats[0].points_per_decision for report in reports}
    assert points > 1
    assert reports[0].seats[0].loss > 2 * reports[1].seats[0].loss


def test_a_layoff_that_is_missed_loses_its_points_exactly():
    changes = "5d 6d\n", "5d 2s\n", "B shows 9s", "B shows 3s"
    *_, last = moments(record(HEADING, *changes))
    assert points_lost(last.situation, View.discard("Ad")) == 0
    assert points_lost(last.situation, View.PASS) == 1


def test_a_forgotten_throw_loses_only_the_decision_about_that_card():
    whole = review_game(record(), budget=4000)
    report = review_game(record(HEADING, "B discard Jc", "B discard ?"), budget=4000)
    assert [move.number for move in whole.moves] == [0, 3, 6, 7, 10]
    assert [move.number for move in report.moves] == [0, 3, 7, 10]
    assert report.moves[-2].win_chance == pytest.approx(whole.moves[-2].win_chance, abs=0.05)
    assert "Not reviewed, as the record lacks cards: 1 move of A's." in report.notes
    taken = record(HEADING, "B discard Jc", "B discard ?", "A draw Ah", "A take Jc")
    assert [each.number for each in moments(taken)] == [0, 2, 3, 6, 7, 10]
    unseen = record(HEADING, "upcard 9c", "upcard ?")
    assert [each.number for each in moments(unseen)] == [3, 6, 7, 10]


def test_the_luck_of_a_draw_is_high_for_a_meld_and_averages_nothing():
    situation = before(2)
    cards = [each for each in grid_of(situation).cards if each.place == "unseen"]
    luck = {each.card: luck_of_draw(situation, each.card) for each in cards}
    mean = np.average(list(luck.values()), weights=[1 - each.opponent_holds for each in cards])
    assert luck["4s"] > 0.02 > 0 > luck["Js"]
    assert abs(mean) < 0.002


def test_the_grid_has_every_card_once_and_ten_with_the_opponent():
    situation = before(6)
    cards, view = grid_of(situation).cards, situation.view
    assert len({each.card for each in cards}) == 52
    assert math.fsum(each.opponent_holds for each in cards) == pytest.approx(10)
    for place, known in (("hand", view.hand), ("pile", view.pile)):
        here = [each for each in cards if each.place == place]
        assert {each.card for each in here} == set(known)
        assert not any(each.opponent_holds for each in here)


def test_the_grid_says_whose_cards_they_are_and_where_the_rest_may_be():
    grid = grid_of(before(6), ("Steady", "You"))
    assert (grid.captions["hand"], grid.captions["opponent"]) == ("own", "yours")
    assert "is in your hand, for all Steady knew" in grid.note
    assert "face down" not in grid.note
    assert "face down" in grid_of(before(10)).note


def test_every_built_in_opponent_has_words_and_each_level_its_loss():
    opponents = by_rating(built_in_names())
    levels = [each for each in opponents if each.name.startswith("level-")]
    assert "not rated" not in [each.words for each in opponents]
    assert [each.name for each in levels] == [f"level-{n + 1}" for n in range(len(levels))]
    judged = [each.name for each in levels[:-1]]  # The last sees more than the judge.
    assert sorted(POINTS_LOST, key=POINTS_LOST.get, reverse=True) == judged
    for name in judged:
        usual = POINTS_LOST[name]
        assert played_like(usual, 20) == name
        weakest, strongest = map(judged.index, played_like_range(usual, usual, 50))
        assert weakest <= judged.index(name) <= strongest
        assert weakest < strongest


def test_no_level_is_named_on_too_few_moves():
    assert (played_like(0.5, 19), played_like_range(0.5, 0.5, 19)) == (None, None)
