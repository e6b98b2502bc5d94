"""Murray's levels, the numbered levels and the numbered champions never change their moves."""

import pytest

import agents
from tests.released.playing import COUNTS, PRESETS, fields, game_against_sharp, games_against_sharp

SCRIPTS = ("random", "beginner", "gentle", "steady", "sharp", "patient")
NUMBERED = (*(f"level-{n}" for n in range(1, 9)), *(f"champion-{n}" for n in range(1, 4)))


@pytest.mark.parametrize("level", SCRIPTS)
def test_moves_of_a_level(level, as_released):
    as_released({preset: game_against_sharp(level, preset, n) for n, preset in enumerate(PRESETS)})


@pytest.mark.parametrize("level", SCRIPTS)
def test_results_of_a_level(level, as_released):
    """Enough hands to reach rare positions."""
    results = [
        agents.evaluate(level, "steady", hands=500, rules=preset, adjust="off")
        for preset in PRESETS
    ]
    sums = "wins losses points_per_hand opponent_points_per_hand"
    as_released([list(fields(result, sums).values()) for result in results])


@pytest.mark.parametrize("name", NUMBERED)
def test_moves_of_a_numbered_agent(name, as_released):
    match = agents.evaluate(name, "steady", games=4, seed=1, adjust="off")
    as_released([games_against_sharp(name), fields(match, COUNTS)])
