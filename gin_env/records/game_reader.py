"""One game's lines, taken in order: its heading, then each hand's deal and play."""

from dataclasses import replace
from typing import Any

from gin_env.common.errors import IllegalActionError, InputError, one_of, whole_number
from gin_env.common.text import read_number
from gin_env.core.arrangements import real_choices
from gin_env.core.cards import holds
from gin_env.core.melds import fitting
from gin_env.core.notation import parse_cards
from gin_env.core.rules import MAX_HANDS, Rules, read_rule
from gin_env.records.game import RecordedGame
from gin_env.records.model import (
    MAX_NOTES,
    SEATS,
    UNKNOWN,
    UPCARD_PLACE,
    CardNames,
    Melds,
    Move,
    Record,
    dealt_places,
)
from gin_env.records.phrases import (
    after_keyword,
    check_once_each,
    known_in,
    label_and_text,
    read_cards,
    read_move,
    read_pair,
    read_result,
    read_seat,
)

_HEADING = ("player", "rules", "rule", "play", "note", "score", "won")
_DEAL = ("dealer", "deck", "cards", "upcard")
_KEYWORDS = (*_HEADING, "hand", *_DEAL, "a", "b", "result", "end")
_GIVE_MELDS = "If others were laid down, give them in format 2: 'knock 2c melds 5s 6s 7s / ...'."


class EarlierLineError(InputError):
    """A mistake that came to light only after its line."""

    def __init__(self, message: str, number: int) -> None:
        super().__init__(message)
        self.number = number


class Heading:
    """The lines that come before the first hand."""

    def __init__(self, version: int, padding: str) -> None:
        self.version, self._padding = version, padding
        self._record = Record()
        self._changed_rules: dict[str, Any] = {}
        self._given: dict[str, int] = {}  # What has been said, and on which line.

    def needs_format_2(self, what: str) -> None:
        if self.version < 2:
            raise InputError(f"{what} needs format 2: start the game with 'gin-record 2'.")

    def read(self, number: int, line: str, keyword: str, words: list[str]) -> None:
        heading = self._record
        named = label_and_text(line, self._padding) if keyword in ("player", "note") else None
        what = keyword
        match keyword, named or words:
            case "player", [seat, name] if named:
                names = list(heading.players)
                names[read_seat(seat)] = name
                heading = replace(heading, players=(names[0], names[1]))
                what = f"player {seat.lower()}"
            case "note", _ if len(heading.notes) == MAX_NOTES:
                raise InputError(f"A game has at most {MAX_NOTES} notes.")
            case "note", [name, text] if named:
                heading, what = (
                    replace(heading, notes={**heading.notes, name: text}),
                    f"note {name}",
                )
            case "rules", [_, *_]:
                heading = replace(heading, rules=Rules.parse(after_keyword(line)))
            case "rule", [_, _, *_]:
                name, value = read_rule(" ".join(words))
                self._changed_rules[name], what = value, f"rule {name}"
            case "play", [unit]:
                single_hand = one_of("thing to play", unit, ("game", "hand")) == "hand"
                heading = replace(heading, single_hand=single_hand)
            case "score", _:
                self.needs_format_2("'score'")
                heading = replace(heading, scores=read_pair(keyword, words))
            case "won", _:
                self.needs_format_2("'won'")
                heading = replace(heading, hands_won=read_pair(keyword, words))
                whole_number("The hands won", max(heading.hands_won), 0, MAX_HANDS)
            case _:
                wanted = "one value" if keyword in ("rules", "play") else "a name and a value"
                raise InputError(f"'{keyword}' takes {wanted}.")
        if self._given.setdefault(what, number) != number:
            raise InputError(f"'{what}' is given twice.")
        if keyword in ("rules", "rule") and self._changed_rules:
            heading = replace(heading, rules=replace(heading.rules, **self._changed_rules))
        self._record = heading

    def finish(self) -> Record:
        """The record so far, if its score is possible under its rules."""
        heading = self._record
        if (lead := max(heading.scores)) >= (target := heading.rules.target):
            message = f"With {lead} points, a game to {target} is over already."
            raise EarlierLineError(message, self._given["score"])
        for seat, points, won in zip(SEATS, heading.scores, heading.hands_won, strict=True):
            if points and not won and "won" in self._given:
                message = f"{seat} has {points} points, and so has won a hand."
                raise EarlierLineError(message, self._given["won"])
        return heading


