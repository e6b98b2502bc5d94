"""From text to records. Reading replays every move, so whatever is read is a legal game.

Format 1 is the part of format 2 that came first, and means the same, so one reader reads both.
"""

import functools
import io
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from gin_env.common.errors import IllegalActionError, InputError, one_of, unknown, whole_number
from gin_env.common.files import PathLike, user_path
from gin_env.common.text import decode_text, read_number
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
    VERSION,
    CardNames,
    Melds,
    Move,
    Record,
    dealt_places,
    known_in,
)
from gin_env.records.phrases import (
    Line,
    after_keyword,
    check_once_each,
    label_and_text,
    padding_of,
    read_cards,
    read_line,
    read_move,
    read_pair,
    read_result,
    read_seat,
    read_verb,
)

MAX_BYTES = 64_000_000

Progress = Callable[[float], object]

_GAME_START = re.compile(r"^[^\w#\n]*gin(?:[^\w\n]|_)+record", re.IGNORECASE | re.MULTILINE)
_FIRST_LINE = f"'gin-record {VERSION}'"
_HEADING = ("player", "rules", "rule", "play", "note", "score", "won")
_DEAL = ("dealer", "deck", "cards", "upcard")
_KEYWORDS = (*_HEADING, "hand", *_DEAL, "a", "b", "result", "end")
_MOST_WAITING = 200  # Moves that have been read, and are still to be played.

_parse_rules = functools.lru_cache(maxsize=16)(Rules.parse)  # A match repeats them in every game.
_read_deck = functools.lru_cache(maxsize=16)(read_cards)  # A match deals each deck twice.


class NewerFormatError(InputError):
    """A sound file, for all we know, that only a later release can read."""


class _OtherLineError(InputError):
    """A mistake in another line than the one being read."""

    def __init__(self, message: object, number: int) -> None:
        super().__init__(str(message))
        self.number = number


def read(path: PathLike) -> Iterator[Record]:
    """The games in a file, each checked move by move. An error names the line."""
    return (game.record for game in read_games(user_path(path)))


def parse(text: str) -> Iterator[Record]:
    """The games in a text, as for `read`."""
    _check_size(len(text), "The record")
    return (game.record for game in _raising(games_in(text, "The record")))


def read_games(
    path: Path, progress: Progress = lambda share: None, *, observing: bool = False
) -> Iterator[RecordedGame]:
    """As `read`, but each game is ready to be looked into or played on."""
    return _raising(games_in(read_text(path), path, progress, observing=observing))


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    _check_size(len(data), path)
    try:
        return decode_text(data)
    except InputError as error:
        raise InputError(f"{path}: Not a game record. {error}") from None


