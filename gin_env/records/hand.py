"""One hand of a record, stepped through the engine, and why a move is not allowed in it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gin_env.common.errors import IllegalActionError, InputError
from gin_env.core.actions import ACTIONS, DRAW, TAKE
from gin_env.core.arrangements import automatic, read_melds
from gin_env.core.cards import NO_CARD, holds
from gin_env.core.engine import (
    LAYING_OFF,
    OVER,
    PHASES,
    Game,
    deal,
    knock_with,
    lay_off_on_set,
    play,
)
from gin_env.core.melds import fitting, fitting_both
from gin_env.core.notation import NAMES, parse_cards
from gin_env.core.results import HandResult, result_of
from gin_env.core.scoring import NOBODY, OUTCOMES
from gin_env.core.sight import SIGHT, is_legal, look
from gin_env.envs.observation import OBSERVATION_SIZE, Mask, Vector, observe_seat
from gin_env.envs.view import View, view_of
from gin_env.jit import Ints, Records, kernel
from gin_env.records.model import IDS, SEATS, WITH_A_CARD, CardNames, HandRecord, Melds, Move, Score

# By phase: the kinds of move that belong to it, and what to say of any other.
_DUE = {
    "offer": (("take", "pass"), "The first upcard is on offer: take it or pass."),
    "draw": (("take", "draw"), "A turn starts with a draw from the stock or the discard pile."),
    "discard": (("discard", "knock", "big_gin"), "A card has been drawn, so one must be thrown."),
    "layoff": (("layoff", "done"), "After a knock, cards may only be laid off until done."),
}

# Every move that names its card, if it has one. A kernel knows a move by its place in this list.
_MOVES = [
    *(Move(seat, kind) for seat in range(2) for kind in ("pass", "done", "big_gin")),
    *(Move(seat, kind, card) for seat in range(2) for kind in WITH_A_CARD for card in NAMES),
]
_PLACES = {move: place for place, move in enumerate(_MOVES)}
_MOVE_FIELDS = np.array(
    [
        (move.seat, move.action, IDS.get(str(move.card), NO_CARD), move.kind in ("layoff", "done"))
        for move in _MOVES
    ]
)
_NO_VECTORS, _NO_MASKS = np.empty((0, OBSERVATION_SIZE), np.int16), np.empty((0, ACTIONS), np.int8)


class CheckedHand:
    """A hand whose cards are all given. Each move is checked and kept."""

    def __init__(self, before: Records, dealer: int, deck: Sequence[int]) -> None:
        """Deal at a copy of the game `before`, an array of one."""
        self.games, self._sights = before.take([0]), np.zeros(1, SIGHT)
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
        vector, mask = np.empty(OBSERVATION_SIZE, np.int16), np.empty(ACTIONS, np.int8)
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

    def play_many(self, moves: Sequence[Move], seen: tuple[Vector, Mask] | None = None) -> int:
        """Make moves in one compiled call, and return how many. `play` must take over from there.

        It stops at the first move that is illegal or does not name its card.
        """
        places = [_PLACES.get(move, -1) for move in moves]
        vectors, masks = seen or (_NO_VECTORS, _NO_MASKS)
        made = _play_many(self.games, self._sights, np.array(places, np.int64), vectors, masks)
        self.moves += [_MOVES[place] for place in places[:made]]
        self._follow_engine()
        return made

    def _check_legal(self, move: Move, action: int) -> None:
        if not _allows(self.games, self._sights, action):
            raise IllegalActionError(why_not(self.view(move.seat), move))

    def _check_turn(self, move: Move) -> None:
        if self.mover is None:
            raise IllegalActionError("The hand is over.")
        if move.seat != self.mover:
            raise IllegalActionError(f"It is {SEATS[self.mover]}'s move.")
        if move.kind not in kinds_due(PHASES[self.phase]):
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
        """Copy out the fields that Python reads at every move."""
        mover, self.phase, self._upcard, self._top_of_stock = _state(self.games)
        self.mover: int | None = mover
        if self.phase == OVER:
            outcome, winner, points = _score(self.games)
            self.mover = None
            self.score = Score(OUTCOMES[outcome], None if winner == NOBODY else winner, points)


def kinds_due(phase: str) -> tuple[str, ...]:
    """The kinds of move that belong to a phase."""
    return _DUE[phase][0]


def why_not(view: View, move: Move) -> str:
    """The rule that an illegal `move` breaks, told from the mover's view to give nothing away."""
    kinds, due = _DUE[view.phase]
    card = str(move.card)
    if move.kind not in kinds:
        return due
    if move.kind == "take":
        if move.action in view.legal_actions:
            return f"The top of the discard pile is {view.upcard}, not {card}."
        return "Both players passed the upcard, so this draw must be from the stock."
    if move.kind == "big_gin":
        if view.rules.big_gin:
            return "Big gin needs all eleven cards in melds."
        return "These rules have no big gin."
    if card not in view.hand:
        return f"{card} is not in the hand."
    if move.kind == "layoff":
        return f"{card} fits none of the knocker's melds."
    if View.discard(card) not in view.legal_actions:
        return f"{card} was just taken from the pile, so it cannot go back this turn."
    limit = f"a knock needs {view.knock_limit} or less" if view.knock_limit else "only gin will do"
    return f"Throwing {card} leaves {view.deadwood_if_thrown(card)} deadwood, and {limit}."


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
def _play_many(games: Records, sights: Records, places: Ints, vectors: Vector, masks: Mask) -> int:
    game, sight = games[0], sights[0]
    for row, place in enumerate(places):
        seat, action, card, is_layoff = _MOVE_FIELDS[place]
        if place < 0 or seat != game.mover or is_layoff != (game.phase == LAYING_OFF):
            return row
        if len(vectors):
            observe_seat(game, seat, sight, vectors[row], masks[row])
        else:
            look(game, seat, sight)
        if not is_legal(sight, action):
            return row
        if action == TAKE and card != game.upcard:
            return row
        if action == DRAW and card != game.deck[52 - game.stock]:
            return row
        play(game, action)
    return len(places)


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
