"""PettingZoo's own tests, with any warning as a failure."""

import pytest
from pettingzoo.test import api_test, seed_test

import gin_env
from tests.helpers import PRESETS

pytestmark = pytest.mark.filterwarnings("error")

SETTINGS = [
    *({"rules": preset} for preset in PRESETS),
    {"episode": "hand", "reward": "points", "layoffs": "manual"},
    {"rules": "oklahoma:spades_double=yes"},
]


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_api(settings):
    api_test(gin_env.env(**settings), num_cycles=150)


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_seeding(settings):
    seed_test(lambda: gin_env.env(**settings), num_cycles=100)
