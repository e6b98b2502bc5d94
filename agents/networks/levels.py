"""The levels. `level-1` to `level-8` are one network, made to err in decisions that it finds close.

Such a level draws its move from the network's probabilities, flattened by a temperature. No
temperature makes it break a meld, leave an upcard that the network would meld, or pass up gin.
"""

import numpy as np

from agents.networks.policy import IMPOSSIBLE, Policy, Prediction
from gin_env.core.actions import KNOCK, TAKE
from gin_env.core.cards import VALUES, holds
from gin_env.core.chance import derive
from gin_env.core.engine import DISCARDING
from gin_env.core.melds import completing, deadwood
from gin_env.core.sight import Sight
from gin_env.jit import Floats, Ints, Records, kernel

NETWORK = "champion-2"  # It weighs nothing against gin, which is then its only option.
# Fitted for even steps of rating, by `python -m measurements.levels fit`.
TEMPERATURES = {
    "level-1": 13.6,
    "level-2": 10.5,
    "level-3": 8.2,
    "level-4": 6.6,
    "level-5": 5.3,
    "level-6": 4.1,
    "level-7": 2.9,
    "level-8": 0.001,
}
# These two follow the newest champion. The moves of the other eight never change.
STRONGEST = {"level-9": "champion", "level-10": "champion+search"}
NUMBERED = *TEMPERATURES, *STRONGEST


class Level(Policy):
    def __init__(self, name: str, network: Policy, temperature: float) -> None:
        super().__init__(name)
        self._network, self._temperature = network, temperature

    def predict(self, sights: Records, tables: Ints) -> Prediction:
        log_probs, actions, *_ = self._network.predict(sights, tables)
        _mask_blunders(sights, tables, actions, log_probs)
        logits = (log_probs - log_probs.max(1, keepdims=True)) / self._temperature
        logits = np.where(log_probs > IMPOSSIBLE / 2, logits, IMPOSSIBLE)
        return Prediction(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True), actions)

    def choose_in_play(self, sights: Records, tables: Ints, keys: Ints) -> Ints:
        prediction, choices = self.predict(sights, tables), np.empty_like(tables)
        _sample(sights, tables, keys, np.exp(prediction.log_probs), choices)
        return prediction.actions_for(choices)


@kernel
def _mask_blunders(sights: Records, tables: Ints, actions: Ints, log_probs: Floats) -> None:
    for row in range(len(tables)):
        sight, logits = sights[tables[row]], log_probs[row]
        favourite, sensible = logits.argmax(), 0
        for choice in range(len(logits)):
            if logits[choice] > IMPOSSIBLE / 2:
                sensible |= (
                    _is_sensible(sight, actions[row, choice], actions[row, favourite]) << choice
                )
        for choice in range(len(logits)):
            if not holds(sensible or 1 << favourite, choice):
                logits[choice] = IMPOSSIBLE


@kernel
def _is_sensible(sight: Sight, action: int, favourite: int) -> bool:
    if sight.phase != DISCARDING:
        melds = favourite == TAKE and holds(completing(sight.hand), sight.upcard)
        return action == TAKE or not melds
    if action >= KNOCK:
        return True
    shed = deadwood(sight.hand) - deadwood(sight.hand ^ 1 << action)
    # The network may have a reason to shorten a long meld. A slip throws only a loose card.
    return shed >= 0 if action == favourite else bool(shed == VALUES[action])


@kernel
def _sample(sights: Records, tables: Ints, keys: Ints, probs: Floats, choices: Ints) -> None:
    """A seat's key lasts all game, so each random number is derived from it and the position."""
    for row in range(len(tables)):
        sight = sights[tables[row]]
        key = derive(derive(derive(keys[row], sight.hand), sight.pile), sight.turns)
        left, choices[row] = key / 2.0**63, probs[row].argmax()
        for choice in range(probs.shape[1]):
            left -= probs[row, choice]
            if left < 0:
                choices[row] = choice
                break
