"""One hand of a record, stepped through the engine, and why a move is not allowed in it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gin_env.common.errors import IllegalActionError, InputError
from gin_env.core.actions import ACTIONS, BIG_GIN, DRAW, KNOCK, PASS, TAKE
from gin_env.core.arrangements import Arrangement, automatic, read_melds
from gin_env.core.cards import NO_CARD, Card, count, holds
from gin_env.core.engine import (
    GAME,
    LAYING_OFF,
    OVER,
    PHASES,
    Game,
    deal,
    lay_down,
    lay_off_on_set,
    play,
    score_hand,
)
from gin_env.core.melds import fitting, fitting_both
from gin_env.core.notation import NAMES, parse_card, parse_cards
from gin_env.core.results import HandResult, result_of
from gin_env.core.scoring import NOBODY, OUTCOMES
from gin_env.core.sight import SIGHT, is_legal, look
from gin_env.envs.observation import OBSERVATION_SIZE, Mask, Vector, observe_seat
from gin_env.envs.view import View, view_of
from gin_env.jit import Ints, Records, kernel
from gin_env.records.model import (
    IDS,
    SEATS,
    THROWS,
    UNCOUNTED,
    WITH_A_CARD,
    CardNames,
    HandRecord,
    Melds,
    Move,
    Score,
)
from gin_env.records.unseen import ANY_DEADWOOD, Unseen, with_stand_ins
from gin_env.records.writing import score_text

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


class Decisions(NamedTuple):
    """A row for each move, as in the env with manual layoffs."""

    observations: Vector
    masks: Mask
    actions: Ints
    seats: Ints
    hands: Ints  # The place of the move's hand in the record.

    @staticmethod
    def empty(size: int) -> "Decisions":
        vectors = np.empty((size, OBSERVATION_SIZE), np.int16)
        masks, numbers = np.empty((size, ACTIONS), np.int8), np.empty((3, size), np.int64)
        return Decisions(vectors, masks, numbers[0], numbers[1], numbers[2])

    @staticmethod
    def joined(parts: Sequence["Decisions"]) -> "Decisions":
        if len(parts) == 1:
            return parts[0]
        return Decisions(*map(np.concatenate, zip(_NO_ROWS, *parts, strict=True)))

    def only(self, rows: slice | NDArray[np.bool_]) -> "Decisions":
        return Decisions._make(column[rows] for column in self)


_NO_ROWS = Decisions.empty(0)


class CheckedHand:
    """Each move is checked and kept. The stand-in for an unknown card is never told or scored."""

    def __init__(
        self, before: Records, dealer: int, deck: Sequence[str], shown: tuple[CardNames, CardNames]
    ) -> None:
        """Deal at a copy of the game `before`. What is `shown` is learnt as the hand ends."""
        cards, stand_ins, self.deck = with_stand_ins(tuple(deck))
        self.games, self._sights = np.empty(1, GAME), np.zeros(1, SIGHT)
        _deal(before, self.games, dealer, cards)
        self.game: Game = self.games[0]
        self.unseen, self.partial = Unseen(self.game, stand_ins), bool(stand_ins)
        self.dealer, self._shown = dealer, shown
        self.moves: list[Move] = []
        self.melds: Melds = ()
        self.on_sets: CardNames = ()
        self.mover: int | None = 1 - dealer
        self.score: Score | None = None
        self.decisions: list[Decisions] | None = None  # They cost time, so are kept only if wanted.
        self.is_vague = False  # Whether the result leaves the deadwoods open.
        self._counts = (UNCOUNTED, UNCOUNTED)  # By seat, the deadwood that the result implies.

    @property
    def record(self) -> HandRecord:
        moves, shown = tuple(self.moves), self._shown if self.partial else ((), ())
        return HandRecord(
            self.dealer, self.deck, moves, self.score, self.melds, self.on_sets, shown
        )

    def result(self) -> HandResult:
        result = result_of(self.game)
        first, second = (
            self.unseen.face_down(shown, seat, self._counts[seat], has_melds=bool(self.melds))
            for seat, shown in enumerate(result.hands)
        )
        return replace(result, hands=(first, second))

    def knows(self, seat: int) -> bool:
        """Whether the record gives all that a seat has seen of this hand."""
        return not self.partial or self.unseen.knows(seat)

    def observe(self, seat: int) -> dict[str, Any]:
        vector, mask = np.empty(OBSERVATION_SIZE, np.int16), np.empty(ACTIONS, np.int8)
        observe_seat(self.game, seat, self._sights[0], vector, mask)
        return {"observation": vector, "action_mask": mask}

    def view(self, seat: int) -> View:
        look(self.game, seat, self._sights[0])
        return view_of(self._sights[0])

    # Moves.

    def play_many(self, moves: Sequence[Move]) -> int:
        """Make moves in one compiled call, and return how many. `play` must take over from there.

        It stops at the first move that is illegal or does not name its card.
        """
        if self.partial or any(self._shown):
            return 0
        places = [_PLACES.get(move, -1) for move in moves]
        rows = _NO_ROWS if self.decisions is None else Decisions.empty(len(moves))
        made = _play_many(self.games, self._sights, np.array(places, np.int64), *rows)
        self.moves += [_MOVES[place] for place in places[:made]]
        if self.decisions is not None:
            self.decisions.append(rows if made == len(moves) else rows.only(slice(made)))
        self._follow_engine()
        return made

    def play(self, move: Move, melds: Melds = (), onto: str | None = None) -> None:
        """As `RecordedGame.play`."""
        self._check_turn(move)
        if self.decisions is not None and self.knows(move.seat) and not move.lacks_card:
            row = (
                *self.observe(move.seat).values(),
                move.action,
                move.seat,
                self.game.hands_played,
            )
            self.decisions.append(Decisions(*(np.array([each]) for each in row)))
        self.partial |= move.lacks_card
        card = NO_CARD if move.card is None else parse_card(move.card)
        # In a whole hand a refusal must not say where a card is, since a player may be reading it.
        if self.partial and move.kind in THROWS and card != NO_CARD:
            self.unseen.reveal(move.seat, 1 << card, thrown=True)
        match move.kind:
            case "take" | "draw":
                move = self._pick_up(move, card)
            case "discard":
                self._discard(move, card)
            case "knock" | "big_gin":
                self._knock(move, card, melds)
            case "layoff":
                self._lay_off(move, onto)
            case "done" if self.unseen.missing(0) or self.unseen.missing(1):
                self.mover = None  # Only a stated result can score it.
            case _:
                self._play_legal(move, PASS)
        self.moves.append(move)

    def _pick_up(self, move: Move, card: Card) -> Move:
        """Take or draw, and return the move with the card that it got, if that is known."""
        top = self.unseen.pick_up(move.seat, card, from_stock=move.kind == "draw")
        if card not in (top, NO_CARD):
            if move.kind == "draw":
                raise IllegalActionError(f"The top of the stock is not {move.card}.")
            raise IllegalActionError(why_not(self.view(move.seat), move))
        self._play_legal(move, move.action)
        return move._replace(card=NAMES[top]) if self.unseen.is_known(top) else move

    def _discard(self, move: Move, card: Card) -> None:
        if card == NO_CARD:
            card = self.unseen.pick_throw(move.seat, 0)
            self.unseen.blind = [True, True]
        self._play_legal(move._replace(card=NAMES[card]), card)
        if self.score:  # The hand is drawn.
            for seat in range(2):
                self.unseen.reveal(seat, parse_cards(self._shown[seat]))

    def _knock(self, move: Move, card: Card, melds: Melds) -> None:
        seat, big_gin, limit = move.seat, move.kind == "big_gin", self._limit(move)
        card = self._show_all_but(move, card, melds)
        action, thrown = (BIG_GIN, 0) if big_gin else (KNOCK + card, 1 << card)
        kept = self.unseen.known(seat) & ~thrown
        all_known = count(kept) == 10 + big_gin
        if (all_known and not move.lacks_card) or (big_gin and not self.game.rules.big_gin):
            self._check_legal(move, action)
        elif not big_gin:  # Check it as a discard, since it may be the card just taken.
            self._check_legal(move._replace(card=NAMES[card]), card)

        laid = automatic(kept) if all_known else Arrangement(0, 0)
        if melds:
            try:
                chosen = read_melds(kept, melds, limit if all_known else ANY_DEADWOOD)
            except InputError as error:
                raise IllegalActionError(str(error)) from None
            self.melds = chosen.melds if self.partial or chosen != laid else ()
            laid = chosen
        lay_down(self.game, action, *laid)
        self._follow_engine()

        counts = self.unseen.knockers_deadwoods(has_melds=bool(self.melds))
        if (least := min(counts)) > limit:
            amount = least if all_known else f"at least {least}"
            raise IllegalActionError(
                f"{SEATS[seat]}'s cards leave {amount} deadwood, and the limit is {limit}."
            )
        if counts == {0} or limit == 0:  # Gin takes no layoffs.
            self.mover = None
            if not self.unseen.missing(0) and not self.unseen.missing(1):
                self._score(0, *self.unseen.deadwoods(1 - seat))

    def _show_all_but(self, knock: Move, card: Card, melds: Melds) -> Card:
        """Learn the cards that are shown after a knock, and return the one thrown."""
        seat, most = knock.seat, 10 + (knock.kind == "big_gin")
        kept = parse_cards(self._shown[seat])
        if self.partial:
            kept |= parse_cards({name for meld in melds for name in meld})
        if card != NO_CARD and holds(kept, card):
            raise InputError(f"{NAMES[card]} is thrown face down, so it cannot be laid down too.")
        if count(kept) > most:
            raise InputError(f"{SEATS[seat]} lays down {most} cards, not {count(kept)}.")
        self.unseen.reveal(seat, kept)
        self.unseen.reveal(1 - seat, parse_cards(self._shown[1 - seat]))
        return self.unseen.pick_throw(seat, kept) if knock.lacks_card else card

    def _lay_off(self, move: Move, onto: str | None) -> None:
        card, knocker, runs, sets = move.action, 1 - move.seat, self.game.runs, self.game.sets
        if self.unseen.missing(knocker) and not self.melds:
            if not holds(self.unseen.may_be_laid_off(onto), card):
                raise IllegalActionError(
                    f"{move.card} fits no meld that {SEATS[knocker]} can hold."
                )
            lay_off_on_set(self.game, card)  # The engine has no melds, and so any will do.
            if onto == "set":
                self.on_sets += (NAMES[card],)
            return
        self._check_legal(move, card)
        if onto and not holds(fitting(0, sets) if onto == "set" else fitting(runs, 0), card):
            raise IllegalActionError(f"{NAMES[card]} fits none of the knocker's {onto}s.")
        if onto == "set" and holds(fitting_both(runs, sets), card):
            self.on_sets += (NAMES[card],)
            lay_off_on_set(self.game, card)
        else:
            play(self.game, card)

    def _check_turn(self, move: Move) -> None:
        if self.mover is None:
            raise IllegalActionError("The hand is over.")
        if move.seat != self.mover:
            raise IllegalActionError(f"It is {SEATS[self.mover]}'s move.")
        kinds, due = _DUE[PHASES[self.game.phase]]
        if move.kind not in kinds:
            raise IllegalActionError(due)

    def _check_legal(self, move: Move, action: int) -> None:
        if not _allows(self.games, self._sights, action):
            raise IllegalActionError(why_not(self.view(move.seat), move))

    def _play_legal(self, move: Move, action: int) -> None:
        self._check_legal(move, action)
        play(self.game, action)
        self._follow_engine()

    def _limit(self, knock: Move) -> int:
        return 0 if knock.kind == "big_gin" else int(self.game.knock_limit)

    # The result.

    def conclude(self, stated: Score) -> None:
        """Check a stated result. If the cards do not give one, take it, provided it can be true."""
        if self.score is None and self.game.phase == LAYING_OFF:
            if self.mover is not None and "gin" not in stated.outcome:
                self.play(Move(self.mover, "done"))
            if self.score is None:
                self._take_on_trust(stated)
        if self.score is None:
            raise InputError("The hand is not over, so it has no result yet.")
        if self.score != stated:
            raise InputError(f"The moves lead to another result: {score_text(self.score)}.")

    def _take_on_trust(self, stated: Score) -> None:
        knock = next(move for move in self.moves if move.kind in ("knock", "big_gin"))
        least = int(self.moves[-1] != knock)  # Gin is followed by nothing.
        knockers = self.unseen.knockers_deadwoods(has_melds=bool(self.melds))
        pairs = self.unseen.counts_for(stated, knockers & {*range(least, self._limit(knock) + 1)})
        self._score(*pairs[0])
        self.is_vague = len(pairs) > 1
        if not self.is_vague:
            self._counts = pairs[0][knock.seat], pairs[0][1 - knock.seat]

    def _score(self, knockers: int, defenders: int) -> None:
        score_hand(self.game, knockers, defenders)
        self._follow_engine()

    def _follow_engine(self) -> None:
        phase, self.mover, outcome, winner, points = _state(self.games)
        if phase == OVER:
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
def _deal(before: Records, games: Records, dealer: int, deck: Ints) -> None:
    games[0] = before[0]
    games[0].dealer = dealer
    for place in range(52):
        games[0].deck[place] = deck[place]
    deal(games[0])


@kernel
def _allows(games: Records, sights: Records, action: int) -> bool:
    look(games[0], games[0].mover, sights[0])
    return is_legal(sights[0], action)


@kernel
def _state(games: Records) -> tuple[int, int, int, int, int]:
    game: Game = games[0]
    return game.phase, game.mover, game.outcome, game.hand_winner, game.points


@kernel
def _play_many(
    games: Records,
    sights: Records,
    places: Ints,
    vectors: Vector,
    masks: Mask,
    actions: Ints,
    seats: Ints,
    hands: Ints,
) -> int:
    game, sight = games[0], sights[0]
    for row, place in enumerate(places):
        seat, action, card, is_layoff = _MOVE_FIELDS[place]
        if place < 0 or seat != game.mover or is_layoff != (game.phase == LAYING_OFF):
            return row
        if len(vectors):
            observe_seat(game, seat, sight, vectors[row], masks[row])
            actions[row], seats[row], hands[row] = action, seat, game.hands_played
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
