"""A trained network as a player, whatever does its arithmetic."""

import abc
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from agents.players import Player
from agents.scripted.heuristics import best_layoff
from gin_env.common.errors import InputError
from gin_env.core.actions import ACTIONS
from gin_env.core.engine import LAYING_OFF
from gin_env.envs.observation import Observation, action_masks, decode
from gin_env.jit import Floats, Ints, Records

IMPOSSIBLE = -1e9  # As a logit. Infinity would make 0 * log(0) a NaN.


class Prediction(NamedTuple):
    """A model's answer at each decision. A choice that is not open has the logit IMPOSSIBLE."""

    log_probs: Floats  # [decisions, choices]
    actions: Ints  # Likewise.
    win_logits: Floats | None = None  # Of the game, for each decision.
    values: Floats | None = None  # The chance of winning after each choice.

    def actions_for(self, choices: Ints) -> Ints:
        return self.actions[np.arange(len(choices)), choices]


@dataclass(frozen=True)
class Advice:
    moves: list[tuple[int, float]]  # Actions and their probabilities, best first.
    # Of the game, against an equal. None while laying off, or if it was never trained.
    win_chance: float | None


class Policy(Player):
    """Plays a network's likeliest move, with no search. Layoffs are left to the solver."""

    knows_win_chance = knows_values = False  # Whether those outputs were trained.

    @abc.abstractmethod
    def predict(self, sights: Records, tables: Ints) -> Prediction:
        """The decisions at `tables`, none of which is a layoff."""

    def __copy__(self) -> Self:
        """A policy has no memory, so a copy shares the network, where pickling would rebuild it."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def choose_in_play(self, sights: Records, tables: Ints, keys: Ints) -> Ints:
        """As `choose`, at tables where nobody is laying off."""
        prediction = self.predict(sights, tables)
        return prediction.actions_for(prediction.log_probs.argmax(1))

    def choose(self, sights: Records, tables: Ints, keys: Ints) -> Ints:
        actions = np.empty_like(tables)
        laying_off = sights["phase"][tables] == LAYING_OFF
        actions[laying_off] = [best_layoff(sights[table]) for table in tables[laying_off]]
        if (in_play := ~laying_off).any():
            actions[in_play] = self.choose_in_play(sights, tables[in_play], keys[in_play])
        return actions

    def values(self, sights: Records) -> Floats:
        """For one decision that is no layoff, by action id. NaN for a move that is not open."""
        log_probs, actions, _, values = self.predict(sights, np.zeros(1, np.int64))
        assert values is not None
        found, real = np.full(ACTIONS, np.nan, np.float32), log_probs > IMPOSSIBLE / 2
        found[actions[real]] = values[real]
        return found

    def advise(self, observation: Observation) -> Advice:
        sights = decode(observation)
        if not sights["my_move"][0]:
            raise InputError(f"{self.name} was asked for advice, but there is no move to make.")
        if sights["phase"][0] == LAYING_OFF:
            return Advice([(best_layoff(sights[0]), 1.0)], None)
        log_probs, actions, wins, values = self.predict(sights, np.zeros(1, np.int64))
        real = log_probs > IMPOSSIBLE / 2
        moves = zip(actions[real].tolist(), np.exp(log_probs[real]).tolist(), strict=True)
        win_chance = None
        if values is not None and self.knows_values:
            win_chance = float(values[0, log_probs.argmax()])
        elif wins is not None and self.knows_win_chance:
            win_chance = float(np.tanh(wins[0] / 2) + 1) / 2  # The sigmoid, with no overflow.
        return Advice(sorted(moves, key=lambda move: -move[1]), win_chance)


def masked_prediction(
    sights: Records, tables: Ints, logits: Floats, values: Floats | None
) -> Prediction:
    """From a network's outputs for every action id, legal or not."""
    # A legal move stays above the rest, even if the network gives it minus infinity.
    logits = np.where(action_masks(sights, tables), logits.clip(min=IMPOSSIBLE / 10), IMPOSSIBLE)
    logits -= logits.max(1, keepdims=True)
    log_probs = logits - np.log(np.exp(logits).sum(1, keepdims=True))
    return Prediction(log_probs, np.broadcast_to(np.arange(ACTIONS), logits.shape), values=values)
