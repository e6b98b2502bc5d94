"""The ways in which a hand can end, in the classes that the value network tells apart."""

import numpy as np

from gin_env.core.engine import Game
from gin_env.core.melds import deadwood
from gin_env.core.scoring import KNOCKED, NOBODY, UNDERCUT, WENT_BIG_GIN, WENT_GIN
from gin_env.jit import kernel

MARGINS = 99  # A margin is the gap between the two deadwoods: the points, less any bonus.
_LEAST_MARGINS = {  # Of each class.
    KNOCKED: (0, 4, 7, 11, 16, 22, 30, 41),
    UNDERCUT: (0, 3),
    WENT_GIN: (0, 4, 8, 13, 20, 30, 43),
    WENT_BIG_GIN: (0,),
}
OUTCOME_OF = np.repeat(list(_LEAST_MARGINS), list(map(len, _LEAST_MARGINS.values())))  # By class.
CLASS_OF = np.array(  # By outcome and margin.
    [
        np.searchsorted(OUTCOME_OF, outcome) + np.digitize(range(MARGINS), least) - 1
        for outcome, least in _LEAST_MARGINS.items()
    ]
)

# An ending is a class of win for a seat, then the same for the other seat, then a drawn hand.
WINS = len(OUTCOME_OF)
DRAWN = 2 * WINS
ENDINGS = DRAWN + 1
FOR_THE_OTHER_SEAT = np.array([*range(WINS, DRAWN), *range(WINS), DRAWN])


@kernel
def margin_of(game: Game) -> int:
    return abs(deadwood(game.hands[0]) - deadwood(game.hands[1]))


@kernel
def ending_of(game: Game, seat: int) -> int:
    """How a hand that is over ended for `seat`."""
    if game.hand_winner == NOBODY:
        return DRAWN
    return int(CLASS_OF[game.outcome, margin_of(game)]) + WINS * (game.hand_winner != seat)
