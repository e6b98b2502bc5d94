"""The ways in which a hand can end, in the classes that the value network tells apart."""

import numpy as np

from gin_env.core.cards import points_of
from gin_env.core.engine import OVER, Game
from gin_env.core.melds import deadwood
from gin_env.core.scoring import KNOCKED, NOBODY, OUTCOMES, UNDERCUT, WENT_BIG_GIN, WENT_GIN
from gin_env.jit import Floats, Ints, Records, kernel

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
_NAMES = [OUTCOMES[outcome].removeprefix("big_") for outcome in OUTCOME_OF]
ENDING_NAMES = (*_NAMES, *(f"opponent_{name}" for name in _NAMES), "draw")


@kernel
def margin_of(game: Game) -> int:
    knockers = points_of(game.hands[game.knocker] & ~(game.runs | game.sets))
    return abs(knockers - deadwood(game.hands[1 - game.knocker]))


@kernel
def mark_endings(games: Records, endings: Floats) -> None:
    """Put a 1 at seat 0's ending, in the row of each game whose hand is over."""
    for table in range(len(games)):
        game = games[table]
        if game.phase == OVER and game.hand_winner == NOBODY:
            endings[table, DRAWN] = 1
        elif game.phase == OVER:
            endings[table, CLASS_OF[game.outcome, margin_of(game)] + WINS * game.hand_winner] = 1


def points_for_seat_0(games: Records) -> Ints:
    return np.where(games["hand_winner"] == 1, -games["points"], games["points"])
