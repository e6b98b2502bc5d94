"""What a record holds."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from gin_env.core.actions import BIG_GIN, DRAW, KNOCK, PASS, TAKE
from gin_env.core.cards import NO_CARD
from gin_env.core.engine import OVER, UPCARD, Game
from gin_env.core.notation import NAMES, parse_card
from gin_env.core.rules import Rules
from gin_env.core.scoring import KNOCKED, NOBODY, OUTCOMES, UNDERCUT

VERSION = 2
MAX_NOTES = 100
UNKNOWN = "?"  # In place of a card that was not seen.
UNCOUNTED = -1  # The deadwood of a hand that neither its cards nor the result settles.
UPCARD_PLACE = 20  # In the deck. The cards dealt come before it, and the stock after.
SEATS = "AB"
IDS = {name: card for card, name in enumerate(NAMES)}
THROWS = {"discard": 0, "layoff": 0, "knock": KNOCK}  # The action, less the card's id.
OTHER_MOVES = {"take": TAKE, "draw": DRAW, "pass": PASS, "done": PASS, "big_gin": BIG_GIN}
WITH_A_CARD = (*THROWS, "take", "draw")

CardNames: TypeAlias = tuple[str, ...]
Melds: TypeAlias = tuple[CardNames, ...]


class Move(NamedTuple):
    """One seat's move, and the card that it moved."""

    seat: int
    kind: str  # "pass", "take", "draw", "discard", "knock", "big_gin", "layoff" or "done".
    card: str | None = None  # None if there is none, or it was not seen.

    @property
    def action(self) -> int:
        """The env's action."""
        if self.kind in THROWS:
            card = IDS.get(str(self.card))
            return THROWS[self.kind] + (parse_card(self.card or UNKNOWN) if card is None else card)
        return OTHER_MOVES[self.kind]

    @property
    def lacks_card(self) -> bool:
        """Whether it throws a card that was not seen, and so has no `action`."""
        return self.card is None and self.kind in THROWS

    @staticmethod
    def of(seat: int, action: int, *, laying_off: bool) -> "Move":
        """The move for an action. The action alone does not say which card is taken or drawn."""
        seat = int(seat)
        if action < KNOCK:
            return Move(seat, "layoff" if laying_off else "discard", NAMES[action])
        if action < TAKE:
            return Move(seat, "knock", NAMES[action - KNOCK])
        kinds = ("take", "draw", "done" if laying_off else "pass", "big_gin")
        return Move(seat, kinds[action - TAKE])


class Score(NamedTuple):
    """How a hand ended, as in `HandResult`."""

    outcome: str
    winner: int | None
    points: int


@dataclass(frozen=True)
class HandRecord:
    """One hand, finished or not."""

    dealer: int
    deck: tuple[str, ...]  # Top first, with "?" for each card that the deal does not give.
    moves: tuple[Move, ...] = ()
    score: Score | None = None  # None while the hand is unfinished.
    melds: Melds = ()  # The knocker's, if they may not be the automatic ones.
    on_sets: CardNames = ()  # Laid off on a set, though they may fit a run.
    shown: tuple[CardNames, CardNames] = ((), ())  # By seat, as the hand ended.

    def dealt(self, seat: int) -> CardNames:
        return self.deck[dealt_places(seat, self.dealer)]

    @property
    def is_automatic(self) -> bool:
        """Whether its melds were laid down, and cards laid off on them, as the env would do it."""
        return not self.melds and not self.on_sets

    @property
    def named_cards(self) -> set[str]:
        """Every card that the record of this hand mentions."""
        moved = (move.card for move in self.moves if move.card)
        return {*self.deck, *self.shown[0], *self.shown[1], *moved} - {UNKNOWN}


def known_in(cards: Iterable[str]) -> CardNames:
    return tuple(card for card in cards if card != UNKNOWN)


def dealt_places(seat: int, dealer: int) -> slice:
    return slice(int(seat == dealer), UPCARD_PLACE, 2)


@dataclass(frozen=True, kw_only=True)
class Record:
    """One game, finished or not."""

    players: tuple[str, str] = ("A", "B")
    rules: Rules = field(default_factory=Rules)
    single_hand: bool = False
    notes: Mapping[str, str] = field(default_factory=dict)  # They have no effect on the play.
    hands: tuple[HandRecord, ...] = ()
    scores: tuple[int, int] = (0, 0)  # Before the first of `hands`.
    hands_won: tuple[int, int] = (0, 0)


def hand_record(game: Game) -> HandRecord:
    """The hand that a compiled game is playing or has just ended, with automatic melds."""
    dealer, passes, turns = int(game.dealer), int(game.passes), int(game.turns)
    deck = tuple(NAMES[card] for card in game.deck.tolist())
    draws, throws = game.draws.tolist(), game.throws.tolist()

    moves = [Move(seat, "pass") for seat in (1 - dealer, dealer)[:passes]]
    seat, upcard = dealer if passes == 1 else 1 - dealer, deck[UPCARD_PLACE]
    for turn in range(turns + (int(game.drawn) != NO_CARD)):
        took = draws[turn] == UPCARD
        moves.append(Move(seat, "take", upcard) if took else Move(seat, "draw", NAMES[draws[turn]]))
        if turn < turns:
            upcard = NAMES[throws[turn]]
            moves.append(Move(seat, "discard", upcard))
        seat = 1 - seat
    if (knocker := int(game.knocker)) != NOBODY:
        if moves[-1].kind == "discard":
            moves[-1] = Move(knocker, "knock", upcard)
        else:
            moves.append(Move(knocker, "big_gin"))
        moves += [Move(seat, "layoff", NAMES[card]) for card in game.layoffs[: game.layoff_count]]
    if game.phase != OVER:
        return HandRecord(dealer, deck, tuple(moves))

    outcome, winner = int(game.outcome), int(game.hand_winner)
    if outcome in (KNOCKED, UNDERCUT):
        moves.append(Move(seat, "done"))
    score = Score(OUTCOMES[outcome], None if winner == NOBODY else winner, int(game.points))
    return HandRecord(dealer, deck, tuple(moves), score)
