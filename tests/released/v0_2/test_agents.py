"""The moves of numbered agents and stored checkpoints, users' agents, and search."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import agents
import gin_env
import tests.released.v0_2.own  # noqa: F401  It registers its model.
from tests.released.playing import Digest, choose, fields, moves

RULES = ("birch-cove", "classic", "oklahoma:spades_double=yes")
NUMBERED = (*(f"level-{number}" for number in range(1, 9)), "champion-1")
COUNTS = "played wins losses hands points_per_hand opponent_points_per_hand"


def games_against_sharp(agent):
    """None of these moves changes when each weight is shaken by a hundred-thousandth."""
    actions = {}
    for seed, rules in enumerate(RULES):
        env = gin_env.env(rules=rules, layoffs="manual", version=1)
        env.reset(seed=seed)
        bots = {"player_0": agents.load(agent, seed=seed), "player_1": agents.load("sharp")}
        digest = Digest()
        digest.add([move[-1] for move in moves(env, bots) if move[-1] is not None])
        actions[rules] = digest.text()
    return actions


@pytest.mark.parametrize("name", NUMBERED)
def test_moves_of_a_numbered_agent(name, as_released):
    match = agents.evaluate(name, "steady", games=4, seed=1, adjust="off")
    as_released([games_against_sharp(name), fields(match, COUNTS)])


@pytest.mark.parametrize("model", ["options", "mlp", "own"])
def test_moves_of_a_stored_checkpoint(model, stored, as_released):
    as_released(games_against_sharp(stored(f"{model}.safetensors")))


def test_a_class_with_every_optional_method(as_released):
    ends, closed = [], []

    class Listener:
        observation_version = 1

        def __init__(self, seed):
            pass

        def act(self, observation):
            raise AssertionError("act_batch stands in for it")

        def act_batch(self, batch):
            assert batch["observation"].shape == (len(batch["table"]), 877)
            rows = zip(batch["observation"], batch["action_mask"], strict=True)
            return [choose(vector, mask, 1) for vector, mask in rows]

        def end_hand(self, end):
            ends.append(end)

        def close(self):
            closed.append(True)

    result = agents.evaluate(Listener, "steady", games=2, seed=1, rules=RULES[2], adjust="off")
    assert len(ends) == result.hands
    assert closed
    last = min((end for end in ends if end.game_over), key=lambda end: end.totals)
    told = fields(last, "outcome i_won points my_hand their_hand i_won_game totals")
    as_released([fields(result, COUNTS), told, last.view.scores])


def test_a_program(as_released):
    command = shlex.join([sys.executable, str(Path(__file__).with_name("bot.py")), "log"])
    result = agents.evaluate(f"exec={command}", "steady", games=1, seed=1, adjust="off")
    told = [json.loads(line) for line in Path("log").read_text(encoding="utf-8").splitlines()]
    assert all(each.keys() >= {"id", "game", "seed"} for each in told if each["type"] == "move")
    latest = {
        each["type"]: {key: each[key] for key in each.keys() - {"id", "game", "seed"}}
        for each in told
    }
    as_released([fields(result, COUNTS), latest])


def test_serve(stored, as_released):
    requests = Path(stored("requests.jsonl")).read_bytes()
    command = [sys.executable, "-m", "gin_app", "serve", "champion-1"]
    nonsense = b'{"protocol": 1, "type": "move", "id": 99, "game": 2, "view": {}}\n'
    served = subprocess.run(command, input=requests + nonsense, capture_output=True, check=True)
    *answers, refusal = map(json.loads, served.stdout.splitlines())
    assert (refusal["id"], type(refusal["error"])) == (99, str)
    as_released(answers)


@pytest.fixture
def observation():
    """A throw, some turns into a hand."""
    env, sharp = gin_env.env(version=1), agents.load("sharp")
    env.reset(seed=3)
    for _ in range(30):
        seen = env.observe(env.agent_selection)
        view = gin_env.View.from_observation(seen)
        if view.phase == "discard" and len(view.events) > 8:
            return seen
        env.step(sharp.act(seen))
    raise AssertionError("The hand was too short")


@pytest.mark.parametrize("belief", ["champion", None, "belief.safetensors"])
def test_worlds(belief, observation, stored):
    stored("belief.safetensors")
    view = gin_env.View.from_observation(observation)
    worlds = agents.sample_worlds(observation, 8, seed=1, belief=belief)
    assert len(worlds) == 8
    for world in worlds:
        assert len({*world.opponent_hand, *world.stock, *view.hand, *view.pile}) == 52
    assert gin_env.View.from_observation(worlds[0].env().observe("player_0")) == view
    rollouts = worlds.roll_out(view.legal_actions[0], agent="champion", opponent="sharp")
    assert rollouts.win_chances.shape == rollouts.points.shape == (len(rollouts.outcomes),) == (8,)


def test_a_stored_belief_still_believes(observation, stored):
    def mean_deadwood(belief):
        worlds = agents.sample_worlds(observation, 256, belief=belief)
        return sum(gin_env.deadwood(world.opponent_hand) for world in worlds) / len(worlds)

    assert mean_deadwood(stored("belief.safetensors")) < mean_deadwood(None) - 5


@pytest.mark.parametrize("by", ["win_chance", "points"])
def test_analyse(by, observation, stored):
    belief, legal = stored("belief.safetensors"), observation["action_mask"].nonzero()[0]
    values = agents.analyse(
        observation, budget=500, seed=0, by=by, agent="champion-1", belief=belief
    )
    assert sorted(value.action for value in values) == list(legal)
    assert values.work > 0
    assert len(values.opponent_holds) > 0
    ways = {f"{side}{way}" for side in ("", "opponent_") for way in ("knock", "gin", "undercut")}
    for value in values:
        assert 0 <= value.win_chance <= 1
        assert min(value.error, value.points_error, value.worlds, value.taken or 0) >= 0
        assert isinstance(value.points, float)
        assert value.endings.keys() >= {*ways, "draw"}


@pytest.mark.parametrize("name", ["champion", "champion-1", "options.safetensors"])
def test_a_checkpoint_searches(name, observation, stored):
    stored("options.safetensors")
    assert observation["action_mask"][agents.load(f"{name}+search@500").act(observation)]
