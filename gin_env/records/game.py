"""A game that keeps its own record."""

import copy
import functools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from gin_env.common.errors import IllegalActionError, InputError
from gin_env.core.earlier import KEPT
from gin_env.core.engine import LAYING_OFF, PLAYING, Game, new_games, next_hand
from gin_env.core.notation import NAMES, names
from gin_env.core.results import FinalCount, HandResult, ShownHand, final_count_of
from gin_env.core.rules import Rules
from gin_env.envs.options import arranged_fields
from gin_env.envs.view import View
from gin_env.jit import Records, kernel
from gin_env.records.hand import CheckedHand, Decisions
from gin_env.records.model import (
    SEATS,
    UNKNOWN,
    UPCARD_PLACE,
    CardNames,
    HandRecord,
    Melds,
    Move,
    Record,
    Score,
)


class RecordedGame:
    """The game of a record, played up to the record's end. Each further move is checked and kept.

    Unlike the env, it waits between hands until it is given a deck. With `observing`, it also keeps
    what the mover saw at each move, for `decisions`.
    """

    def __init__(self, record: Record, *, observing: bool = False) -> None:
        # A caller may give NumPy's integers, here or in a move, and JSON cannot hold those.
        scores, won = _as_ints(record.scores), _as_ints(record.hands_won)
        self.heading = replace(record, hands=(), scores=scores, hands_won=won)
        self._start = _before_first_hand(record.rules, record.single_hand, scores, won)
        self._observing = observing
        self._hands: list[CheckedHand] = []
        self._results: list[HandResult] = []  # Worked out when first asked for.
        self._vague = False  # Whether a hand that the seats remember has unknown deadwoods.
        for hand in record.hands:
            self._play_hand(hand)

    # The game so far.

    @property
    def record(self) -> Record:
        return replace(self.heading, hands=tuple(hand.record for hand in self._hands))

    @property
    def hand(self) -> HandRecord:
        """The hand in play, or else the one just over."""
        return self._hands[-1].record

    @property
    def in_hand(self) -> bool:
        return bool(self._hands) and self._hands[-1].score is None

    @property
    def hands_played(self) -> int:
        return len(self._hands) - self.in_hand

    @property
    def results(self) -> list[HandResult]:
        """Of the finished hands. A card that the record does not give is "?" in them."""
        self._results += (h.result() for h in self._hands[len(self._results) : self.hands_played])
        return self._results

    def decisions(self) -> Iterator[tuple[Score | None, Decisions]]:
        """Each hand's score and moves, less any move for which the record lacks what was seen."""
        assert self._observing
        return ((hand.score, Decisions.joined(hand.decisions or ())) for hand in self._hands)

    def ending(self, hand: int) -> Game:
        """The engine's state as a finished hand left it, with any stand-ins."""
        return self._hands[hand].game

    @property
    def mover(self) -> int | None:
        return self._hands[-1].mover if self._hands else None

    @property
    def laying_off(self) -> bool:
        return self.mover is not None and self._hands[-1].game.phase == LAYING_OFF

    @property
    def scores(self) -> list[int]:
        return list(self._games["scores"][0].tolist())

    @property
    def hands_won(self) -> list[int]:
        return list(self._games["hands_won"][0].tolist())

    @property
    def over(self) -> bool:
        return bool(self._games["status"][0] != PLAYING)

    @property
    def next_dealer(self) -> int | None:
        """Of the hand after the one just over. Either seat may deal the first."""
        return _next_dealer(self._games.take([0])) if self._hands else None

    @property
    def final_count(self) -> FinalCount | None:
        return final_count_of(self._games[0], self.heading.rules)

    @property
    def winner(self) -> int | None:
        """Of a finished game or single hand."""
        if self.over and self.heading.single_hand:
            return score.winner if (score := self._hands[0].score) else None
        return count.winner if (count := self.final_count) else None

    @property
    def is_whole(self) -> bool:
        """Whether the record gives every card."""
        return not any(hand.partial for hand in self._hands)

    @property
    def _games(self) -> Records:
        return self._hands[-1].games if self._hands else self._start

    # What is known of the hand in play.

    def cards(self, seat: int) -> CardNames:
        """A seat's cards, with "?" for each that is not known."""
        unseen = self._hands[-1].unseen
        return names(unseen.known(seat)) + (UNKNOWN,) * unseen.missing(seat).bit_count()

    @property
    def upcard(self) -> str | None:
        hand = self._hands[-1]
        card = int(hand.game.upcard)
        return None if card < 0 else NAMES[card] if hand.unseen.is_known(card) else UNKNOWN

    @property
    def stock(self) -> int:
        return int(self._hands[-1].game.stock)

    @property
    def laid_down(self) -> ShownHand | None:
        """The knocker's cards, once there is a knock."""
        result = self._hands[-1].result()
        return None if result.knocker is None else result.hands[result.knocker]

    def knows(self, seat: int) -> bool:
        """Whether the record gives all that a seat has seen, and so it has a view."""
        return not self._vague and self._hands[-1].knows(seat)

    def observe(self, seat: int) -> dict[str, Any]:
        """The env's observation."""
        return self._seen_by(seat).observe(seat)

    def view(self, seat: int) -> View:
        return self._seen_by(seat).view(seat)

    def _seen_by(self, seat: int) -> CheckedHand:
        if not self.knows(seat):
            raise InputError(f"The record does not give all that {SEATS[seat]} has seen.")
        return self._hands[-1]

    # Going on.

    def deal(
        self, deck: Sequence[str], dealer: int, shown: tuple[CardNames, CardNames] = ((), ())
    ) -> None:
        self.check_deal(dealer)
        hand, rules = CheckedHand(self._games, int(dealer), deck, shown), self.heading.rules
        if hand.deck[UPCARD_PLACE] == UNKNOWN and (rules.oklahoma or rules.spades_double):
            raise InputError("Under these rules the first upcard matters, so give it: 'upcard 7h'.")
        self._vague = any(earlier.is_vague for earlier in self._hands[-KEPT:])
        if self._observing and not self._vague:
            hand.decisions = []
        self._hands.append(hand)

    def check_deal(self, dealer: int | None = None) -> None:
        """Raise an error unless it is time for a new hand, and `dealer` is the one to deal it."""
        if self.over:
            raise InputError("The game is over, so no hand follows.")
        if self.in_hand and self.mover is None:
            raise InputError(
                f"Hand {len(self._hands)} cannot be scored, since not all of its cards are known. "
                "Give them in a 'shows' line, or give its 'result'."
            )
        if self.in_hand:
            raise InputError(f"Hand {len(self._hands)} is not over yet.")
        if dealer is not None and self.next_dealer == 1 - dealer:
            raise InputError(f"By these rules {SEATS[1 - dealer]} deals this hand.")

    def play(self, move: Move, melds: Melds = (), onto: str | None = None) -> None:
        """Make a move, with a knocker's own `melds`, or a layoff `onto` a "set" or a "run".

        An illegal one raises an error that says why and, if the deck is known, changes nothing.
        """
        if not self._hands:
            raise IllegalActionError("No hand has been dealt.")
        self._hands[-1].play(Move(int(move.seat), move.kind, move.card), melds, onto)

    def play_many(self, moves: Sequence[Move]) -> int:
        """Make as many of `moves` as can be checked in one compiled call, and return how many.

        It raises no error, so pass the rest to `play`.
        """
        return self._hands[-1].play_many(moves)

    def follow(self, hand: HandRecord, move: Move) -> None:
        """Make a move of a recorded hand, with the choice of melds that went with it."""
        melds = hand.melds if move.kind in ("knock", "big_gin") else ()
        on_set = move.kind == "layoff" and move.card in hand.on_sets
        self.play(move, melds, "set" if on_set else None)

    def conclude(self, stated: Score) -> None:
        """End a knocked hand, and check its result. Where cards are unknown, it may be trusted."""
        self._hands[-1].conclude(stated)

    def show(self, seat: int, cards: Sequence[str]) -> None:
        """Learn cards that a seat held at the knock or the end, and check the hand again."""
        if self.mover is not None and not self.laying_off:
            raise InputError("Cards are shown after a knock, or once the hand is over.")
        hand = self.hand
        shown = list(hand.shown)
        shown[seat] = tuple(dict.fromkeys((*shown[seat], *cards)))
        self._replay(replace(hand, shown=(shown[0], shown[1])))

    def take_back(self) -> None:
        """Unmake the latest move of the hand in play."""
        self._replay(replace(self.hand, moves=self.hand.moves[:-1], score=None))

    def with_hand(self, hand: HandRecord | None) -> "RecordedGame":
        """A copy with `hand`, or none, in place of the hand in play."""
        game, played = copy.copy(self), self.hands_played
        game._hands, game._results = self._hands[:played], self._results[:played]
        if hand:
            game._play_hand(hand)
        return game

    def _replay(self, hand: HandRecord) -> None:
        self._hands.pop()
        del self._results[len(self._hands) :]
        self._play_hand(hand)

    def _play_hand(self, hand: HandRecord) -> None:
        self.deal(hand.deck, hand.dealer, hand.shown)
        made = self.play_many(hand.moves) if hand.is_automatic else 0
        for move in hand.moves[made:]:
            self.follow(hand, move)
        if hand.score:
            self.conclude(hand.score)


