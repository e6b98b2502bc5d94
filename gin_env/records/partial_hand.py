"""A hand of a record that may leave cards out.

A card named for the first time must have been seen nowhere else, and the hand must have had room
for an unknown card. After `discard ?` it may also be that discard. A knock that is never shown must
be able to be within the limit, and each layoff must fit a meld that it can hold. Its `result` must
follow from deadwoods that the two hands can have.
"""

from collections.abc import Sequence
from dataclasses import replace

from gin_env.common.errors import IllegalActionError, InputError
from gin_env.core.actions import BIG_GIN, KNOCK
from gin_env.core.arrangements import Arrangement, automatic, read_melds
from gin_env.core.cards import NO_CARD, Card, Cards, count, holds
from gin_env.core.engine import LAYING_OFF, lay_down, lay_off_on_set, score_hand
from gin_env.core.notation import NAMES, parse_card, parse_cards
from gin_env.core.results import HandResult
from gin_env.core.rules import MAX_DEADWOOD
from gin_env.envs.observation import Mask, Vector
from gin_env.jit import Records
from gin_env.records.hand import CheckedHand
from gin_env.records.model import (
    SEATS,
    THROWS,
    UNCOUNTED,
    UNKNOWN,
    CardNames,
    HandRecord,
    Melds,
    Move,
    Score,
)
from gin_env.records.unseen import Unseen, counts_for, deadwoods, face_down, may_fit, with_stand_ins
from gin_env.records.writing import score_text

_ANY = MAX_DEADWOOD + 11  # More than eleven cards can count.


