"""From text to records. Reading replays every move, so whatever is read is a legal game."""

import dataclasses
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from gin_env.core.notation import NAMES, parse_sequence
from gin_env.core.rules import Rules
from gin_env.errors import InputError, brief, one_of, unknown
from gin_env.records.game import RecordedGame
from gin_env.records.lines import label_and_text, padding_of, tidy, words_of
from gin_env.records.model import MAX_NOTES, OTHER_MOVES, SEATS, THROWS, VERSION, Move, Record
from gin_env.records.writing import score_text
from gin_env.text import decode_text

MAX_BYTES = 64_000_000

_HEADING = ("player", "rules", "rule", "play", "note")
_KEYWORDS = (*_HEADING, "hand", "dealer", "deck", "a", "b", "result", "end")
_RULE_TYPES = {field.name: field.type for field in dataclasses.fields(Rules)}
_SWITCH = {"yes": True, "no": False, "true": True, "false": False, "on": True, "off": False}
_LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")


class NewerFormatError(InputError):
    """A sound file, for all we know, that only a later release can read."""


def read(path: str | os.PathLike[str]) -> Iterator[Record]:
    """The games in a file, each checked move by move. An error names the line."""
    return (game.record for game in read_games(Path(path)))


def parse(text: str) -> Iterator[Record]:
    """The games in a text, as for `read`."""
    _check_size(len(text), "The record")
    return (game.record for game in _games(text, "The record"))


def read_games(path: Path) -> Iterator[RecordedGame]:
    try:
        _check_size(path.stat().st_size, path)
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)  # A pipe has no size to ask for.
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    _check_size(len(data), path)
    try:
        return _games(decode_text(data), path)
    except InputError as error:
        raise InputError(f"{path}: Not a game record. {error}") from None


