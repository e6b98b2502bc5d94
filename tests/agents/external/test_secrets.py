"""A seat's key can be worked back to the decks, so no external agent's seed may show any of it."""

import gymnasium
import numpy as np
import pytest

import agents
from agents.loading import find_player
from agents.runner import Runner
from gin_env import Rules
from gin_env.core.chance import Purpose, derive, stream
from gin_env.core.engine import new_games
from tests.custom_agents import Whimsical

SECRET = 8_675_309_424_242


def keys(purpose, seed):
    games = [derive(stream(purpose, seed), number) for number in range(10)]
    return {derive(game, -2 - seat) % 2**32 for game in games for seat in (0, 1)}


class Wholesale(Whimsical):
    def act_batch(self, batch):
        return [self.act({"action_mask": mask}) for mask in batch["action_mask"]]


@pytest.fixture
def seeds(monkeypatch):
    monkeypatch.setattr(Whimsical, "built", [])
    return Whimsical.built


@pytest.mark.parametrize("seed", [0, 1, SECRET])
@pytest.mark.parametrize(("agent", "instances"), [(Whimsical, 20), (Wholesale, 2)])
def test_in_a_match(seeds, agent, instances, seed):
    result = agents.evaluate(agent, "sharp", hands=20, seed=seed)
    assert len(set(seeds) - keys(Purpose.EVALUATION, seed)) == instances
    assert agents.evaluate(agent, "sharp", hands=20, seed=seed) == result
    assert seeds[:instances] == seeds[instances:]


def test_in_an_env(seeds):
    env = gymnasium.make("gin/GinRummy-v1", opponent=Whimsical)
    env.reset(seed=SECRET, options={"dealer": 0})
    assert set(seeds).isdisjoint(keys(Purpose.PLAY, SECRET))
    assert len(seeds) == 1


def test_in_any_runner_such_as_the_trainers(seeds):
    games, tables = new_games(10, Rules(), single_hand=True), np.arange(10)
    games["stream"] = stream(Purpose.TRAINING, SECRET)
    runner = Runner(games, [find_player(Whimsical), find_player("sharp")], np.tile([0, 1], (10, 1)))
    runner.start_games(tables, tables)
    runner.play_hand(tables)
    assert len(set(seeds) - keys(Purpose.TRAINING, SECRET)) == 10
