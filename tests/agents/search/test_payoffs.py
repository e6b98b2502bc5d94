import numpy as np
import pytest

from agents.search import payoffs
from gin_env import Rules
from gin_env.core.engine import new_games
from gin_env.core.results import count_game


def chance(rules, scores, hands_won):
    games = new_games(1, rules)
    games["scores"], games["hands_won"] = scores, hands_won
    return payoffs.win_chances_under(rules).after_hand(games)[0]


def simulated(rules, scores, hands_won, games=1500):
    """The slow twin: toss for each hand, draw its points, and let the final count decide."""
    shares = payoffs.HAND_RESULTS_FILE.read()
    shares, rng = shares["shares"][rules.knock_limit].astype(float), np.random.default_rng(0)
    big_gin = rules.big_gin_bonus if rules.big_gin else rules.gin_bonus
    points = np.add.outer([0, rules.undercut_bonus, rules.gin_bonus, big_gin], range(99))
    drawn = rng.choice(points.ravel(), 200 * games, p=shares.ravel() / shares.sum())
    drawn *= 1 + rules.spades_double * (rng.random(len(drawn)) < 0.25)
    hands, wins = zip(rng.integers(2, size=len(drawn)).tolist(), drawn.tolist(), strict=True), 0
    for _ in range(games):
        now, won = list(scores), list(hands_won)
        while max(now) < rules.target:
            seat, gain = next(hands)
            now[seat], won[seat] = now[seat] + gain, won[seat] + 1
        mine, theirs = count_game(rules, now, won).totals
        wins += (mine > theirs) + (mine == theirs) / 2
    return wins / games


@pytest.mark.parametrize(
    ("rules", "scores", "hands_won"),
    [
        ("birch-cove", (60, 15), (2, 1)),
        ("birch-cove", (95, 90), (2, 7)),  # Reaching the target first may not be enough.
        ("classic:target=7", (0, 6), (0, 1)),
        ("eaai:target=333,spades_double=yes", (100, 215), (4, 4)),
        ("straight:target=1000", (610, 425), (14, 17)),
        ("birch-cove:gin_bonus=1000,line_bonus=1000", (80, 5), (1, 2)),
    ],
)
def test_the_chance_between_hands_is_that_of_simulated_games(rules, scores, hands_won):
    rules = Rules.parse(rules)
    found = chance(rules, scores, hands_won)
    assert found == pytest.approx(simulated(rules, scores, hands_won), abs=0.035)
    assert found + chance(rules, scores[::-1], hands_won[::-1]) == pytest.approx(1, abs=1e-4)


def test_a_point_never_hurts_on_either_side_of_where_interpolation_starts():
    chances = [chance(Rules(target=250), (mine, 100), (3, 3)) for mine in range(250)]
    assert (np.diff(chances) > 0).all()
    assert chances[100] == pytest.approx(0.5, abs=1e-4)
