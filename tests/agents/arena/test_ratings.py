import itertools

import numpy as np
import pytest

from agents.arena.ratings import ELO, fit, rate
from measurements.rating_coverage import coverage


def games(wins, losses, draws=0):
    return np.random.default_rng(0).permutation([1] * wins + [-1] * losses + [0] * draws)


def test_odds_of_ten_to_one_are_400_points():
    (one, other), _ = rate(2, {(0, 1): games(10_000, 1000)})
    assert (one, other) == pytest.approx((200, -200), abs=0.1)


def test_a_draw_is_half_a_win():
    assert rate(2, {(0, 1): games(60, 20, 20)})[0] == pytest.approx(
        rate(2, {(0, 1): games(70, 30)})[0]
    )


def test_the_fit_recovers_the_strengths_behind_exact_odds():
    strengths = np.array([-7.0, -1, 0, 2, 6])
    wins = (1 - np.eye(5)) * 100 / (1 + np.exp(strengths - strengths[:, None]))
    assert fit(wins) == pytest.approx(strengths, abs=1e-5)


def test_a_circle_of_wins_leaves_everybody_level():
    circle = {(0, 1): games(70, 30), (1, 2): games(70, 30), (0, 2): games(30, 70)}
    assert rate(3, circle)[0] == pytest.approx([0, 0, 0], abs=1e-6)


@pytest.mark.parametrize("size", [1, 2, 5000])
def test_winning_every_game_gives_a_finite_rating_with_an_interval(size):
    results = dict.fromkeys(itertools.combinations(range(3), 2), games(size, 0))
    best, intervals = rate(3, results)
    assert best[0] > best[1] > best[2]
    assert np.isfinite(intervals).all()
    assert (intervals[:, 0] + 10 < best).all()
    assert (best < intervals[:, 1] - 10).all()


def test_the_interval_respects_the_pairing():
    def width(pairs):
        return np.ptp(rate(2, {(0, 1): np.ravel(pairs)})[1][0])

    the_deal_decides = [(1, -1)] * 90 + [(1, 1), (-1, -1)] * 5
    both_go_one_way = [(1, 1), (-1, -1)] * 50
    assert width(both_go_one_way) / width(the_deal_decides) == pytest.approx(10**0.5, rel=0.15)


@pytest.mark.parametrize("size", [3, 30, pytest.param(100, marks=pytest.mark.slow)])
def test_the_intervals_cover_the_true_ratings(size):
    assert 0.93 <= coverage(size, games=100, ratings=max(1500, 100 * size)) <= 0.97


def test_a_large_field_is_not_squeezed_together():
    true = np.linspace(-600, 600, 30)
    results = {}
    for a, b in itertools.combinations(range(30), 2):
        wins = round(100 / (1 + np.exp((true[b] - true[a]) / ELO)))
        results[a, b] = games(wins, 100 - wins)
    assert rate(30, results)[0] == pytest.approx(true, abs=5)
