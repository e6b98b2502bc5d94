"""What releases 0.1 to 0.3 kept in a data folder, brought to today's form when it is opened.

Their saves need no change. Their other files are copied into the database, and deleted only once
that is committed. To copy a file twice changes nothing, so an interrupted migration runs again.
"""

import contextlib
import json
import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from filelock import FileLock
from pydantic import BaseModel, Field

from gin_app.session.database import LOCK_TIMEOUT, Change, Database, connect, is_damage, set_aside
from gin_env.common.text import decode_text
from gin_env.records import Record

JUDGE_OF_0_2 = "release-0.2"  # Release 0.2 did not store which judge gave a price.
POINTS_A_GAME = 160  # The points that a whole chance of winning stands for, where none were stored.


def migrate(home: Path, database: Database) -> None:
    if not _old_files(home):
        return
    lock = home / "statistics.lock"  # A table of an old release takes the same one.
    try:
        with FileLock(lock, timeout=LOCK_TIMEOUT):
            _move_into(database, home)
        with contextlib.suppress(OSError):
            if not _old_files(home):
                lock.unlink()
                (home / "tallies").rmdir()
    except (OSError, sqlite3.Error) as error:
        database.notify(f"Your earlier statistics and prices cannot be opened now: {error}.")


def made_up_moves_of_old_save(record: Record) -> int:
    """For a game from a chosen position that does not say where the person sat down.

    If its first hand is still in play, the person's own moves are taken to begin now, so that none
    of the made-up ones is blamed on them. A finished hand keeps the review that it had.
    """
    first = record.hands[0]
    return 0 if first.score else len(first.moves)


def _old_files(home: Path) -> dict[Path, Callable[[Path], list[Change]]]:
    """Each old file that is there, with its reader."""
    readers = {
        "statistics.json": _statistics,
        "tallies/*.json": _statistics,
        "games/*.unfinished": _unfinished,
        "saves/*.opened": _resumed,
        "ports.json": _ports,
        "coach.sqlite": _prices,
    }
    return {path: read for pattern, read in readers.items() for path in home.glob(pattern)}


def _move_into(database: Database, home: Path) -> None:
    changes, copied = [], []
    for path, read in _old_files(home).items():
        try:
            changes += read(path)
            copied.append(path)
        except (ValueError, sqlite3.DatabaseError) as error:
            if isinstance(error, sqlite3.Error) and not is_damage(error):
                database.notify(f"{path} cannot be opened now: {error}.")
            else:
                moved = set_aside(path, home)
                database.notify(f"{path.name} was damaged, and was set aside as {moved}.")
    if database.write(*changes):
        for path in copied:
            path.unlink(missing_ok=True)


def _unfinished(marker: Path) -> list[Change]:
    return [("INSERT OR IGNORE INTO unfinished VALUES (?)", [(marker.stem,)])]


def _resumed(marker: Path) -> list[Change]:
    row = marker.stem, marker.stat().st_mtime
    return [("INSERT OR IGNORE INTO resumed VALUES (?, ?)", [row])]


class _Ports(BaseModel):
    version: Literal[1] = 1
    ports: list[Annotated[int, Field(ge=1, le=65535)]] = []  # The latest first.


def _ports(path: Path) -> list[Change]:
    ports = _Ports.model_validate_json(decode_text(path.read_bytes())).ports
    rows = [(port, -place) for place, port in enumerate(ports)]
    return [("INSERT OR IGNORE INTO addresses VALUES (?, NULL, ?)", rows)]


_Count = Annotated[int, Field(ge=0, lt=2**53)]


class _Result(BaseModel):
    opponent: str
    games: _Count
    games_won: _Count
    hands: _Count
    hands_won: _Count
    gins: _Count
    undercuts: _Count
    points: _Count
    points_against: _Count


class _Statistics(BaseModel):
    version: Literal[1]
    games: dict[str, _Result] = {}


def _statistics(path: Path) -> list[Change]:
    """Of two entries for one game, the one with more hands is the later."""
    games = _Statistics.model_validate_json(decode_text(path.read_bytes())).games
    return [
        (
            "DELETE FROM results WHERE game = ? AND hands <= ?",
            [(game, result.hands) for game, result in games.items()],
        ),
        (
            "INSERT OR IGNORE INTO results VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [(game, *result.model_dump().values()) for game, result in games.items()],
        ),
    ]


def _prices(path: Path) -> list[Change]:
    """From coach.sqlite, whose version 2 has the same four tables as today's database."""
    with connect(path) as old:
        (version,) = old.execute("PRAGMA user_version").fetchone()
        if version > 2:
            raise ValueError("No release wrote that version.")
        present = {name for (name,) in old.execute("SELECT name FROM sqlite_master")}
        tables = {
            name: [list(row) for row in old.execute(f"SELECT * FROM {name} ORDER BY rowid")]
            for name in ("verdicts", "hints", "decisions", "mistakes")
            if name in present
        }
    if version == 1:
        _to_version_2(tables.get("verdicts", []), tables.get("decisions", []))
    return [
        (f"INSERT OR IGNORE INTO {name} VALUES ({', '.join('?' for _ in rows[0])})", rows)
        for name, rows in tables.items()
        if rows
    ]


def _to_version_2(verdicts: list[list[Any]], decisions: list[list[Any]]) -> None:
    """Change the rows in place: a price names its judge, and a decision has its points lost."""
    by_hand: dict[tuple[str, int], list[list[Any]]] = {}
    for row in decisions:
        game, hand, _, _, _, in_points, loss = row
        row.append(loss if in_points or not isinstance(loss, float) else loss * POINTS_A_GAME)
        by_hand.setdefault((game, hand), []).append(row)
    for row in verdicts:
        game, hand, seat, text = row
        # A verdict that cannot be read is left, and is worked out again when it is wanted.
        with contextlib.suppress(ValueError, TypeError, LookupError, AttributeError):
            upgraded = {key: _verdict(**old) for key, old in json.loads(text).items()}
            row[-1] = json.dumps(upgraded)
            own = sorted(by_hand.get((game, hand), [])) if seat == 0 else []
            lost = [each["points_lost"] for each in upgraded.values() if "options" in each]
            for decision, points in list(zip(own, lost, strict=True)):
                decision[-1] = points


def _verdict(price: dict[str, Any] | None, luck: float) -> dict[str, Any]:
    """Release 0.2 did not measure points lost, so the search's own points stand in for them."""
    if price is None:
        return {"judge": JUDGE_OF_0_2, "luck": luck}
    played, best = price["played"], price["options"][0]
    options = [
        each | {"loss": _loss(each), "grade": price["grade"] if each == played else None}
        for each in price["options"]
    ]
    lost = max(best["points"] - played["points"], 0) if _loss(played) else 0
    return {
        "judge": JUDGE_OF_0_2,
        "luck": luck,
        "best": best["action"],
        "options": options,
        "points_lost": lost,
    }


def _loss(option: dict[str, Any]) -> float:
    return float(option["price"] if option["price"] > option["error"] else 0)
