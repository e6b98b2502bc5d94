import collections

import pytest

import agents
import gin_env
from agents.loading import find_player
from gin_env import View


def decisions(name, games):
    """Each of its decisions against Patient, with what its network would do."""
    env, champion, other = gin_env.env(), agents.load("champion-2"), agents.load("patient")
    for seed in range(games):
        env.reset(seed=seed)
        level = agents.load(name, seed)
        for seat in env.agent_iter():
            observation, _, terminated, _, _ = env.last()
            if terminated:
                break
            action = (level if seat == "player_0" else other).act(observation)
            if seat == "player_0":
                yield View.from_observation(observation), action, champion.act(observation)
            env.step(action)


def test_the_weakest_level_errs_often_but_never_gives_up_a_meld_or_gin():
    seen = collections.Counter()
    for view, action, best in decisions("level-1", 12):
        seen["slips"] += action != best
        knocks = [a - 52 for a in view.legal_actions if 52 <= a < View.TAKE]
        left = {card: view.deadwood_if_thrown(card) for card in view.hand}
        by_id = {View.discard(card): points for card, points in left.items()}
        if any(by_id[card] == 0 for card in knocks):
            seen["gins"] += 1
            assert by_id[action - 52] == 0
        elif view.phase == "discard" and action < 52 and action != best:
            assert by_id[action] < view.deadwood
        elif best == View.TAKE and action != best:
            shown = gin_env.core.melds.completing(gin_env.core.notation.parse_cards(view.hand))
            assert not shown >> View.discard(view.upcard) & 1
    assert seen["slips"] > 100
    assert seen["gins"]


def test_a_seed_repeats_its_slips_and_another_does_not():
    env = gin_env.env()
    env.reset(seed=1)
    for action in (View.PASS, View.PASS, View.DRAW):
        env.step(action)
    observation = env.last()[0]
    moves = [[agents.load("level-1", seed).act(observation) for seed in range(8)] for _ in "ab"]
    assert moves[0] == moves[1]
    assert len(set(moves[0])) > 1


def test_higher_levels_win_more():
    for weaker, stronger in (("level-1", "level-4"), ("level-4", "level-8")):
        assert agents.evaluate(stronger, weaker, games=100, adjust="off").ci95[0] > 0.6


def test_a_level_has_no_checkpoint_to_search_with():
    with pytest.raises(gin_env.InputError, match="no checkpoint of its own"):
        find_player("level-3+search")