class PartialHand(CheckedHand):
    """A hand in which stand-ins take the place of unknown cards. None is ever told or scored."""

    def __init__(
        self, before: Records, dealer: int, deck: Sequence[str], shown: tuple[CardNames, CardNames]
    ) -> None:
        """What is `shown` at the end is learnt as the knock is made."""
        cards, stand_ins = with_stand_ins(deck)
        super().__init__(before, dealer, cards)
        self._unseen, self._shown = Unseen(self.game, stand_ins), shown
        self.partial = bool(stand_ins)
        self.counts = (UNCOUNTED, UNCOUNTED)  # By seat, the deadwood that a stated result implies.
        self.is_vague = False  # Whether it implies none, since neither hand is known.
        self._laid: Arrangement | None = None  # If known, after a knock with stand-ins about.
        if stand_ins:
            self.deck = tuple(UNKNOWN if holds(stand_ins, c) else NAMES[c] for c in cards)

    @property
    def record(self) -> HandRecord:
        return replace(super().record, shown=self._shown) if self.partial else super().record

    def cards(self, seat: int) -> Cards:
        """Those that a seat is known to hold."""
        return self._unseen.known(seat)

    def missing(self, seat: int) -> int:
        """How many more it holds."""
        return count(self._unseen.missing(seat))

    def is_known(self, card: Card) -> bool:
        return not holds(self._unseen.stand_ins, card)

    def knows(self, seat: int) -> bool:
        """Whether the record gives all that a seat has seen of this hand."""
        if not self.partial:
            return True
        face_up = (seat, 1 - seat) if self.game.knocker == 1 - seat else (seat,)
        return not self._unseen.blind[seat] and not any(map(self.missing, face_up))

    def result(self) -> HandResult:
        result = super().result()
        hands = list(result.hands)
        for seat in filter(self.missing, range(2)):
            laid = self._laid if self._laid and seat == result.knocker else Arrangement(0, 0)
            known, melded = self.cards(seat), laid.runs | laid.sets
            hands[seat] = face_down(hands[seat], known, melded, self.counts[seat])
        return replace(result, hands=(hands[0], hands[1]))

    def play(self, move: Move, melds: Melds = (), onto: str | None = None) -> None:
        if move.lacks_card:
            self.partial = True
        elif not self.partial and not any(self._shown):
            return super().play(move, melds, onto)
        self._check_turn(move)
        card = NO_CARD if move.card is None else parse_card(move.card)
        if move.kind in THROWS and card != NO_CARD:
            self._unseen.reveal(move.seat, 1 << card, thrown=True)
        match move.kind:
            case "take" | "draw":
                self._pick_up(move, card)
            case "discard":
                self._discard(move, card)
            case "knock" | "big_gin":
                self._knock(move, card, melds)
            case "layoff" if self._laid is None:
                self._lay_off_unchecked(move, onto)
            case "done" if self.missing(0) or self.missing(1):
                self.moves.append(move)
                self.mover = None
            case _:
                super().play(move, melds, onto)
        return None

    def play_many(self, moves: Sequence[Move], seen: tuple[Vector, Mask] | None = None) -> int:
        return 0 if self.partial or any(self._shown) else super().play_many(moves, seen)

    def _pick_up(self, move: Move, card: Card) -> None:
        if move.kind == "take":
            self._unseen.take(move.seat, card)
        else:
            self._unseen.draw(move.seat, card)
        self._follow_engine()
        super().play(move)
        if not self.is_known(self.game.drawn):
            self.moves[-1] = move

    def _discard(self, move: Move, card: Card) -> None:
        if card == NO_CARD:
            card = self._unseen.pick_throw(move.seat, 0)
            self._unseen.blind = [True, True]
        super().play(move._replace(card=NAMES[card]))
        self.moves[-1] = move
        if self.score:  # The hand is drawn.
            for seat in range(2):
                self._unseen.reveal(seat, parse_cards(self._shown[seat]))

    def _knock(self, move: Move, card: Card, melds: Melds) -> None:
        seat, big_gin = move.seat, move.kind == "big_gin"
        melded = parse_cards({name for meld in melds for name in meld})
        card = self._show_all_but(move, card, melded | parse_cards(self._shown[seat]))
        action, thrown = (BIG_GIN, 0) if big_gin else (KNOCK + card, 1 << card)
        kept, named = self.cards(seat) & ~thrown, move._replace(card=move.card or NAMES[card])
        all_known = count(kept) == 10 + big_gin
        if big_gin:
            if all_known or not self.game.rules.big_gin:
                self._check_legal(move, action)
        elif all_known and move.card:
            self._check_legal(move, action)
        else:
            self._check_legal(named, card)  # As a discard: it may be the card just taken.
        if melds:
            self._laid = read_melds(kept, melds, self._limit(move) if all_known else _ANY)
        elif all_known:
            self._laid = automatic(kept)
        if melds and self._laid and (self.partial or self._laid != automatic(kept)):
            self.melds = self._laid.melds
        lay_down(self.game, action, *(self._laid or Arrangement(0, 0)))
        self.moves.append(move)
        self._follow_engine()
        if (least := min(self._knockers_deadwoods())) > (limit := self._limit(move)):
            amount = least if all_known else f"at least {least}"
            raise IllegalActionError(
                f"{SEATS[seat]}'s cards leave {amount} deadwood, and the limit is {limit}."
            )
        if self._knockers_deadwoods() == {0} or limit == 0:  # Gin takes no layoffs.
            self.mover = None
            if not self.missing(0) and not self.missing(1):
                self._score(0, *self._defenders_deadwoods())

    def _show_all_but(self, knock: Move, card: Card, kept: Cards) -> Card:
        """Learn the cards that are shown after a knock, and return the one thrown."""
        seat, most = knock.seat, 10 + (knock.kind == "big_gin")
        if card != NO_CARD and holds(kept, card):
            raise InputError(f"{NAMES[card]} is thrown face down, so it cannot be laid down too.")
        if count(kept) > most:
            raise InputError(f"{SEATS[seat]} lays down {most} cards, not {count(kept)}.")
        self._unseen.reveal(seat, kept)
        self._unseen.reveal(1 - seat, parse_cards(self._shown[1 - seat]))
        return self._unseen.pick_throw(seat, kept) if card == NO_CARD and most == 10 else card

    def _lay_off_unchecked(self, move: Move, onto: str | None) -> None:
        """Lay off on melds that are not known, if the knocker can have had one that fits."""
        knocker, card = 1 - move.seat, move.action
        laid_off = int(self.game.sets)
        possible = self.cards(knocker) | self._unseen.maybe(knocker) | laid_off
        if not holds(may_fit(possible, onto), card):
            raise IllegalActionError(f"{move.card} fits no meld that {SEATS[knocker]} can hold.")
        lay_off_on_set(self.game, card)
        if onto == "set":
            self.on_sets += (NAMES[card],)
        self.moves.append(move)

    def conclude(self, stated: Score) -> None:
        """Check a stated result. If the cards do not give one, take it, provided it can be true."""
        if self.mover is not None and self.phase == LAYING_OFF and "gin" not in stated.outcome:
            self.play(Move(self.mover, "done"))
        if self.score is None and self.phase == LAYING_OFF:
            self._take_on_trust(stated)
        if self.score is None:
            raise InputError("The hand is not over, so it has no result yet.")
        if self.score != stated:
            raise InputError(f"The moves lead to another result: {score_text(self.score)}.")

    def _take_on_trust(self, stated: Score) -> None:
        knocker = int(self.game.knocker)
        knock = next(move for move in self.moves if move.kind in ("knock", "big_gin"))
        least = int(self.moves[-1] != knock)  # Gin is followed by nothing.
        knockers = self._knockers_deadwoods() & set(range(least, self._limit(knock) + 1))
        defenders = self._defenders_deadwoods()
        if not (pairs := counts_for(self.game, stated, knockers, defenders)):
            raise InputError(
                f"The cards cannot lead to this result: {SEATS[knocker]} knocked with "
                f"{_span(knockers)} deadwood, and {SEATS[1 - knocker]} has {_span(defenders)}."
            )
        self._score(*pairs[0])
        self.is_vague = len(pairs) > 1
        if not self.is_vague:
            self.counts = pairs[0][knocker], pairs[0][1 - knocker]

    def _score(self, knockers: int, defenders: int) -> None:
        score_hand(self.game, knockers, defenders)
        self._follow_engine()

    def _knockers_deadwoods(self) -> set[int]:
        """Each count that the knocker's cards may have."""
        seat = int(self.game.knocker)
        known, unknown = self.cards(seat), (self._unseen.maybe(seat), self.missing(seat))
        if self._laid:
            return deadwoods(self._laid.loose(known), *unknown, loose=True)
        return set(range(min(deadwoods(known, *unknown)), _ANY))

    def _defenders_deadwoods(self) -> set[int]:
        seat = 1 - int(self.game.knocker)
        return deadwoods(self.cards(seat), self._unseen.maybe(seat), self.missing(seat))


def _span(numbers: set[int]) -> str:
    if len(numbers) > 4:
        return f"{min(numbers)} to {max(numbers)}"
    return " or ".join(map(str, sorted(numbers)))
