"""What the coach has found in a person's games, in SQLite, so that no use of it reads it all."""

import contextlib
import math
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gin_app.store.folder import move_into
from gin_app.store.history_1 import upgrade

VERSION = 2
DAY = 24 * 60 * 60
AFTER_A_MISS, AFTER_A_SUCCESS = 120, 7 * DAY  # Seconds before a mistake is dealt again.

_TABLES = f"""
CREATE TABLE IF NOT EXISTS verdicts (game, hand, seat, json, PRIMARY KEY (game, hand, seat));
CREATE TABLE IF NOT EXISTS hints (game, hand, number, PRIMARY KEY (game, hand, number));
CREATE TABLE IF NOT EXISTS decisions (
    game, hand, number, played_at, kind, in_points, loss, points_lost,
    PRIMARY KEY (game, hand, number));
CREATE TABLE IF NOT EXISTS mistakes (
    game, hand, number, chance_lost, action, save, due DEFAULT 0, streak DEFAULT 0,
    UNIQUE (game, hand, number));
PRAGMA user_version = {VERSION};
"""


class Decision(NamedTuple):
    game: str
    hand: int
    number: int
    played_at: float
    kind: str
    in_points: bool
    loss: float
    points_lost: float


class Sums(NamedTuple):
    """Of one kind of decision in one week."""

    monday: str
    in_points: int
    kind: str
    decisions: int
    loss: float
    points_lost: float


class Mistake(NamedTuple):
    game: str
    hand: int
    number: int
    chance_lost: float
    action: int
    save: str  # The game as it stood.


class History:
    """Trouble with the file is told, and never stops a game: a read then finds nothing."""

    def __init__(self, home: Path, notify: Callable[[str], None]) -> None:
        self._path, self._notify = home / "coach.sqlite", notify

    def note_hint(self, game: str, hand: int, number: int) -> None:
        self._write(("INSERT OR IGNORE INTO hints VALUES (?, ?, ?)", [(game, hand, number)]))

    def keep(
        self,
        verdicts: tuple[str, int, int, str],
        decisions: Iterable[Decision],
        mistakes: Iterable[Mistake],
    ) -> None:
        """One seat's finished hand: its game, hand, seat and JSON, and what counts of it."""
        self._write(
            ("INSERT OR REPLACE INTO verdicts VALUES (?, ?, ?, ?)", [verdicts]),
            ("INSERT OR REPLACE INTO decisions VALUES (?, ?, ?, ?, ?, ?, ?, ?)", decisions),
            ("INSERT OR IGNORE INTO mistakes VALUES (?, ?, ?, ?, ?, ?, 0, 0)", mistakes),
        )

    def verdicts(self, game: str) -> list[tuple[int, int, str]]:
        return self._read("SELECT hand, seat, json FROM verdicts WHERE game = ?", game)

    def hands_priced(self) -> dict[str, int]:
        """By game, how many hands have the prices of the person's moves."""
        return dict(self._read("SELECT game, count(*) FROM verdicts WHERE seat = 0 GROUP BY game"))

    def weeks(self) -> list[Sums]:
        """Oldest first, less the moves made after a hint and any row that is damaged."""
        rows = self._read(
            "SELECT date(played_at, 'unixepoch', 'localtime', '-6 days', 'weekday 1') AS monday,"
            " in_points, kind, count(*), total(loss), total(points_lost)"
            " FROM decisions LEFT JOIN hints USING (game, hand, number)"
            " WHERE hints.game IS NULL AND monday >= '1970' AND kind IN ('draw', 'throw', 'knock')"
            " GROUP BY 1, 2, 3 ORDER BY 1, 2"
        )
        return [Sums(*row) for row in rows]

    def mistakes_due(self, now: float) -> list[int]:
        """Those that have come round again, then new ones, worst first, then those just missed."""
        rows = self._read(
            "SELECT rowid FROM mistakes WHERE due <= ? OR streak = 0"
            " ORDER BY due > ?, due = 0, due, chance_lost DESC",
            now,
            now,
        )
        return [number for (number,) in rows]

    def mistake(self, number: int) -> Mistake | None:
        columns = ", ".join(Mistake._fields)
        rows = self._read(f"SELECT {columns} FROM mistakes WHERE rowid = ?", number)
        return Mistake(*rows[0]) if rows else None

    def note_try(self, number: int, now: float, *, right: bool) -> None:
        """Each success in a row puts a mistake away for longer."""
        change = (
            f"due = ? + {AFTER_A_SUCCESS} * (streak + 1) * (streak + 1), streak = streak + 1"
            if right
            else f"due = ? + {AFTER_A_MISS}, streak = 0"
        )
        self._write((f"UPDATE mistakes SET {change} WHERE rowid = ?", [(now, number)]))

    def set_aside(self, number: int, why: str) -> None:
        """A mistake that cannot be dealt stays in the file, and never comes round."""
        self._write(
            ("UPDATE mistakes SET due = ?, streak = 1 WHERE rowid = ?", [(math.inf, number)])
        )
        self._notify(f"A stored mistake was damaged, and is left out of practice. {why}")

    def _read(self, query: str, *values: object) -> list[Any]:
        if not self._path.exists():
            return []
        return self._use(lambda database: database.execute(query, values).fetchall())

    def _write(self, *changes: tuple[str, Iterable[Sequence[object]]]) -> None:
        self._use(lambda database: [database.executemany(*change) for change in changes])

    def _use(self, work: Callable[[sqlite3.Connection], list[Any]]) -> list[Any]:
        try:
            with contextlib.closing(sqlite3.connect(self._path)) as database, database:
                database.text_factory = lambda data: data.decode(errors="replace")
                (version,) = database.execute("PRAGMA user_version").fetchone()
                if version == 0:
                    database.executescript(_TABLES)
                elif version == 1:
                    upgrade(database)
                if version <= VERSION:
                    return work(database)
            self._notify(f"{self._path} is from a newer release, and is left as it is.")
        except sqlite3.OperationalError as error:
            self._notify(f"Prices cannot be kept in {self._path}: {error}.")
        except sqlite3.DatabaseError:
            with contextlib.suppress(OSError):
                moved = move_into(self._path.with_name("damaged"), self._path)
                self._notify(f"The stored prices were damaged, and were set aside as {moved}.")
        return []
