"""One hand of a record, stepped through the engine."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gin_env.common.errors import IllegalActionError, InputError
from gin_env.core.actions import ACTIONS
from gin_env.core.arrangements import automatic, read_melds
from gin_env.core.cards import holds
from gin_env.core.engine import OVER, PHASES, Game, deal, knock_with, lay_off_on_set, play
from gin_env.core.melds import fitting, fitting_both
from gin_env.core.notation import NAMES, parse_cards
from gin_env.core.results import HandResult, result_of
from gin_env.core.scoring import NOBODY, OUTCOMES
from gin_env.core.sight import SIGHT, is_legal, look
from gin_env.envs.layout import LATEST, SIZES
from gin_env.envs.observation import Mask, Vector, observe_seat
from gin_env.envs.view import View, view_of
from gin_env.jit import Records, kernel
from gin_env.records.model import SEATS, CardNames, HandRecord, Melds, Move, Score
from gin_env.records.refusals import kinds_due, why_not

_DUE = [kinds_due(phase) for phase in PHASES[:OVER]]


class CheckedHand:
    """A hand whose cards are all given. Each move is checked and kept."""

    def __init__(self, before: Records, dealer: int, deck: Sequence[int]) -> None:
        """Deal at a copy of the game `before`, an array of one."""
        self.games, self._sights = copy_of(before), np.zeros(1, SIGHT)
        self.game: Game = self.games[0]
        self.dealer, self.deck = dealer, tuple([NAMES[card] for card in deck])
        self.moves: list[Move] = []
        self.melds: Melds = ()
        self.on_sets: CardNames = ()
        self.score: Score | None = None
        self.games["dealer"], self.games["deck"] = dealer, deck
        _deal(self.games)
        self._follow_engine()

    @property
    def record(self) -> HandRecord:
        moves = tuple(self.moves)
        return HandRecord(self.dealer, self.deck, moves, self.score, self.melds, self.on_sets)

    def result(self) -> HandResult:
        return result_of(self.game)

    def cards(self, seat: int) -> int:
        return int(self.game.hands[seat])

    def observe_into(self, seat: int, vector: Vector, mask: Mask) -> None:
        _observe(self.games, self._sights, seat, vector, mask)

    def observe(self, seat: int) -> dict[str, Any]:
        vector, mask = np.empty(SIZES[LATEST], np.int16), np.empty(ACTIONS, np.int8)
        self.observe_into(seat, vector, mask)
        return {"observation": vector, "action_mask": mask}

    def view(self, seat: int) -> View:
        look(self.game, seat, self._sights[0])
        return view_of(self._sights[0])

    def play(self, move: Move, melds: Melds = (), onto: str | None = None) -> None:
        """Make a move. An illegal one raises an error that says why, and changes nothing.

        A knock may bring its own `melds`, and a layoff may go `onto` a "set" or a "run".
        """
        self._check_turn(move)
        action, move = move.action, self._with_card(move)
        self._check_legal(move, action)
        if melds:
            kept = self.cards(move.seat) & ~parse_cards(move.card or "")
            try:
                chosen = read_melds(kept, melds, self._limit(move))
            except InputError as error:
                raise IllegalActionError(str(error)) from None
            self.melds = () if chosen == automatic(kept) else chosen.melds
            knock_with(self.game, action, *chosen)
        elif onto:
            self._lay_off(action, onto)
        else:
            _play(self.games, action)
        self.moves.append(move)
        self._follow_engine()

    def _check_legal(self, move: Move, action: int) -> None:
        if not _allows(self.games, self._sights, action):
            raise IllegalActionError(why_not(self.view(move.seat), move))

    def _check_turn(self, move: Move) -> None:
        if self.mover is None:
            raise IllegalActionError("The hand is over.")
        if move.seat != self.mover:
            raise IllegalActionError(f"It is {SEATS[self.mover]}'s move.")
        if move.kind not in _DUE[self.phase]:
            raise IllegalActionError(why_not(self.view(move.seat), move))

    def _with_card(self, move: Move) -> Move:
        """A take or a draw with the card that it gets, which must be the one that it names."""
        if move.kind not in ("take", "draw"):
            return move
        card = NAMES[self._upcard if move.kind == "take" else self._top_of_stock]
        if move.card == card:
            return move
        if move.card is None:
            return move._replace(card=card)
        if move.kind == "draw":
            raise IllegalActionError(f"The top of the stock is not {move.card}.")
        raise IllegalActionError(why_not(self.view(move.seat), move))

    def _limit(self, knock: Move) -> int:
        return 0 if knock.kind == "big_gin" else int(self.game.knock_limit)

    def _lay_off(self, card: int, onto: str) -> None:
        runs, sets = self.game.runs, self.game.sets
        if not holds(fitting(0, sets) if onto == "set" else fitting(runs, 0), card):
            raise IllegalActionError(f"{NAMES[card]} fits none of the knocker's {onto}s.")
        if onto == "set" and holds(fitting_both(runs, sets), card):
            self.on_sets += (NAMES[card],)
            lay_off_on_set(self.game, card)
        else:
            _play(self.games, card)

    def _follow_engine(self) -> None:
        mover, self.phase, self._upcard, self._top_of_stock = _state(self.games)
        self.mover: int | None = mover
        if self.phase == OVER:
            outcome, winner, points = _score(self.games)
            self.mover = None
            self.score = Score(OUTCOMES[outcome], None if winner == NOBODY else winner, points)


def copy_of(games: Records) -> Records:
    """NumPy copies bytes many times faster than it copies fields."""
    return games.view(np.uint8).copy().view(games.dtype)


# A call from Python is several times cheaper with an array of one than with a lone record.


@kernel
def _deal(games: Records) -> None:
    deal(games[0])


@kernel
def _allows(games: Records, sights: Records, action: int) -> bool:
    look(games[0], games[0].mover, sights[0])
    return is_legal(sights[0], action)


@kernel
def _play(games: Records, action: int) -> None:
    play(games[0], action)


@kernel
def _state(games: Records) -> tuple[int, int, int, int]:
    game: Game = games[0]
    return game.mover, game.phase, game.upcard, game.deck[52 - game.stock]


@kernel
def _score(games: Records) -> tuple[int, int, int]:
    game: Game = games[0]
    return game.outcome, game.hand_winner, game.points


@kernel
def _observe(games: Records, sights: Records, seat: int, vector: Vector, mask: Mask) -> None:
    observe_seat(games[0], seat, sights[0], vector, mask)
