"""What version 2 of the features adds."""

import itertools
import random

import numpy as np
import pytest

import agents
import gin_env
from agents.loading import find_player
from agents.networks.engineered.options import habits, prospects
from agents.networks.engineered.options.features import MAX_OPTIONS
from agents.networks.engineered.options.versions import FEATURES
from gin_env.core.notation import each, parse_cards
from gin_env.envs.observation import decode
from tests import helpers

MELDS = [
    set(cards)
    for size in (3, 4)
    for cards in itertools.combinations(range(52), size)
    if len({card % 13 for card in cards}) == 1
    or (cards[-1] - cards[0] == size - 1 and cards[0] // 13 == cards[-1] // 13)
]


def counted_plainly(eleven, thrown, coming, horizon):
    """Every choice of melds is tried. Only melds with two held cards or more keep them."""
    held = [meld & eleven for meld in MELDS]
    weights = np.array(
        [
            np.prod([horizon * coming[c] for c in meld - eleven]) * (thrown not in meld)
            for meld in MELDS
        ]
    )
    fit = np.array([[not a & b or len(a | b) == 1 for a in held] for b in held], float)
    three, four = (weights * [len(meld) == size for meld in MELDS] for size in (3, 4))
    pairs = np.outer(three, three) * fit / 2
    return pairs.sum(), *((pairs * ((fit * last) @ fit)).sum() for last in (three / 3, four))


@pytest.mark.parametrize("seed", range(6))
def test_prospects_match_trying_every_choice_of_melds(seed):
    rng = random.Random(seed)
    eleven = parse_cards(helpers.meld_rich_cards(rng, 11))
    space, cards = np.zeros(1, prospects.PROSPECT_SPACE)[0], each(eleven)
    space.coming[:] = [1 if c in (*cards, 52) else rng.choice([0, 0.4, 1]) for c in range(53)]
    thrown = np.array(rng.sample(cards, 3))
    prospects.count_prospects(eleven, thrown, space)
    for (row, horizon), option in itertools.product(enumerate(prospects.HORIZONS), range(3)):
        expected = counted_plainly(set(cards), thrown[option], space.coming, horizon)
        assert space.found[:, MAX_OPTIONS * row + option] == pytest.approx(expected, rel=1e-3)


def sights_of_a_game(opponent, seed=0, rules="birch-cove"):
    env = gin_env.env(version=1, rules=rules)
    env.reset(seed=seed)
    bots = {"player_0": agents.load("patient"), "player_1": agents.load(opponent)}
    while not helpers.is_over(env):
        observation = env.last()[0]
        if env.agent_selection == "player_0":
            yield decode(observation)
        env.step(bots[env.agent_selection].act(observation))


@pytest.mark.parametrize("rules", ["birch-cove", "oklahoma:spades_double=yes,gin_bonus=1000"])
def test_version_2_begins_with_version_1_and_fills_every_column(rules):
    belief = find_player("champion-1")._belief
    for sights in sights_of_a_game("sharp", rules=rules):
        found = []
        for version in FEATURES.values():
            out = version.empty(1)
            out.position[:] = out.options[:] = np.nan
            found.append(version.describe(sights, np.arange(1), belief, out))
        for old, new in zip(found[0][:2], found[1][:2], strict=True):
            assert np.array_equal(old, new[:, : old.shape[1]])
            assert np.abs(new).max() < 20


@pytest.mark.parametrize(
    ("hand", "knocked_late", "held_back"),
    [
        (("knock", False, 14, 9, (17, 8)), True, False),
        (("undercut", True, 14, 30, (3, 8)), True, False),
        (("knock", False, 4, 30, (38, 8)), False, False),
        (("knock", True, 14, 5, (3, 8)), False, False),
        (("gin", True, 14, 29, (0, 4)), False, True),
        (("gin", False, 14, 29, (4, 0)), False, False),
        (("wall", None, 30, 0, None), False, False),
    ],
)
def test_habits_tell_a_knocker_from_one_who_waits(hand, knocked_late, held_back):
    env, row = gin_env.env(version=1), np.empty(habits.FEATURES, np.float32)
    env.reset(seed=0, options={"earlier_hands": [hand]})
    habits.describe_habits(decode(env.observe("player_0"))[0], row)
    assert (row[3], row[10]) == (knocked_late, held_back)