def _check_size(size: int, source: object) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{source} is over the limit of {MAX_BYTES // 10**6} MB for a record.")


def _raising(games: Iterator[RecordedGame | InputError]) -> Iterator[RecordedGame]:
    for game in games:
        if isinstance(game, InputError):
            raise game
        yield game


def games_in(
    text: str, source: object, progress: Progress = lambda share: None, *, observing: bool = False
) -> Iterator[RecordedGame | InputError]:
    """Each game, or else the first fault in it. After a game, `progress` is told the share read."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    starts = (found.start() for found in _GAME_START.finditer(text))
    first_number, is_empty = 1, True
    for start, end in itertools.pairwise(itertools.chain([0], starts, [len(text)])):
        part, is_last = text[start:end], end == len(text)
        for game in _read_part(part, first_number, source, is_last=is_last, observing=observing):
            is_empty = False
            progress(end / len(text))
            yield game
        first_number += text.count("\n", start, end)
    if is_empty:
        yield InputError(f"{source} is empty. A record starts with {_FIRST_LINE}.")


def _read_part(
    text: str, first_number: int, source: object, *, is_last: bool, observing: bool
) -> Iterator[RecordedGame | InputError]:
    """The game in the text from one game's first line to the next's, and any fault in that text."""
    reader: _GameReader | None = None
    number = first_number
    try:
        for number, raw in enumerate(io.StringIO(text), first_number):
            line = read_line(raw)
            if reader and line.move and len(reader.waiting) < _MOST_WAITING:
                reader.waiting[number] = line.move
            elif not line.keyword:
                continue
            elif reader is None:
                _check_version(line)
                reader = _GameReader(padding_of(line.text), observing=observing)
            elif game := reader.read(number, line):
                reader = None
                yield game
        if reader:
            reader.play_waiting_moves()
            if is_last:
                raise InputError("The game is cut off: no 'end' line follows.")
            message = "A new game starts here, but the one before has no 'end' line."
            raise _OtherLineError(message, number + 1)
    except _OtherLineError as error:
        yield InputError(f"{source}, line {error.number}: {error}")
    except InputError as error:
        yield type(error)(f"{source}, line {number}: {error}")


def _check_version(line: Line) -> None:
    if line.keyword != "gin_record" or len(line.words) != 1:
        raise InputError(f"Not a game record, which starts with {_FIRST_LINE}.")
    version = read_number(line.words[0])
    if version > VERSION:
        raise NewerFormatError(
            f"This record is of version {version}, and this release reads up to {VERSION}."
        )
    if version < 1:
        raise InputError(f"There is no version {version} of the record format.")


class _Heading:
    """The lines that come before the first hand."""

    def __init__(self, padding: str) -> None:
        self._padding = padding
        self._players = list(SEATS)
        self._notes: dict[str, str] = {}
        self._rules = _parse_rules("birch-cove")
        self._changed_rules: dict[str, Any] = {}
        self._single_hand = False
        self._scores = self._hands_won = (0, 0)
        self._given: dict[str, int] = {}  # What has been said, and on which line.

    def read(self, number: int, line: Line) -> None:
        what = self._read_value(line)
        if self._given.setdefault(what, number) != number:
            raise InputError(f"'{what}' is given twice.")
        if line.keyword in ("rules", "rule") and self._changed_rules:
            self._rules = replace(self._rules, **self._changed_rules)

    def _read_value(self, line: Line) -> str:
        """Take in a line, and return the name of what it gave."""
        keyword, words = line.keyword, line.words
        named = label_and_text(line.text, self._padding) if keyword in ("player", "note") else None
        if keyword == "player" and named:
            self._players[read_seat(named[0])] = named[1]
            return f"player {named[0].lower()}"
        if keyword == "note" and named:
            if len(self._notes) == MAX_NOTES:
                raise InputError(f"A game has at most {MAX_NOTES} notes.")
            self._notes[named[0]] = named[1]
            return f"note {named[0]}"
        if keyword == "rule" and len(words) > 1:
            name, value = read_rule(" ".join(words))
            self._changed_rules[name] = value
            return f"rule {name}"

        if keyword == "rules" and words:
            self._rules = _parse_rules(after_keyword(line.text))
        elif keyword == "play" and len(words) == 1:
            self._single_hand = one_of("thing to play", words[0], ("game", "hand")) == "hand"
        elif keyword == "score":
            self._scores = read_pair(keyword, words)
        elif keyword == "won":
            self._hands_won = read_pair(keyword, words)
            whole_number("The hands won", max(self._hands_won), 0, MAX_HANDS)
        else:
            wanted = "one value" if keyword in ("rules", "play") else "a name and a value"
            raise InputError(f"'{keyword}' takes {wanted}.")
        return keyword

    def finish(self) -> Record:
        """The record so far, if its score is possible under its rules."""
        if (lead := max(self._scores)) >= (target := self._rules.target):
            message = f"With {lead} points, a game to {target} is over already."
            raise _OtherLineError(message, self._given["score"])
        for seat, points, won in zip(SEATS, self._scores, self._hands_won, strict=True):
            if points and not won and "won" in self._given:
                message = f"{seat} has {points} points, and so has won a hand."
                raise _OtherLineError(message, self._given["won"])
        return Record(
            players=(self._players[0], self._players[1]),
            rules=self._rules,
            single_hand=self._single_hand,
            notes=self._notes,
            scores=self._scores,
            hands_won=self._hands_won,
        )


class _GameReader:
    """One game's lines, taken in order: its heading, and then each hand's deal and play."""

    def __init__(self, padding: str, *, observing: bool) -> None:
        self._heading, self._observing = _Heading(padding), observing
        self._game: RecordedGame | None = None
        self._dealt: dict[str, CardNames] | None = None  # By seat and "upcard", during a deal.
        self._dealer: int | None = None
        self.waiting: dict[int, Move] = {}  # By line. Many moves are quicker to play than one.
        self._called_gin = False  # In the latest move.

    def read(self, number: int, line: Line) -> RecordedGame | None:
        """Take in a line that is not `waiting`. The game's last line returns it."""
        self.play_waiting_moves()
        keyword, words = line.keyword, line.words
        if keyword not in _KEYWORDS:
            raise unknown("keyword", keyword, _KEYWORDS)
        if keyword in _HEADING:
            if self._game:
                raise InputError(f"'{keyword}' belongs before the first hand.")
            self._heading.read(number, line)
        elif self._dealt is not None and keyword in _DEAL:
            self._read_deal(keyword, words, self._dealt)
        elif keyword in ("a", "b"):
            self._read_move(read_seat(keyword), words)
        elif keyword == "hand" and self._game is None:
            self._game = RecordedGame(self._heading.finish(), observing=self._observing)
            self._start_hand(words)
        else:
            game = self._under_way()
            self._check_gin(game)
            if keyword == "hand":
                self._start_hand(words)
            elif keyword == "result":
                game.conclude(read_result(words))
            elif keyword == "end" and not words:
                return game
            else:
                raise InputError("Expected a move, or 'hand', 'result' or 'end'.")
        return None

    # A deal.

    def _start_hand(self, words: Sequence[str]) -> None:
        assert self._game
        self._game.check_deal()
        number = self._game.hands_played + 1
        if [read_number(word) for word in words] != [number]:
            raise InputError(f"Expected 'hand {number}'.")
        self._dealt, self._dealer = {}, self._game.next_dealer

    def _read_deal(self, keyword: str, words: Sequence[str], dealt: dict[str, CardNames]) -> None:
        assert self._game
        if keyword == "dealer":
            if len(words) != 1:
                raise InputError("Expected 'dealer A' or 'dealer B'.")
            self._dealer = read_seat(words[0])
            self._game.check_deal(self._dealer)
        elif keyword == "deck":
            if dealt:
                raise InputError("Give the deck, or else the cards and the upcard, but not both.")
            self._game.deal(_read_deck(words), self._known_dealer())
            self._dealt = None
        else:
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
            for seat, name in enumerate(SEATS):
                cards = self._dealt.get(f"cards {name}", ())
                deck[dealt_places(seat, dealer)] = cards + (UNKNOWN,) * (10 - len(cards))
            deck[UPCARD_PLACE] = "".join(self._dealt.get("upcard", ())) or UNKNOWN
            self._game.deal(deck, dealer)
            self._dealt = None
        return self._game

    # The play.

    def play_waiting_moves(self) -> None:
        if not self.waiting:
            return
        numbers, moves = list(self.waiting), list(self.waiting.values())
        self.waiting, self._called_gin = {}, False
        place = 0
        try:
            game = self._under_way()
            for place in range(game.play_many(moves), len(moves)):
                _play(game, moves[place])
        except InputError as error:
            raise _OtherLineError(error, numbers[place]) from None

    def _read_move(self, seat: int, words: Sequence[str]) -> None:
        """A move that cannot wait: it says more than its card, or has a mistake."""
        game = self._under_way()
        verb, words = read_verb(words)
        if verb == "show":
            if len(cards := read_cards(words)) > 11:
                raise InputError(f"No hand has {len(cards)} cards to show.")
            game.show(seat, known_in(cards))
            return
        move, melds, onto = read_move(seat, verb, words)
        if UNKNOWN in (cards := sum(melds, ())):  # Then they tell only what cards were held.
            game.play(move)
            game.show(seat, known_in(cards))
        else:
            _play(game, move, melds, onto)
        self._called_gin = verb == "gin"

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


def _play(game: RecordedGame, move: Move, melds: Melds = (), onto: str | None = None) -> None:
    """Make a move. If a layoff would have fitted other melds, the error says how to give them."""
    try:
        game.play(move, melds, onto)
    except IllegalActionError as error:
        if move.kind == "layoff" and game.laying_off and not game.hand.melds:
            knocker = parse_cards(known_in(game.cards(1 - move.seat)))
            if any(holds(fitting(*m[:2]), move.action) for m in real_choices(knocker, 10)[1:]):
                raise IllegalActionError(
                    f"{error} If others were laid down, give them, as in "
                    "'knock 2c melds 5s 6s 7s / 8c 8d 8h'."
                ) from None
        raise
