"""examples/open_spiel_bots.py: each bot meets the position that it would in its own game."""

import random

import pytest

pyspiel = pytest.importorskip("pyspiel")

import agents  # noqa: E402
import gin_env  # noqa: E402
from examples.open_spiel_bots import DECK, ISMCTS, OURS, Simple, state_of  # noqa: E402
from gin_env import View  # noqa: E402
from tests.helpers import dealt, is_over, view  # noqa: E402
from tests.oracle import THEIR_KNOCK, THEIRS  # noqa: E402


@pytest.mark.parametrize("rules", ["birch-cove", "oklahoma:ace_means_gin=yes"])
@pytest.mark.parametrize("opponent", ["random", "sharp"])
def test_the_simple_bot_sees_and_moves_as_in_open_spiel(rules, opponent):
    rng, env = random.Random(rules + opponent), gin_env.env(rules, episode="hand")
    game = pyspiel.load_game("gin_rummy", {"oklahoma": "oklahoma" in rules})
    for seat in (0, 1) * 3:
        env.reset(options={"deck": (deck := rng.sample(DECK, 52)), "dealer": 1})
        true, cards = game.new_initial_state(), [DECK.index(card) for card in deck]
        for card in [*cards[0:20:2], *cards[1:20:2], cards[20]]:
            true.apply_action(card)
        native = pyspiel.make_simple_gin_rummy_bot(game.get_parameters(), seat)
        players, stock = {seat: Simple(0), 1 - seat: agents.load(opponent)}, iter(cards[21:])
        while not is_over(env):
            action = players[true.current_player()].act(env.observe(env.agent_selection))
            if true.current_player() == seat:
                made_up = state_of(view(env))
                assert made_up.observation_string(seat) == true.observation_string(seat)
                assert made_up.known_cards()[1 - seat] == true.known_cards()[1 - seat]
                if (wish := native.step(true)) == THEIR_KNOCK:
                    wish = View.knock(DECK[native.step(true.child(wish))])
                else:
                    wish = OURS.get(wish, wish)
                assert action == wish or wish not in view(env).legal_actions
            env.step(action)
            if not is_over(env):
                true.apply_action(THEIRS.get(action, action))
            if action == View.DRAW:
                true.apply_action(next(stock))


class Hasty(ISMCTS):
    simulations = 5


class Magpie(Simple):
    """Takes every upcard, and leaves the throws to the bot."""

    def act(self, observation):
        takes = observation["action_mask"][View.TAKE]
        return View.TAKE if takes else super().act(observation)


@pytest.mark.parametrize("bot", [Simple, Hasty])
@pytest.mark.parametrize("rules", ["standard:throw_back=yes", "straight:spades_double=yes"])
def test_they_play_under_rules_that_open_spiel_lacks(bot, rules):
    assert agents.evaluate(bot, "random", hands=2, rules=rules, adjust="off").hands == 2


def test_they_play_on_past_open_spiels_fiftieth_take():
    result = agents.evaluate(Magpie, Magpie, hands=1, rules="straight", adjust="off")
    assert result.shares["draw"] == 1


@pytest.mark.parametrize("bot", [Simple, ISMCTS])
def test_they_go_gin(bot):
    env = dealt("As 2s 3s 4c 5c 6c 9d Td Jd Kh", upcard="Qd")
    env.step(View.TAKE)
    assert bot(seed=0).act(env.observe("player_0")) == View.knock("Kh")
