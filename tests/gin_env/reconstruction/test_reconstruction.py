"""tests/agents/search/test_worlds.py covers `rebuild`, through `agents.sample_worlds`."""

import random

import numpy as np
import pytest

import gin_env
from gin_env import InputError, Rules, View
from gin_env.envs.view import Event
from gin_env.reconstruction import fill_in_forgotten, made_up_hand, observation_after
from gin_env.records import Record
from gin_env.records.game import RecordedGame
from gin_env.records.model import hand_record
from tests.helpers import Erratic, is_over

HAND = ["As", "2s", "3s", "7c", "7d", "9h", "Th", "Kd", "Qc", "4d"]
FIELDS = ["hand", "first_upcard", "i_dealt", "rules", "scores", "hands_won", "earlier_hands"]


def every_move(rules, **settings):
    env, player = gin_env.env(rules=rules, **settings), Erratic(0)
    env.reset(seed=3)
    while not is_over(env):
        yield env, (observation := env.observe(env.agent_selection))
        env.step(player.act(observation))


def retold(view, events):
    return observation_after(events, **{name: getattr(view, name) for name in FIELDS})


@pytest.mark.parametrize("rules", ["oklahoma:spades_double=yes", "classic:throw_back=yes"])
def test_a_view_gives_back_the_very_observation(rules):
    for _, observation in every_move(rules):
        view = View.from_observation(observation)
        np.testing.assert_equal(retold(view, view.events), dict(observation))


def test_a_changed_event_is_refused_or_shows_in_the_observation():
    rng, refused = random.Random(0), 0
    for _, observation in every_move("birch-cove"):
        view = View.from_observation(observation)
        if not (events := list(view.events)):
            continue
        at = rng.randrange(len(events))
        move = rng.choice([events[at].move, "pass", "take", "draw", "discard"])
        events[at] = Event(events[at].mine, move, rng.choice([*view.hand, *view.pile, *HAND]))
        try:
            seen = View.from_observation(retold(view, events))
        except InputError:
            refused += 1
        else:
            assert seen.hand == view.hand
            assert [event[:2] for event in seen.events] == [event[:2] for event in events]
    assert refused > 50


@pytest.mark.parametrize(
    ("events", "hand", "message"),
    [
        ([], HAND[:9], "do not leave that hand"),
        ([], [*HAND[:9], "7h"], "7h would have to be in two places"),
        ([(True, "pass", None)], HAND, "not this seat's move"),
        ([(False, "pass", None)], HAND, "Event 1, a pass, is not a legal move"),
        ([(True, "take", "8h")], HAND, "Event 1, a take, is not a legal move"),
        ([(True, "knock", "As")], HAND, "Unknown event"),
        ([(True, "draw", "5c")], [*HAND, "5c"], "No game reaches that position"),
    ],
)
def test_an_impossible_story_is_refused(events, hand, message):
    with pytest.raises(InputError, match=message):
        observation_after(events, hand=hand, first_upcard="7h", i_dealt=False, rules=Rules())


def test_a_game_in_any_phase_can_be_recorded_and_played_on():
    phases = set()
    for env, observation in every_move("standard", layoffs="manual"):
        view, seat = View.from_observation(observation), int(env.agent_selection[-1])
        hand = hand_record(env._games[0])
        assert {type(move.seat) for move in hand.moves} <= {int}
        again = RecordedGame(Record(rules=view.rules, hands=(hand,))).view(seat)
        assert (again.events, again.legal_actions) == (view.events, view.legal_actions)
        phases.add(view.phase)
    assert phases == {"offer", "draw", "discard", "layoff"}


def test_a_made_up_hand_reaches_the_position_whatever_the_forgotten_cards_were():
    hand = made_up_hand(HAND, ["9c", "?", "?", "4s"], ["Jc"], "9c", "5h", took=False)
    piles = set()
    for seed in range(5):
        view = RecordedGame(Record(hands=(fill_in_forgotten(hand, 0, seed),))).view(0)
        assert (set(view.hand), view.drawn, view.opponent_holds) == ({*HAND, "5h"}, "5h", ("Jc",))
        assert (view.pile[0], view.pile[-1], len(view.pile)) == ("9c", "4s", 4)
        piles.add(view.pile)
    assert len(piles) == 5
