"""What a seat is told when a hand is over."""

from dataclasses import dataclass

import numpy as np

from gin_env.core.engine import FINISHED, PLAYING, Game
from gin_env.core.scoring import NOBODY
from gin_env.core.sight import SIGHT, look
from gin_env.results import ShownHand, count_game, result_of
from gin_env.view import View, view_of


@dataclass(frozen=True, kw_only=True)
class HandEnd:
    """A hand that is over, as one seat saw it. Pairs are (mine, theirs)."""

    view: View  # With the hand's last events, and the scores that it leaves.
    outcome: str
    i_won: bool | None  # None if nobody did.
    points: int
    my_hand: ShownHand
    their_hand: ShownHand | None  # A drawn hand shows no cards.
    game_over: bool
    i_won_game: bool | None
    totals: tuple[int, ...] | None  # The final count, if the game had one.
    table: int = 0  # As in `act_batch`.


def hand_end(game: Game, seat: int, table: int = 0) -> HandEnd:
    sight = np.zeros(1, SIGHT)[0]
    look(game, seat, sight)
    view, result = view_of(sight), result_of(game)
    counted = game.status == FINISHED and not game.single_hand
    return HandEnd(
        view=view,
        outcome=result.outcome,
        i_won=None if result.winner is None else result.winner == seat,
        points=result.points,
        my_hand=result.hands[seat],
        their_hand=None if result.winner is None else result.hands[1 - seat],
        game_over=bool(game.status != PLAYING),
        i_won_game=None if game.winner == NOBODY else bool(game.winner == seat),
        totals=count_game(view.rules, view.scores, view.hands_won).totals if counted else None,
        table=table,
    )
