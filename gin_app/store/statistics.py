"""How the person has fared against each opponent.

A finished hand writes a small tally of its own game, so that its time does not grow with the
history. Tallies are gathered into the book whenever that is read.
"""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel, Field, NonNegativeInt, ValidationError

from gin_app.cli.console import printable
from gin_app.store.folder import move_into
from gin_app.text.names import BOT, PERSON, title_of
from gin_env.common.errors import InputError
from gin_env.common.files import write_atomically
from gin_env.common.text import decode_text
from gin_env.records.game import RecordedGame

VERSION = 1


@dataclass(frozen=True, kw_only=True)
class Standing:
    """Against one opponent. Single hands count as hands, but not as games."""

    opponent: str
    title: str
    games: int
    games_won: int
    hands: int
    hands_won: int
    gins: int
    undercuts: int
    points: int
    points_against: int


class _Figures(BaseModel):
    opponent: str
    games: NonNegativeInt
    games_won: NonNegativeInt
    hands: NonNegativeInt
    hands_won: NonNegativeInt
    gins: NonNegativeInt
    undercuts: NonNegativeInt
    points: NonNegativeInt
    points_against: NonNegativeInt


class _Book(BaseModel):
    version: int = Field(ge=1, le=VERSION)
    games: dict[str, _Figures] = {}  # By the name of the game's file, so that none counts twice.


class Statistics:
    def __init__(self, home: Path, notify: Callable[[str], None]) -> None:
        self._path, self._notify = home / "statistics.json", notify
        self._damaged, self._tallies = home / "damaged", home / "tallies"
        self._lock = FileLock(home / "statistics.lock", timeout=10, thread_local=False)

    def count(self, name: str, opponent: str, game: RecordedGame) -> None:
        """Enter a game's finished hands, in place of whatever was entered for it before."""
        won = [result.outcome for result in game.results if result.winner == PERSON]
        whole_game = game.over and not game.record.single_hand
        mine, theirs = (sum(r.points for r in game.results if r.winner == s) for s in (PERSON, BOT))
        entry = _Figures(
            opponent=printable(opponent),
            games=int(whole_game),
            games_won=int(whole_game and game.winner == PERSON),
            hands=len(game.results),
            hands_won=len(won),
            gins=won.count("gin") + won.count("big_gin"),
            undercuts=won.count("undercut"),
            points=mine,
            points_against=theirs,
        )
        tally = _Book(version=VERSION, games={name: entry})
        with self._lock:
            self._tallies.mkdir(exist_ok=True)
            write_atomically(self._tallies / f"{name}.json", tally.model_dump_json().encode())

    def gather(self) -> None:
        """Bring the book up to date. If the disk refuses, the tallies wait."""
        with contextlib.suppress(OSError), self._lock:
            self._read()

    def standings(self) -> list[Standing]:
        with self._lock:
            entries = list((self._read() or _Book(version=VERSION)).games.values())
        return [
            Standing(
                opponent=opponent,
                title=title_of(opponent),
                **{
                    figure: sum(getattr(e, figure) for e in entries if e.opponent == opponent)
                    for figure in _Figures.model_fields.keys() - {"opponent"}
                },
            )
            for opponent in sorted({entry.opponent for entry in entries})
        ]

    def remark(self) -> str | None:
        """Why the figures are empty, or not whole."""
        with self._lock:
            book = self._read()
        if book is None:
            return "The statistics are from a newer release, and cannot be shown."
        if any(self._damaged.glob("statistics*.json")):
            return f"Earlier statistics were damaged, and are kept in {self._damaged}."
        return None if book.games else "No hand has been counted yet."

    def _read(self) -> _Book | None:
        if (book := self._load(self._path)) is None:
            return None
        tallies = {
            path: tally for path in self._tallies.glob("*.json") if (tally := self._load(path))
        }
        for tally in tallies.values():
            book.games |= tally.games
        with contextlib.suppress(OSError):
            if tallies:
                write_atomically(self._path, book.model_dump_json(indent=1).encode())
            for path in tallies:
                path.unlink(missing_ok=True)
        return book

    def _load(self, path: Path) -> _Book | None:
        """None for a newer release's file, which must be left as it is."""
        if not path.exists():
            return _Book(version=VERSION)
        try:
            return _Book.model_validate_json(decode_text(path.read_bytes()))
        except (ValidationError, InputError) as error:
            version = _newer_version(error)
        if version is None:
            moved = move_into(self._damaged, path)
            lost = (
                "statistics were damaged, and start afresh"
                if path == self._path
                else "figures of one game were damaged"
            )
            self._notify(f"The {lost}. They are now {moved}.")
            return _Book(version=VERSION)
        self._notify(
            f"{path} is of version {version}, and this release reads up to {VERSION}. "
            "It is left as it is, and these games are not counted."
        )
        return None


def _newer_version(error: ValueError) -> int | None:
    for fault in error.errors() if isinstance(error, ValidationError) else ():
        if (fault["loc"], fault["type"]) == (("version",), "less_than_equal"):
            return int(fault["input"])
    return None
