"""From text to records. Reading replays every move, so whatever is read is a legal game."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from gin_env.common.errors import InputError
from gin_env.common.text import decode_text, read_number
from gin_env.core.notation import NAMES
from gin_env.records.game import RecordedGame
from gin_env.records.game_reader import EarlierLineError, GameReader, Heading
from gin_env.records.model import OTHER_MOVES, VERSION, Move, Record
from gin_env.records.phrases import WITH_A_CARD, padding_of, tidy, words_of
from gin_env.records.writing import move_text

MAX_BYTES = 64_000_000

_LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")
_START = re.compile(r"^\W*gin[\W_]+record", re.IGNORECASE)
_FIRST_LINE = f"'gin-record 1' or 'gin-record {VERSION}'"

# Nearly every line of a long file is one of these, so they are looked up and not parsed.
_PLAIN_MOVES = {
    move_text(move) + ending: move
    for seat in range(2)
    for move in (
        *(Move(seat, kind) for kind in OTHER_MOVES),
        *(Move(seat, kind, card) for kind in WITH_A_CARD for card in NAMES),
    )
    for ending in ("\n", "\r\n")
}


class NewerFormatError(InputError):
    """A sound file, for all we know, that only a later release can read."""


def read(path: str | os.PathLike[str]) -> Iterator[Record]:
    """The games in a file, each checked move by move. An error names the line."""
    return (game.record for game in read_games(Path(path)))


def parse(text: str) -> Iterator[Record]:
    """The games in a text, as for `read`."""
    _check_size(len(text), "The record")
    return (game.record for game in _sound(games_in(text, "The record")))


def read_games(
    path: Path, progress: Callable[[float], object] = lambda share: None
) -> Iterator[RecordedGame]:
    return _sound(games_in(read_text(path), path, progress))


def read_text(path: Path) -> str:
    try:
        _check_size(path.stat().st_size, path)
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)  # A pipe has no size to ask for.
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


def _sound(games: Iterator[RecordedGame | InputError]) -> Iterator[RecordedGame]:
    for game in games:
        if isinstance(game, InputError):
            raise game
        yield game


def games_in(
    text: str, source: object, progress: Callable[[float], object] = lambda share: None
) -> Iterator[RecordedGame | InputError]:
    """Each game, or the first fault in it. After a game, `progress` is told the share read."""
    reader: GameReader | None = None
    number, found, lost = 0, False, False  # After a fault it is lost until a game starts.
    for number, raw in enumerate(_LINE.finditer(text), start=1):
        if lost and not _START.search(raw[0]):
            continue
        try:
            if reader and (move := _PLAIN_MOVES.get(raw[0])):
                reader.play(move)
            elif not (words := words_of(line := tidy(raw[0]))):
                continue
            elif reader is None or words[0] == "gin_record":
                if reader:
                    cut = "A new game starts here, but the one before has no 'end' line."
                    yield InputError(f"{source}, line {number}: {cut}")
                reader, lost = GameReader(Heading(_version(words), padding_of(line))), False
            elif game := reader.read(number, line, words[0], words[1:]):
                reader, found = None, True
                progress(raw.end() / len(text))
                yield game
        except EarlierLineError as error:
            reader, found, lost = None, True, True
            yield InputError(f"{source}, line {error.number}: {error}")
        except InputError as error:
            reader, found, lost = None, True, True
            yield type(error)(f"{source}, line {number}: {error}")
    if reader:
        yield InputError(f"{source}, line {number}: The game is cut off: no 'end' line follows.")
    elif not found:
        yield InputError(f"{source} is empty. A record starts with {_FIRST_LINE}.")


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