class GameReader:
    def __init__(self, heading: Heading) -> None:
        self._heading = heading
        self._game: RecordedGame | None = None
        self._dealt: dict[str, CardNames] | None = None  # By seat and "upcard", during a deal.
        self._dealer: int | None = None
        self._called_gin = False  # In the latest move.

    def read(self, number: int, line: str, keyword: str, words: list[str]) -> RecordedGame | None:
        """Take a line. The last one returns the game."""
        if one_of("keyword", keyword, _KEYWORDS) in _HEADING:
            if self._game:
                raise InputError(f"'{keyword}' belongs before the first hand.")
            self._heading.read(number, line, keyword, words)
        elif self._dealt is not None and keyword in _DEAL:
            self._read_deal(keyword, words, self._dealt)
        elif keyword in ("a", "b"):
            self._read_move(read_seat(keyword), words)
        elif keyword == "hand" and self._game is None:
            self._game = RecordedGame(self._heading.finish())
            self._start_hand(words)
        else:
            game = self._under_way()
            self._check_gin(game)
            if keyword == "hand":
                self._start_hand(words)
            elif keyword == "result":
                if game.in_hand and self._heading.version == 1:
                    raise InputError("The hand is not over, so it has no result yet.")
                game.conclude(read_result(words))
            elif keyword == "end" and not words:
                return game
            else:
                raise InputError("Expected a move, or 'hand', 'result' or 'end'.")
        return None

    def play(self, move: Move) -> None:
        """Take a line that is a move and no more."""
        _play(self._under_way(), move, (), None)
        self._called_gin = False

    # A deal.

    def _start_hand(self, words: list[str]) -> None:
        assert self._game
        self._game.check_deal()
        number = self._game.hands_played + 1
        if [read_number(word) for word in words] != [number]:
            raise InputError(f"Expected 'hand {number}'.")
        self._dealt, self._dealer = {}, self._game.next_dealer

    def _read_deal(self, keyword: str, words: list[str], dealt: dict[str, CardNames]) -> None:
        assert self._game
        if keyword == "dealer":
            if len(words) != 1:
                raise InputError("Expected 'dealer A' or 'dealer B'.")
            self._dealer = read_seat(words[0])
            self._game.check_deal(self._dealer)
        elif keyword == "deck":
            if dealt:
                raise InputError("Give the deck, or else the cards and the upcard, but not both.")
            if UNKNOWN in (deck := read_cards(words)):
                self._heading.needs_format_2("An unknown card")
            self._game.deal(deck, self._known_dealer())
            self._dealt = None
        else:
            self._heading.needs_format_2(f"'{keyword}'")
            if keyword == "cards":
                keyword, words = f"cards {SEATS[read_seat(''.join(words[:1]))]}", words[1:]
            if keyword in dealt:
                raise InputError(f"'{keyword}' is given twice.")
            dealt[keyword] = cards = read_cards(words)
            if len(cards) > (most := 1 if keyword == "upcard" else 10):
                raise InputError(f"'{keyword}' takes at most {most}, not {len(cards)} cards.")
            check_once_each(sum(dealt.values(), ()))

    def _known_dealer(self) -> int:
        if self._dealer is None:
            raise InputError("Expected 'dealer A' or 'dealer B'.")
        return self._dealer

    def _under_way(self) -> RecordedGame:
        """The game, with a deal that has no deck completed: what it left out is unknown."""
        if self._game is None:
            raise InputError("Expected 'hand 1' before this line.")
        if self._dealt is not None:
            dealer, deck = self._known_dealer(), [UNKNOWN] * 52
            if self._heading.version == 1:
                raise InputError("Expected 'deck' and its 52 cards.")
            for seat, name in enumerate(SEATS):
                cards = self._dealt.get(f"cards {name}", ())
                deck[dealt_places(seat, dealer)] = cards + (UNKNOWN,) * (10 - len(cards))
            deck[UPCARD_PLACE] = "".join(self._dealt.get("upcard", ())) or UNKNOWN
            self._game.deal(deck, dealer)
            self._dealt = None
        return self._game

    # The play.

    def _read_move(self, seat: int, words: list[str]) -> None:
        game = self._under_way()
        if words[:1] == ["shows"]:
            self._heading.needs_format_2("'shows'")
            if len(cards := read_cards(words[1:])) > 11:
                raise InputError(f"No hand has {len(cards)} cards to show.")
            game.show(seat, known_in(cards))
            return
        move, melds, onto = read_move(seat, words)
        if melds or onto:
            self._heading.needs_format_2("A choice of melds")
        if move.lacks_card:
            self._heading.needs_format_2(f"'{words[0]}' takes one card. An unknown one")
        if UNKNOWN in (cards := sum(melds, ())):  # Then they tell only what cards were held.
            game.play(move)
            game.show(seat, known_in(cards))
        else:
            _play(game, move, melds, onto)
        self._called_gin = words[0] == "gin"

    def _check_gin(self, game: RecordedGame) -> None:
        """A knock that was called gin, and is known not to be, must not end there."""
        if not (self._called_gin and game.laying_off and (laid := game.laid_down)):
            return
        seat, _, card = game.hand.moves[-1]
        if UNKNOWN not in laid.loose:
            raise InputError(
                f"Throwing {card or 'that card'} was a knock, not gin: it leaves "
                f"{' '.join(laid.loose)} out of melds. Expected {SEATS[1 - seat]}'s layoffs, or "
                f"'{SEATS[1 - seat]} done'."
            )


def _play(game: RecordedGame, move: Move, melds: Melds, onto: str | None) -> None:
    try:
        game.play(move, melds, onto)
    except IllegalActionError as error:
        if move.kind == "layoff" and game.laying_off and not game.hand.melds:
            knocker = parse_cards(known_in(game.cards(1 - move.seat)))
            if any(holds(fitting(*m[:2]), move.action) for m in real_choices(knocker, 10)[1:]):
                raise IllegalActionError(f"{error} {_GIVE_MELDS}") from None
        raise
