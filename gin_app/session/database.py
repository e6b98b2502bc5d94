"""The data folder's one SQLite database: statistics, the coach's prices, and marks on games."""

import contextlib
import secrets
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

FILE = "table.sqlite"
VERSION = 1
LOCK_TIMEOUT = 10  # Seconds to wait for another table that is writing.

# A `game` is the name of a game's file, without its suffix. Python may come with an old SQLite, so
# no query uses anything that is newer than 3.8: no iif(), upsert, RETURNING or row values.
_SCHEMA = f"""
BEGIN IMMEDIATE;

-- The figures of each game that counts. `games` is 1 once a game to a target is over.
CREATE TABLE IF NOT EXISTS results (
    game PRIMARY KEY, opponent,
    games, games_won, hands, hands_won, gins, undercuts, points, points_against);

-- The games in games/ that the table offers to go on with.
CREATE TABLE IF NOT EXISTS unfinished (game PRIMARY KEY);

-- When each game was last resumed. Its file's date is that of its last move.
CREATE TABLE IF NOT EXISTS resumed (game PRIMARY KEY, at);

-- Where the browser table was served, so that an open page finds it again.
CREATE TABLE IF NOT EXISTS addresses (port PRIMARY KEY, secret, used_at);

-- The coach's prices of one seat's moves in a finished hand.
CREATE TABLE IF NOT EXISTS verdicts (game, hand, seat, json, PRIMARY KEY (game, hand, seat));

-- The moves before which the person had help. `number` is a move's place in its hand.
CREATE TABLE IF NOT EXISTS hints (game, hand, number, PRIMARY KEY (game, hand, number));

-- What each of the person's decisions cost, in the games that count.
CREATE TABLE IF NOT EXISTS decisions (
    game, hand, number, played_at, kind, in_points, loss, points_lost,
    PRIMARY KEY (game, hand, number));

-- The positions to practise. `save` is the game as it stood, as a record.
CREATE TABLE IF NOT EXISTS mistakes (
    game, hand, number, chance_lost, action, save, due DEFAULT 0, streak DEFAULT 0,
    UNIQUE (game, hand, number));

PRAGMA user_version = {VERSION};
COMMIT;
"""

Change = tuple[str, Iterable[Sequence[object]]]  # A statement, and the rows to run it with.


class Database:
    """Any thread may use it. Trouble with the file is reported, and never stops a game.

    A damaged file is set aside, and `refill` is then called to restore what it can.
    """

    def __init__(
        self, home: Path, notify: Callable[[str], None], refill: Callable[[], None]
    ) -> None:
        self.path, self.notify, self._refill = home / FILE, notify, refill
        self.trouble: str | None = None  # Why the latest use failed, if it did.

    def read(self, query: str, *values: object) -> list[Any]:
        """The rows of a query, or none if the database cannot be read."""
        if not self.path.exists():
            return []
        return self._use(lambda database: database.execute(query, values).fetchall()) or []

    def write(self, *changes: Change) -> bool:
        """Make all of the changes or none, and say whether they were made."""
        done = self._use(lambda database: [database.executemany(*change) for change in changes])
        return done is not None

    def _use(self, work: Callable[[sqlite3.Connection], list[Any]]) -> list[Any] | None:
        try:
            try:
                rows = self._in_a_transaction(work)
            except sqlite3.DatabaseError as error:
                if not is_damage(error):
                    raise
                self.notify(
                    f"The database was damaged, and was set aside as {set_aside(self.path)}."
                )
                self._refill()
                rows = self._in_a_transaction(work)
        except (sqlite3.Error, OSError, UnicodeError) as error:
            self.trouble = f"Statistics and prices cannot be kept in {self.path}: {error}."
            self.notify(self.trouble)
            return None
        self.trouble = None
        return rows

    def _in_a_transaction(self, work: Callable[[sqlite3.Connection], list[Any]]) -> list[Any]:
        if not self.path.exists():
            make_folder(self.path.parent)
            self.path.touch(mode=0o600)
        with connect(self.path) as database, database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > VERSION:
                raise sqlite3.NotSupportedError(
                    f"it is version {version}, from a newer release, and is left as it is"
                )
            if version == 0:
                database.executescript(_SCHEMA)
            return work(database)


def connect(path: Path) -> contextlib.closing[sqlite3.Connection]:
    database = sqlite3.connect(path, timeout=LOCK_TIMEOUT)
    database.text_factory = lambda data: data.decode(errors="replace")
    return contextlib.closing(database)


def is_damage(error: Exception) -> bool:
    """Whether SQLite found the file corrupt. A busy or full disk raises a subclass."""
    return type(error) is sqlite3.DatabaseError


def make_folder(path: Path) -> None:
    """Make a folder that only its owner can read, if it is not there."""
    path.mkdir(mode=0o700, parents=True, exist_ok=True)


def free_path(folder: Path, name: str) -> Path:
    """Where a file called `name` can go in `folder`, without replacing another."""
    make_folder(folder)
    path = folder / name
    return path.with_stem(f"{path.stem}-{secrets.token_hex(4)}") if path.exists() else path


def set_aside(path: Path, home: Path | None = None) -> Path:
    """Move a file that cannot be read to the data folder's damaged/, and say where it went."""
    return path.rename(free_path((home or path.parent) / "damaged", path.name))