def _check_size(size: int, source: object) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{source} is over the limit of {MAX_BYTES // 10**6} MB for a record.")


def _games(text: str, source: object) -> Iterator[RecordedGame]:
    reader: _GameReader | None = None
    number = games = 0
    for number, raw in enumerate((line[0] for line in _LINE.finditer(text)), start=1):
        try:
            line = tidy(raw)
            if not (words := words_of(line)):
                continue
            if reader is None:
                _check_version(words)
                reader = _GameReader(padding_of(line))
            elif game := reader.read(line, words[0], words[1:]):
                reader, games = None, games + 1
                yield game
        except InputError as error:
            raise type(error)(f"{source}, line {number}: {error}") from None
    if reader:
        raise InputError(f"{source}, line {number}: The game is cut off: no 'end' line follows.")
    if not games:
        raise InputError(f"{source} is empty. A record starts with 'gin-record {VERSION}'.")


def _check_version(words: list[str]) -> None:
    if len(words) != 2 or words[0] != "gin_record":
        raise InputError(f"Not a game record, which starts with 'gin-record {VERSION}'.")
    version = _number(words[1])
    if version > VERSION:
        raise NewerFormatError(
            f"This record is of version {version}, and this release reads up to {VERSION}."
        )
    if version < 1:
        raise InputError(f"There is no version {version} of the record format.")


def _number(word: str) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", word):
        size = " of at most 18 digits" if word.isdigit() else ""
        raise InputError(f"Expected a whole number{size}, not {brief(word)}.")
    return int(word)


def _seat(word: str) -> int:
    return SEATS.index(one_of("player", word.upper(), SEATS))


def _rule(words: list[str]) -> tuple[str, Any]:
    """A rule's name, which may be written as several words, and its value."""
    names = ["_".join(words[:size]).replace("-", "_") for size in range(1, min(len(words), 5))]
    for size, name in reversed(list(enumerate(names, start=1))):
        if name in _RULE_TYPES:
            return name, _rule_value(name, " ".join(words[size:]))
    raise unknown("rule", names[-1], _RULE_TYPES)


def _rule_value(name: str, word: str) -> Any:
    if _RULE_TYPES[name] is bool:
        return _SWITCH[one_of(f"value of {name}", word, _SWITCH)]
    return _number(word) if _RULE_TYPES[name] is int else word


class _GameReader:
    """Takes one game's lines in order."""

    def __init__(self, padding: str) -> None:
        self._padding = padding
        self._heading = Record()
        self._changed_rules: dict[str, Any] = {}
        self._given: set[str] = set()
        self._game: RecordedGame | None = None
        self._dealing = False  # Between a hand's first line and its deck.
        self._dealer: int | None = None
        self._called_gin = False  # In the line before.

    def read(self, line: str, keyword: str, words: list[str]) -> RecordedGame | None:
        """Take a line. The last one returns the game."""
        if keyword == "gin_record":
            raise InputError("A new game starts here, but the one before has no 'end' line.")
        if one_of("keyword", keyword, _KEYWORDS) in _HEADING:
            self._read_heading(keyword, words, line)
        elif self._called_gin and self._game and self._game.in_hand and keyword not in ("a", "b"):
            raise _not_gin(self._game)
        elif self._dealing:
            self._read_deal(keyword, words)
        elif keyword == "hand":
            self._start_hand(words)
        elif self._game is None:
            raise InputError("Expected 'hand 1' before this line.")
        elif keyword in ("a", "b"):
            self._game.play(_move(_seat(keyword), words))
        elif keyword == "result":
            _check_result(self._game, words)
        elif keyword == "end" and not words:
            return self._game
        else:
            raise InputError("Expected a move, or 'hand', 'result' or 'end'.")
        self._called_gin = keyword in ("a", "b") and words[0] == "gin"
        return None

    def _read_heading(self, keyword: str, words: list[str], line: str) -> None:
        if self._game:
            raise InputError(f"'{keyword}' belongs before the first hand.")
        heading = self._heading
        named = label_and_text(line, self._padding) if keyword in ("player", "note") else None
        match keyword, named or words:
            case "player", [seat, name] if named:
                names = list(heading.players)
                names[_seat(seat)] = name
                heading, words = replace(heading, players=(names[0], names[1])), [seat.lower()]
            case "note", _ if len(heading.notes) == MAX_NOTES:
                raise InputError(f"A game has at most {MAX_NOTES} notes.")
            case "note", [name, text] if named:
                heading, words = replace(heading, notes={**heading.notes, name: text}), [name]
            case "rules", [_, *_]:
                heading = replace(heading, rules=Rules.preset("-".join(words)))
            case "rule", [_, _, *_]:
                name, value = _rule(words)
                self._changed_rules[name] = value
                words = [name]
            case "play", [unit]:
                single_hand = one_of("thing to play", unit, ("game", "hand")) == "hand"
                heading = replace(heading, single_hand=single_hand)
            case _:
                wanted = "one value" if keyword in ("rules", "play") else "a name and a value"
                raise InputError(f"'{keyword}' takes {wanted}.")
        what = keyword if keyword in ("rules", "play") else f"{keyword} {words[0]}"
        if what in self._given:
            raise InputError(f"'{what}' is given twice.")
        self._given.add(what)
        self._heading = replace(heading, rules=replace(heading.rules, **self._changed_rules))

    def _start_hand(self, words: list[str]) -> None:
        self._game = self._game or RecordedGame(self._heading)
        self._game.check_deal()
        number = len(self._game.results) + 1
        if [_number(word) for word in words] != [number]:
            raise InputError(f"Expected 'hand {number}'.")
        self._dealing, self._dealer = True, self._game.next_dealer

    def _read_deal(self, keyword: str, words: list[str]) -> None:
        assert self._game
        if keyword == "dealer" and len(words) == 1:
            self._dealer = _seat(words[0])
            self._game.check_deal(self._dealer)
        elif self._dealer is None:
            raise InputError("Expected 'dealer A' or 'dealer B'.")
        elif keyword == "deck":
            deck = parse_sequence(" ".join(words))
            self._game.deal([NAMES[card] for card in deck], self._dealer)
            self._dealing = False
        else:
            raise InputError("Expected 'deck' and its 52 cards.")


def _move(seat: int, words: list[str]) -> Move:
    verb = one_of("move", words[0] if words else "", (*THROWS, "gin", *OTHER_MOVES))
    kind = "knock" if verb == "gin" else verb
    cards = [NAMES[card] for card in parse_sequence(" ".join(words[1:]))]
    if kind in THROWS and len(cards) != 1:
        raise InputError(f"'{verb}' takes one card.")
    if len(cards) > (kind in (*THROWS, "take", "draw")):
        raise InputError(f"Too many cards for '{verb}'.")
    return Move(seat, kind, *cards)


def _not_gin(game: RecordedGame) -> InputError:
    seat, _, card = game.hand.moves[-1]
    loose = " ".join(game.view(1 - seat).knock_loose)
    return InputError(
        f"Throwing {card} was a knock, not gin: it leaves {loose} out of melds. "
        f"Expected {SEATS[1 - seat]}'s layoffs, or '{SEATS[1 - seat]} done'."
    )


def _check_result(game: RecordedGame, words: list[str]) -> None:
    if game.hand.score is None:
        raise InputError("The hand is not over, so it has no result yet.")
    actual = score_text(game.hand.score)
    if " ".join(words).replace("_", " ") != actual.lower():
        raise InputError(f"The moves lead to another result: {actual}.")
