"""From text to records. Reading replays every move, so whatever is read is a legal game."""

import codecs
import dataclasses
import json
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from gin_env.errors import InputError, one_of
from gin_env.notation import NAMES, parse_card, parse_sequence
from gin_env.records.game import RecordedGame
from gin_env.records.model import OTHER_MOVES, SEATS, THROWS, VERSION, Move, Record
from gin_env.records.writing import score_text
from gin_env.rules import Rules

MAX_BYTES = 64_000_000
MAX_LINE = 10_000
MAX_NOTES = 100

_HEADING = ("player", "rules", "rule", "play", "note")
_KEYWORDS = (*_HEADING, "hand", "dealer", "deck", "a", "b", "result", "end")
_RULE_TYPES = {field.name: field.type for field in dataclasses.fields(Rules)}
_SWITCH = {"yes": True, "no": False, "true": True, "false": False, "on": True, "off": False}
_LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")
_TWO_WORDS = re.compile(r"\b(gin(?=[ _-]record)|big(?=[ _-]gin)|lay(?=[ _-]off))[ _-]")
_UNSEEN = str.maketrans("", "", "\ufeff\u200b\x1a")  # Byte order marks, and DOS's end of file.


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
    return _games(_decode(data), path)


def _check_size(size: int, source: object) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{source} is over the limit of {MAX_BYTES // 10**6} MB for a record.")


def _decode(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace")
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.removeprefix(codecs.BOM_UTF8).decode("cp1252", errors="replace")


def _games(text: str, source: object) -> Iterator[RecordedGame]:
    reader: _GameReader | None = None
    number = games = 0
    for number, raw in enumerate((line[0] for line in _LINE.finditer(text)), start=1):
        try:
            if len(raw) > MAX_LINE:
                raise InputError(f"A line has at most {MAX_LINE:,} characters.")
            line = raw.translate(_UNSEEN).strip()
            if not line or line.startswith("#"):
                continue
            if reader is None:
                _check_version(_words(line))
                reader = _GameReader()
            elif game := reader.read(line):
                reader, games = None, games + 1
                yield game
        except InputError as error:
            raise type(error)(f"{source}, line {number}: {error}") from None
    if reader:
        raise InputError(f"{source}, line {number}: The game is cut off: no 'end' line follows.")
    if not games:
        raise InputError(f"{source} is empty. A record starts with 'gin-record {VERSION}'.")


def _words(line: str) -> list[str]:
    """A line's words in lower case, without its comment or any punctuation between them."""
    spaced = " ".join(re.findall(r"[^\s:=,]+", line.partition("#")[0].lower()))
    return _TWO_WORDS.sub(r"\1_", spaced).replace("lay_off", "layoff").split()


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
        raise InputError(f"Expected a whole number, not {word!r}.")
    return int(word)


def _seat(word: str) -> int:
    return SEATS.index(one_of("player", word.upper(), SEATS))


def _free_text(line: str) -> str:
    """What follows a line's first two words, with its letter case kept."""
    text = re.split(r"[\s:=,]+", line, maxsplit=2)[2]
    if not text.startswith('"'):
        return " ".join(re.split(r"\s#", text)[0].split())
    try:
        return str(json.JSONDecoder().raw_decode(text)[0])
    except ValueError:
        raise InputError("Text in quotes must be a JSON string.") from None


def _rule_value(name: str, word: str) -> Any:
    if _RULE_TYPES[name] is bool:
        return _SWITCH[one_of(f"value of {name}", word, _SWITCH)]
    return _number(word) if _RULE_TYPES[name] is int else word


class _GameReader:
    """Takes one game's lines in order."""

    def __init__(self) -> None:
        self._heading = Record()
        self._changed_rules: dict[str, Any] = {}
        self._given: set[str] = set()
        self._game: RecordedGame | None = None
        self._dealing = False  # Between a hand's first line and its deck.
        self._dealer: int | None = None

    def read(self, line: str) -> RecordedGame | None:
        """Take a line. The last one returns the game."""
        keyword, *words = _words(line) or [line]
        if keyword == "gin_record":
            raise InputError("A new game starts here, but the one before has no 'end' line.")
        if one_of("keyword", keyword, _KEYWORDS) in _HEADING:
            self._read_heading(keyword, words, line)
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
        return None

    def _read_heading(self, keyword: str, words: list[str], line: str) -> None:
        if self._game:
            raise InputError(f"'{keyword}' belongs before the first hand.")
        heading = self._heading
        match keyword, words:
            case "player", [seat, _, *_]:
                names = list(heading.players)
                names[_seat(seat)] = _free_text(line)
                heading = replace(heading, players=(names[0], names[1]))
            case "note", _ if len(heading.notes) == MAX_NOTES:
                raise InputError(f"A game has at most {MAX_NOTES} notes.")
            case "note", [name, _, *_]:
                heading = replace(heading, notes={**heading.notes, name: _free_text(line)})
            case "rules", [_, *_]:
                heading = replace(heading, rules=Rules.preset("-".join(words)))
            case "rule", [_, *_, value]:
                name = one_of("rule", "_".join(words[:-1]).replace("-", "_"), _RULE_TYPES)
                self._changed_rules[name] = _rule_value(name, value)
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
            self._game.deal([NAMES[card] for card in parse_sequence(words)], self._dealer)
            self._dealing = False
        else:
            raise InputError("Expected 'deck' and its 52 cards.")


def _move(seat: int, words: list[str]) -> Move:
    kind = one_of("move", words[0] if words else "", (*THROWS, *OTHER_MOVES))
    cards = [NAMES[parse_card(word)] for word in words[1:]]
    if kind in THROWS and len(cards) != 1:
        raise InputError(f"'{kind}' takes one card.")
    if len(cards) > (kind in (*THROWS, "take", "draw")):
        raise InputError(f"Too many cards for '{kind}'.")
    return Move(seat, kind, *cards)


def _check_result(game: RecordedGame, words: list[str]) -> None:
    if game.hand.score is None:
        raise InputError("The hand is not over, so it has no result yet.")
    actual = score_text(game.hand.score)
    if " ".join(words).replace("_", " ") != actual.lower():
        raise InputError(f"The moves lead to another result: {actual}.")