def _as_ints(pair: Sequence[int]) -> tuple[int, int]:
    return int(pair[0]), int(pair[1])


@functools.lru_cache(maxsize=16)  # Every game of a match starts alike, and a hand takes a copy.
def _before_first_hand(
    rules: Rules, single_hand: bool, scores: tuple[int, int], hands_won: tuple[int, int]
) -> Records:
    games = new_games(1, rules, single_hand=single_hand)
    games["manual_layoffs"] = True
    if any(scores) or any(hands_won):
        for name, value in arranged_fields(
            {"scores": scores, "hands_won": hands_won}, rules
        ).items():
            games[name] = value
    return games


@kernel
def _next_dealer(games: Records) -> int:
    next_hand(games[0])
    return int(games[0].dealer)


def step_through(record: Record, first_hand: int = 0) -> Iterator[tuple[RecordedGame, Move]]:
    """Each move from hand `first_hand` on, with the game as it stands just before that move."""
    game = RecordedGame(replace(record, hands=record.hands[:first_hand]))
    for hand in record.hands[first_hand:]:
        game.deal(hand.deck, hand.dealer, hand.shown)
        for move in hand.moves:
            yield game, move
            game.follow(hand, move)
        if hand.score:
            game.conclude(hand.score)


def decisions(record: Record) -> Decisions:
    """The moves of a game, leaving out any for which the record lacks what the mover saw."""
    return Decisions.joined([rows for _, rows in RecordedGame(record, observing=True).decisions()])
