"""From version 1 of `coach.sqlite` to version 2, in which a price names its judge."""

import contextlib
import json
import sqlite3
from typing import Any

JUDGE = "release-0.2"


def upgrade(database: sqlite3.Connection) -> None:
    """All or nothing. A verdict that cannot be read is left, and worked out again when wanted."""
    database.execute("BEGIN IMMEDIATE")
    if database.execute("PRAGMA user_version").fetchone() != (1,):  # Another table was first.
        return
    database.execute("ALTER TABLE decisions ADD COLUMN points_lost")
    database.execute("UPDATE decisions SET points_lost = loss * iif(in_points, 1, 160)")
    for game, hand, seat, text in database.execute("SELECT * FROM verdicts").fetchall():
        with contextlib.suppress(ValueError, TypeError, LookupError, AttributeError):
            verdicts = {key: _verdict(**old) for key, old in json.loads(text).items()}
            here = "game = ? AND hand = ?"
            change = json.dumps(verdicts), game, hand, seat
            database.execute(f"UPDATE verdicts SET json = ? WHERE {here} AND seat = ?", change)
            query = f"SELECT rowid FROM decisions WHERE {here} ORDER BY number"
            rows = [row for (row,) in database.execute(query, (game, hand))] if seat == 0 else []
            lost = [each["points_lost"] for each in verdicts.values() if "options" in each]
            update = "UPDATE decisions SET points_lost = ? WHERE rowid = ?"
            database.executemany(update, list(zip(lost, rows, strict=True)))
    database.execute("PRAGMA user_version = 2")
    database.commit()


def _verdict(price: dict[str, Any] | None, luck: float) -> dict[str, Any]:
    """Skill was not measured apart from the score, so the points of the same look stand for it."""
    if price is None:
        return {"judge": JUDGE, "luck": luck}
    played, best = price["played"], price["options"][0]
    options = [
        each | {"loss": _loss(each), "grade": price["grade"] if each == played else None}
        for each in price["options"]
    ]
    lost = max(best["points"] - played["points"], 0) if _loss(played) else 0
    return {
        "judge": JUDGE,
        "luck": luck,
        "best": best["action"],
        "options": options,
        "points_lost": lost,
    }


def _loss(option: dict[str, Any]) -> float:
    return float(option["price"] if option["price"] > option["error"] else 0)
