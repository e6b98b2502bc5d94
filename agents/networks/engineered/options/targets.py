"""Targets for the belief net: two cards a decision, with the truth about each."""

import numpy as np

from agents.networks.engineered.options.belief import GUESSES, PATTERNS, SPOT_OF, find_patterns
from gin_env.core.cards import any_of, holds
from gin_env.core.chance import derive
from gin_env.core.melds import deadwood, deadwood_after_throw, loose_cards
from gin_env.core.sight import unseen
from gin_env.jit import Ints, Records, kernel

TARGET = np.dtype(
    [("patterns", np.int16, (2, PATTERNS)), ("answers", np.float32, GUESSES)], align=True
)


@kernel
def write_targets(
    sights: Records, tables: Ints, their_hands: Ints, key: int, scratch: Records, targets: Records
) -> None:
    """Pick one unseen card and one of the mover's, and note the answers to `belief.guess`."""
    patterns = scratch[0]
    for row in range(len(tables)):
        sight, theirs, target = sights[tables[row]], their_hands[row], targets[row]
        own_key = derive(key, 2 * row + 1)
        hidden, own = any_of(unseen(sight), own_key), any_of(sight.hand, own_key >> 20)
        find_patterns(sight, patterns)
        for which, card in enumerate((hidden, own)):
            for place in range(PATTERNS):
                target.patterns[which, place] = patterns.rows[place, SPOT_OF[card]]
        saved = deadwood(theirs) - deadwood_after_throw(theirs | 1 << own)
        wanted = saved > 0 and not holds(loose_cards(theirs | 1 << own), own)
        answers = target.answers
        answers[0], answers[1] = holds(theirs, hidden), holds(loose_cards(theirs), hidden)
        answers[2], answers[3] = wanted, wanted * min(saved, 30) / 30
