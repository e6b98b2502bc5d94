"""The moves of each level and of a stored checkpoint, and seeded matches."""

import pytest

import agents
import gin_env
from tests.released.playing import LEVELS, PRESETS, Digest, choose, fields, moves


class Dabbler:
    def __init__(self, seed):
        self.turn = seed

    def act(self, observation):
        self.turn += 1
        return choose(observation["observation"], observation["action_mask"], self.turn)


def game_against_sharp(agent, preset, seed):
    env = gin_env.env(rules=preset, layoffs="manual")
    env.reset(seed=seed)
    bots = {"player_0": agents.load(agent, seed=seed), "player_1": agents.load("sharp")}
    actions = Digest()
    actions.add([move[-1] for move in moves(env, bots) if move[-1] is not None])
    return actions.text()


@pytest.mark.parametrize("level", LEVELS)
def test_moves_of_a_level(level, as_released):
    as_released({preset: game_against_sharp(level, preset, n) for n, preset in enumerate(PRESETS)})


@pytest.mark.parametrize("level", LEVELS)
def test_results_of_a_level(level, as_released):
    """Enough hands to reach rare positions."""
    results = [agents.evaluate(level, "steady", hands=500, rules=each) for each in PRESETS]
    sums = "wins losses points_per_hand opponent_points_per_hand"
    as_released([list(fields(result, sums).values()) for result in results])


def test_moves_of_a_stored_checkpoint(stored, as_released):
    """In these games its likeliest move always leads by over 0.8%, far more than rounding."""
    checkpoint = stored("checkpoint.safetensors")
    as_released({preset: game_against_sharp(checkpoint, preset, 0) for preset in PRESETS})


def test_the_champion_is_built_in():
    assert agents.evaluate("champion", "random", games=4).wins == 4


def test_match(as_released):
    as_released(agents.evaluate("gentle", "sharp", games=100, rules="classic", seed=3))


def test_a_class_as_an_agent(as_released):
    as_released(agents.evaluate(Dabbler, "gentle", hands=20, seed=1))


def test_round_robin(as_released):
    standings = agents.round_robin(["gentle", "sharp", "beginner"], games=40, seed=2)
    assert all(each.ci95[0] < each.rating < each.ci95[1] for each in standings.ratings)
    ratings = [fields(each, "agent rating") for each in standings.ratings]
    as_released({"ratings": ratings, **fields(standings, "cross_table matches")})
