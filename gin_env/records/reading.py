"""From text to records. Reading replays every move, so whatever is read is a legal game."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from gin_env.errors import InputError
from gin_env.records.game import RecordedGame
from gin_env.records.game_reader import GameReader
from gin_env.records.heading import EarlierLineError, Heading
from gin_env.records.lines import padding_of, tidy, words_of
from gin_env.records.model import VERSION, Record
from gin_env.records.phrases import PLAIN_MOVES
from gin_env.text import decode_text, read_number

MAX_BYTES = 64_000_000

_LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")
_FIRST_LINE = f"'gin-record 1' or 'gin-record {VERSION}'"


class NewerFormatError(InputError):
    """A sound file, for all we know, that only a later release can read."""


def read(path: str | os.PathLike[str]) -> Iterator[Record]:
    """The games in a file, each checked move by move. An error names the line."""
    return (game.record for game in read_games(Path(path)))


def parse(text: str) -> Iterator[Record]:
    """The games in a text, as for `read`."""
    _check_size(len(text), "The record")
    return (game.record for game in _games(text, "The record"))


def read_games(
    path: Path, progress: Callable[[float], object] | None = None
) -> Iterator[RecordedGame]:
    """After each game, `progress` is told what share of the file has been read."""
    try:
        _check_size(path.stat().st_size, path)
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)  # A pipe has no size to ask for.
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    _check_size(len(data), path)
    try:
        return _games(decode_text(data), path, progress)
    except InputError as error:
        raise InputError(f"{path}: Not a game record. {error}") from None


def _check_size(size: int, source: object) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{source} is over the limit of {MAX_BYTES // 10**6} MB for a record.")


def _games(
    text: str, source: object, progress: Callable[[float], object] | None = None
) -> Iterator[RecordedGame]:
    reader: GameReader | None = None
    number = games = 0
    for number, raw in enumerate(_LINE.finditer(text), start=1):
        try:
            if reader and (move := PLAIN_MOVES.get(raw[0])):
                reader.play(move)
            elif not (words := words_of(line := tidy(raw[0]))):
                continue
            elif reader is None:
                reader = GameReader(Heading(_version(words), padding_of(line)))
            elif game := reader.read(number, line, words[0], words[1:]):
                reader, games = None, games + 1
                if progress:
                    progress(raw.end() / len(text))
                yield game
        except EarlierLineError as error:
            raise InputError(f"{source}, line {error.number}: {error}") from None
        except InputError as error:
            raise type(error)(f"{source}, line {number}: {error}") from None
    if reader:
        raise InputError(f"{source}, line {number}: The game is cut off: no 'end' line follows.")
    if not games:
        raise InputError(f"{source} is empty. A record starts with {_FIRST_LINE}.")


def _version(words: list[str]) -> int:
    if len(words) != 2 or words[0] != "gin_record":
        raise InputError(f"Not a game record, which starts with {_FIRST_LINE}.")
    version = read_number(words[1])
    if version > VERSION:
        raise NewerFormatError(
            f"This record is of version {version}, and this release reads up to {VERSION}."
        )
    if version < 1:
        raise InputError(f"There is no version {version} of the record format.")
    return version
