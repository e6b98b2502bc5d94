"""A game in the AEC env that keeps its own record."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from gin_env.core.rules import MAX_HANDS
from gin_env.envs.aec import PLAYERS, GinRummyEnv
from gin_env.envs.observation import LAYOUT
from gin_env.errors import IllegalActionError, InputError
from gin_env.records.model import SEATS, HandRecord, Move, Record, Score
from gin_env.records.refusals import why_not
from gin_env.results import FinalCount, HandResult
from gin_env.view import View

_UPCARD_PLACE = 20  # In the deck. The stock follows it.


class RecordedGame:
    """The game of a record, played up to the record's end. Each further move is checked and kept.

    Unlike the env, it waits between hands until it is given a deck.
    """

    def __init__(self, record: Record) -> None:
        self.record = replace(record, hands=())
        self.results: list[HandResult] = []
        self.next_dealer: int | None = None  # Before the first hand, either seat may deal.
        self.over = False
        episode = "hand" if record.single_hand else "game"
        self._env = GinRummyEnv(record.rules, episode, layoffs="manual")
        for hand in record.hands:
            self.deal(hand.deck, hand.dealer)
            for move in hand.moves:
                self.play(move)

    @property
    def in_hand(self) -> bool:
        return len(self.record.hands) > len(self.results)

    @property
    def hand(self) -> HandRecord:
        """The hand in play, or else the one just over."""
        return self.record.hands[-1]

    @property
    def mover(self) -> int | None:
        return PLAYERS.index(self._env.agent_selection) if self.in_hand else None

    @property
    def laying_off(self) -> bool:
        return any(move.kind in ("knock", "layoff") for move in self.hand.moves[-1:])

    @property
    def scores(self) -> list[int]:
        return [sum(r.points for r in self.results if r.winner == seat) for seat in range(2)]

    @property
    def hands_won(self) -> list[int]:
        return [sum(result.winner == seat for result in self.results) for seat in range(2)]

    @property
    def final_count(self) -> FinalCount | None:
        return self._env.final_count

    @property
    def winner(self) -> int | None:
        """Of a finished game or single hand."""
        if self.over and self.record.single_hand:
            return self.results[0].winner
        return self.final_count.winner if self.final_count else None

    def observe(self, seat: int) -> dict[str, Any]:
        assert self.in_hand  # Between hands the env holds a deal that will never be played.
        return self._env.observe(PLAYERS[seat])

    def view(self, seat: int) -> View:
        return View.from_observation(self.observe(seat))

    def deal(self, deck: Sequence[str], dealer: int) -> None:
        self.check_deal(dealer)
        self._lay_table(deck, dealer)
        self._keep(*self.record.hands, HandRecord(dealer, tuple(deck)))

    def check_deal(self, dealer: int | None = None) -> None:
        """Raise an error unless it is time for a new hand, and `dealer` is the one to deal it."""
        if self.over:
            raise InputError("The game is over, so no hand follows.")
        if self.in_hand:
            raise InputError(f"Hand {len(self.record.hands)} is not over yet.")
        if dealer is not None and self.next_dealer == 1 - dealer:
            raise InputError(f"By these rules {SEATS[1 - dealer]} deals this hand.")

    def play(self, move: Move) -> None:
        """Make a move. An illegal one raises an error that says why, and changes nothing."""
        if self.mover is None:
            raise IllegalActionError("The hand is over.")
        if move.seat != self.mover:
            raise IllegalActionError(f"It is {SEATS[self.mover]}'s move.")
        action, drawn = move.action, self._card_drawn(move.kind)
        if Move.of(move.seat, action, laying_off=self.laying_off).kind != move.kind:
            raise IllegalActionError(why_not(self.view(move.seat), move))
        wrong_card = drawn is not None and move.card not in (None, drawn)
        if wrong_card and move.kind == "draw" and action in self.view(move.seat).legal_actions:
            raise IllegalActionError(f"The top of the stock is not {move.card}.")
        if wrong_card or not self.observe(move.seat)["action_mask"][action]:
            raise IllegalActionError(why_not(self.view(move.seat), move))
        self._env.step(action)
        self._revise(moves=(*self.hand.moves, move._replace(card=drawn or move.card)))
        if result := self._env.last_hand:
            self._close_hand(result)

    def take_back(self) -> None:
        """Unmake the latest move of the hand in play."""
        self._revise(moves=self.hand.moves[:-1])
        self._lay_table(self.hand.deck, self.hand.dealer)
        for move in self.hand.moves:
            self._env.step(move.action)

    def _card_drawn(self, kind: str) -> str | None:
        """The card that a take or a draw would get now."""
        if kind not in ("take", "draw"):
            return None
        moves, deck = self.hand.moves, self.hand.deck
        if kind == "draw":
            return deck[_UPCARD_PLACE + 1 + sum(move.kind == "draw" for move in moves)]
        return moves[-1].card if moves and moves[-1].kind == "discard" else deck[_UPCARD_PLACE]

    def _lay_table(self, deck: Sequence[str], dealer: int) -> None:
        standing = {"scores": self.scores, "hands_won": self.hands_won}
        self._env.reset(options={"deck": deck, "dealer": dealer, **standing})

    def _close_hand(self, result: HandResult) -> None:
        self.results.append(result)
        self._revise(score=Score(result.outcome, result.winner, result.points))
        self.over = any(self._env.terminations.values()) or len(self.results) == MAX_HANDS
        # The env has passed the deal by the rules: seat 1 deals next if it sees that it does.
        self.next_dealer = int(self._env.observe(PLAYERS[1])["observation"][LAYOUT["i_dealt"]][0])

    def _revise(self, **changes: Any) -> None:
        self._keep(*self.record.hands[:-1], replace(self.hand, **changes))

    def _keep(self, *hands: HandRecord) -> None:
        self.record = replace(self.record, hands=hands)


def step_through(record: Record, first_hand: int = 0) -> Iterator[tuple[RecordedGame, Move]]:
    """Each move from hand `first_hand` on, with the game as it stands just before that move."""
    game = RecordedGame(replace(record, hands=record.hands[:first_hand]))
    for hand in record.hands[first_hand:]:
        game.deal(hand.deck, hand.dealer)
        for move in hand.moves:
            yield game, move
            game.play(move)
