"""Nobody cheats: shuffle the cards that a seat has not seen, and nothing changes for that seat."""

import random

import numpy as np
import pytest

import agents
import gin_env
from agents.scripted.levels import LEVELS
from gin_env.core.sight import SIGHT, look
from tests.helpers import PLAYERS, PRESETS, Erratic, is_over, legal, meld_rich_deck, view
from tests.twin import DECK, DRAW, KNOCK, PASS, TAKE

DOUBLED = "oklahoma:spades_double=yes"


def cards_seen(deck, seat, seen):
    """From the seat's own deal, the events as it saw them, and a knocker's face-up hand."""
    dealt = deck[seat:20:2]
    shown = [card for meld in seen.knock_melds for card in meld] + list(seen.knock_loose)
    return {*dealt, deck[20], *(event.card for event in seen.events), *shown}


def other_world(rng, deck, actions, seen):
    """The same hand as far as `seen` shows, with all other cards changing places."""
    hidden = [card for card in DECK if card not in seen]
    swap = dict(zip(hidden, rng.sample(hidden, len(hidden)), strict=True))

    def swapped(action):  # Only a knock's face-down card can be a hidden one.
        card = DECK[action % KNOCK]
        return KNOCK + DECK.index(swap.get(card, card)) if KNOCK <= action < TAKE else action

    return [swap.get(card, card) for card in deck], [swapped(action) for action in actions]


def all_given_to(env, seat):
    observation, sights = env.observe(PLAYERS[seat]), np.zeros(1, SIGHT)
    look(env._games[0], seat, sights[0])  # What an agent gets on the compiled path.
    moves = []
    if observation["action_mask"].any():
        moves = [agents.load(level, seed=0).act(observation) for level in LEVELS]
    arrays = [observation["observation"], observation["action_mask"], sights]
    return [array.tobytes() for array in arrays], env.infos[PLAYERS[seat]], moves


@pytest.mark.parametrize(("seed", "preset"), list(enumerate([*PRESETS, DOUBLED])))
def test_a_seat_is_told_nothing_of_hidden_cards(seed, preset):
    rng, player, phases = random.Random(seed), Erratic(seed), set()
    env, other = (gin_env.env(preset, "hand", layoffs="manual") for _ in range(2))
    while len(phases) < (3 if preset == "straight" else 4):
        deck, actions = meld_rich_deck(rng), []
        env.reset(options={"deck": deck, "dealer": 1})
        while not is_over(env):
            for seat in range(2):
                seen = view(env, PLAYERS[seat])
                phases.add(seen.phase)
                shuffled, moves = other_world(rng, deck, actions, cards_seen(deck, seat, seen))
                other.reset(options={"deck": shuffled, "dealer": 1})
                for move in moves:
                    other.step(move)
                assert all_given_to(other, seat) == all_given_to(env, seat)
            actions.append(player.act(env.observe(env.agent_selection)))
            env.step(actions[-1])


def play_first_hand(deck, choose):
    env, actions = gin_env.env(layoffs="manual"), []
    env.reset(seed=0, options={"deck": deck, "dealer": 1})
    while not env.hands_played:
        actions.append(choose(env))
        env.step(actions[-1])
    return env, actions


def never_knock(env):
    actions = legal(env)
    return DRAW if DRAW in actions else PASS if PASS in actions else actions[0]


@pytest.mark.parametrize("seed", range(6))
def test_an_earlier_hand_tells_only_of_cards_that_were_shown(seed):
    """The next deal is the same in both worlds, so only the memory of the first could differ."""
    rng, bot, drawn = random.Random(seed), agents.load("steady"), seed % 2
    deck = meld_rich_deck(rng)
    env, actions = play_first_hand(deck, never_knock if drawn else lambda e: bot.act(e.last()[0]))
    assert (env.last_hand.winner is None) == drawn
    thrown = {DECK[action] for action in actions if action < KNOCK}
    for seat in range(2):
        shown = env.last_hand.hands[seat].cards + (
            () if drawn else env.last_hand.hands[1 - seat].cards
        )
        shuffled, moves = other_world(rng, deck, actions, {deck[20], *thrown, *shown})
        other, _ = play_first_hand(shuffled, lambda _, moves=moves: moves.pop(0))
        assert shuffled != deck
        assert all_given_to(other, seat) == all_given_to(env, seat)
