import json

import numpy as np
import pytest

import agents
from agents.arena import luck
from agents.arena.intervals import adjusted_interval, without_luck
from agents.arena.matches import Match, play_batch
from agents.loading import find_player
from gin_env import InputError, Rules
from gin_env.core.engine import OVER, deal
from tests.custom_agents import Copycat

PLAYERS = [find_player("sharp"), find_player("random")]


def finished_hands(games=8, **rules):
    ended = []
    match = Match(size=games, rules=Rules(**rules), single_hands=True)
    play_batch(*PLAYERS, match, range(games), lambda games, tables: ended.append(games[tables]))
    return ended[0]


def test_a_hand_is_played_again_as_it_went():
    ended = finished_hands(60, throw_back=True)
    games, rows = ended.copy(), np.arange(len(ended))
    luck._take_back(games)
    assert not games["scores"].any()
    assert ended["earlier"].any()
    assert not games["earlier"].any()
    while len(rows := rows[: luck._play_to_next_draw(games, ended, rows.copy(), rows)]):
        luck._draw(games, rows)
    assert (games["phase"] != OVER).all()
    assert np.array_equal(games["draws"], ended["draws"])


@pytest.mark.parametrize("effort", ["quick", "full"])
def test_over_the_cards_that_could_have_come_a_draws_luck_averages_zero(effort):
    """A hand that ends on its first draw, once for each card of the stock."""
    games = np.repeat(finished_hands(1), 31).view(np.recarray)
    games.deck[:, 21:] = [np.roll(games.deck[0, 21:], turn) for turn in range(31)]
    games.scores, games.hands_won, games.earlier = 0, 0, 0
    for game in games:
        deal(game)
    games = games.view(np.ndarray)
    of_deal = luck._luck_of_deals(games, np.tile([1, 0], (31, 1)))
    games["passes"], games["draws"][:, 0], games["hands_played"] = 2, games["deck"][:, 21], 1
    total = luck.Luck(effort, PLAYERS, np.tile([0, 1], (31, 1))).of_hands(games, np.arange(31))
    assert np.ptp(of_deal) == 0  # It knows nothing of the stock's order.
    assert abs((total - of_deal).mean()) < 1e-6 < 1e-2 < total.std()


def test_exchanging_the_hands_turns_a_deals_luck_round():
    games = finished_hands()
    luck._take_back(games)
    exchanged = games.copy()
    exchanged["hands"] = games["hands"][:, ::-1]
    one, other = (luck._luck_of_deals(each, np.tile([1, 0], (8, 1))) for each in (games, exchanged))
    assert one == pytest.approx(-other)
    assert one.all()


def test_the_weight_of_a_pairs_luck_owes_nothing_to_that_pair():
    rng = np.random.default_rng(0)
    lucks = rng.normal(0, 0.3, 41)
    wins = (rng.random(41) < 0.5 + lucks).astype(float)
    weight = (wins - without_luck(wins, lucks))[0] / lucks[0]
    wins[:2], lucks[:2] = 1 - wins[:2], [0.9, -0.1]
    assert 0 < weight == pytest.approx((wins - without_luck(wins, lucks))[0] / 0.9)


def test_where_one_always_wins_luck_changes_nothing():
    rate, (low, high) = adjusted_interval(np.ones(100), np.random.default_rng(0).normal(size=100))
    assert (rate, high) == (pytest.approx(1), 1)
    assert 0.9 < low < 0.95


def test_more_effort_narrows_the_interval_and_leaves_the_plain_figures():
    off, quick, full = (
        agents.evaluate("sharp", "beginner", hands=300, adjust=effort)
        for effort in ("off", "quick", "full")
    )
    assert off == quick == full
    assert (off.adjusted_win_rate, off.adjusted_ci95) == (None, None)
    assert np.diff(full.adjusted_ci95) < np.diff(quick.adjusted_ci95) < np.diff(off.ci95)


@pytest.mark.parametrize(
    ("one", "other", "games", "effort"),
    [
        ("champion", "sharp", 2000, "full"),
        ("champion", "sharp", 2002, "quick"),
        ("champion+search", "champion", 4000, "full"),
        ("steady", "sharp", 100, "quick"),
        ("champion", Copycat, 100, "quick"),
    ],
)
def test_auto_spends_effort_where_the_manual_says(one, other, games, effort):
    assert luck.effort_for([find_player(one), find_player(other)], games) == effort


def test_the_command_shows_both_figures(gin):
    line = ["eval", "sharp", "--vs", "gentle", "--hands", 50]
    [result] = json.loads(gin(*line, "--json").out)["results"]
    low, high = result["adjusted_ci95"]
    assert low < result["adjusted_win_rate"] < high
    assert f"{100 * low:.1f}-{100 * high:.1f}" in gin(*line).out
    assert "luck-adjusted" in gin(*line).out
    assert "luck" not in gin(*line, "--adjust", "off").out.lower()


def test_an_unknown_effort_is_named():
    with pytest.raises(InputError, match="Did you mean 'quick'"):
        agents.evaluate("sharp", "gentle", adjust="quik")
