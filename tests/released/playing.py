"""Ways to play that depend on no random generator, and a digest of what was seen."""

import contextlib
import hashlib
from pathlib import Path

import numpy as np

import agents
import gin_env

PRESETS = ("birch-cove", "standard", "classic", "oklahoma", "straight", "eaai")
THREE_RULES = ("birch-cove", "classic", "oklahoma:spades_double=yes")
COUNTS = "played wins losses hands points_per_hand opponent_points_per_hand"
KNOCK, TAKE, DRAW, PASS, BIG_GIN = 52, 104, 105, 106, 107
DEADWOOD_IF_THROWN = 520


class Digest:
    """Of numbers that binary fractions hold exactly, whatever their type."""

    def __init__(self):
        self._hash = hashlib.sha256()

    def add(self, *values):
        for value in values:
            self._hash.update((np.asarray(value, "<f8") + 0.0).tobytes())  # -0.0 is 0.0.

    def text(self):
        return self._hash.hexdigest()[:16]


def choose(vector, mask, turn):
    """Knock at once, throw what leaves the least deadwood, and vary the rest with `turn`."""
    legal = np.flatnonzero(mask).tolist()
    if BIG_GIN in legal:
        return BIG_GIN
    if legal[-1] < TAKE:
        return min(legal, key=lambda a: (a < KNOCK, vector[DEADWOOD_IF_THROWN + a % KNOCK]))
    return legal[0] if turn % 5 == 0 or legal[0] < KNOCK else legal[-1]


def moves(env, bots=None):
    """Play a PettingZoo episode to its end. Yields what `last` gave, and the next action."""
    for turn, player in enumerate(env.agent_iter()):
        observation, reward, terminated, truncated, _ = env.last()
        if terminated or truncated:
            action = None
        elif bots:
            action = bots[player].act(observation)
        else:
            action = choose(observation["observation"], observation["action_mask"], turn)
        yield observation, reward, terminated, truncated, action
        env.step(action)


def game_against_sharp(agent, rules, seed):
    """A digest of the actions in one game."""
    env = gin_env.env(rules=rules, layoffs="manual", version=1)
    env.reset(seed=seed)
    bots = {"player_0": agents.load(agent, seed=seed), "player_1": agents.load("sharp")}
    actions = Digest()
    actions.add([move[-1] for move in moves(env, bots) if move[-1] is not None])
    return actions.text()


def games_against_sharp(agent):
    return {rules: game_against_sharp(agent, rules, seed) for seed, rules in enumerate(THREE_RULES)}


def a_throw():
    """The observation before a throw, some turns into a hand."""
    env, sharp = gin_env.env(version=1), agents.load("sharp")
    env.reset(seed=3)
    while True:
        observation = env.observe(env.agent_selection)
        view = gin_env.View.from_observation(observation)
        if view.phase == "discard" and len(view.events) > 8:
            return observation
        env.step(sharp.act(observation))


def plays(agent):
    return agents.evaluate(agent, "gentle", hands=2, adjust="off").played == 2


def contents(folder, pattern):
    return {path: path.read_bytes() for path in Path(folder).glob(pattern)}


def play_hand(table):
    """Finish a session's hand, and give the position after it."""
    while not (position := table.position()).score_card:
        if table.bot_to_move:
            table.bot_move()
        else:
            make_a_move(table, position)
    return position


def make_a_move(table, position):
    if position.phase == "layoff":
        with contextlib.suppress(gin_env.InputError):  # No layoff helps.
            table.lay_off_all()
        table.play(PASS)
    elif position.phase == "discard":
        throws = [each for each in position.choices if each.kind in ("discard", "knock")]
        table.play(min(throws, key=lambda c: (c.kind != "knock", c.leaves, c.action)).action)
    else:
        table.play(PASS if position.phase == "offer" else DRAW)


def play_game(table):
    while (position := play_hand(table)).phase != "game_over":
        table.next_hand()
    return position


def fields(value, names):
    return {name: getattr(value, name) for name in names.split()}


def facts(position):
    """A position without its wording."""
    return fields(
        position,
        "settings phase hand drawn can_undo pile stock knock_limit opponent_cards scores "
        "hand_number hands_finished i_dealt knock counts bot_to_move",
    ) | {"actions": sorted({each.action for each in position.choices})}


def statistics(table):
    figures = "opponent games games_won hands hands_won gins undercuts points points_against"
    return {each.opponent: fields(each, figures) for each in table.statistics()}
