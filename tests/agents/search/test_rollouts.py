import numpy as np
import pytest

import agents
from agents.loading import find_player
from agents.search.payoffs import Payoffs
from agents.search.rollouts import position_values, roll_out
from agents.search.value_network import shipped_value_network
from tests.agents.search.scenes import MINE, NEARLY_GIN, THEIRS, to_throw
from tests.helpers import action, dealt, play


def with_each_card_on_top(env):
    games = env._games.repeat(env._games["stock"][0])
    top = 52 - len(games)
    for shift, game in enumerate(games):
        game.deck[top:] = np.roll(game.deck[top:], shift)
    return games, np.arange(len(games))


@pytest.mark.parametrize(("dealer", "sign"), [(1, 1), (0, -1)])
def test_luck_averages_zero_and_the_gin_card_is_the_luckiest(dealer, sign):
    env = play(dealt(NEARLY_GIN, THEIRS, "Qh", dealer=dealer), "pass, pass")
    games, tables = with_each_card_on_top(env)
    luck = sign * shipped_value_network().before_draws(games, tables).luck
    assert luck.mean() == pytest.approx(0, abs=1e-4)
    assert luck.max() > 10
    assert games["deck"][luck.argmax(), 21] in map(action, ("4s", "9s"))


def test_a_value_knows_both_hands_but_not_the_order_of_the_stock():
    champion = find_player("champion")
    good, bad = (
        position_values(with_each_card_on_top(dealt(*hands, "Qh"))[0], champion)
        for hands in [(NEARLY_GIN, THEIRS), (THEIRS, NEARLY_GIN)]
    )
    assert np.ptp(good) == np.ptp(bad) == 0
    assert good[0] > 0.6 > 0.4 > bad[0]


def test_taking_out_luck_keeps_the_mean_and_cuts_the_noise():
    worlds = agents.sample_worlds(to_throw(MINE), 1500)
    plain, games = worlds.roll_out(action("Kh")).win_chances, worlds._games.copy()
    actions, payoffs = np.full(len(games), action("Kh")), Payoffs.of(games[:1])
    fair = roll_out(games, actions, find_player("champion"), 100, payoffs)
    assert not fair.truncated.any()
    assert fair.win_chances.mean() == pytest.approx(plain.mean(), abs=0.015)
    assert fair.win_chances.var() < 0.6 * plain.var()
