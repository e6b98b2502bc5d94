"""The data folders of releases 0.1 to 0.3 become one database, and nothing in them is lost."""

import contextlib
import json
import re
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from gin_app.session.database import Database
from gin_app.session.folder import DataFolder
from tests.gin_app import scenes

RELEASED = Path(__file__).parents[2] / "released"
STORED = sorted(RELEASED.glob("**/stored/home"))
LATEST = RELEASED / "v0_3" / "stored" / "home"
COACHS = ("verdicts", "hints", "decisions", "mistakes")
TABLES = ("results", "unfinished", "resumed", "addresses", *COACHS)


def rows(path, tables):
    with contextlib.closing(sqlite3.connect(path)) as database:
        return {name: database.execute(f"SELECT * FROM {name}").fetchall() for name in tables}


def opened(home):
    """All that the database holds once the folder is opened, which must need no word."""
    notices = []
    folder = DataFolder(home, notices.append)
    assert notices == []
    return {name: sorted(found) for name, found in rows(folder.database.path, TABLES).items()}


@pytest.mark.parametrize("stored", STORED, ids=lambda path: path.parents[1].name)
def test_everything_arrives_and_the_old_files_go(home, tmp_path, stored):
    shutil.copytree(stored, home)
    found, folder = opened(home), DataFolder(home)
    games = json.loads((stored / "statistics.json").read_bytes())["games"]
    for tally in stored.glob("tallies/*.json"):
        games |= json.loads(tally.read_bytes())["games"]
    assert found["results"] == sorted((name, *each.values()) for name, each in games.items())
    assert {game.name for game in folder.unfinished_games()} >= {
        marker.stem for marker in stored.glob("games/*.unfinished")
    }
    if (stored / "coach.sqlite").exists():
        old = rows(shutil.copy(stored / "coach.sqlite", tmp_path), COACHS)
        assert [len(found[name]) for name in COACHS] == [len(old[name]) for name in COACHS]
        assert (found["hints"], found["mistakes"]) == (
            sorted(old["hints"]),
            sorted(old["mistakes"]),
        )
        assert stored != LATEST or all(found[name] == sorted(old[name]) for name in COACHS)
    if (stored / "ports.json").exists():
        (port,) = json.loads((stored / "ports.json").read_bytes())["ports"]
        assert found["addresses"][0][0] == port
    assert {path.name for path in home.iterdir()} == {"saves", "games", "table.sqlite"}
    assert {path.suffix for path in home.glob("*/*")} <= {".gin", ".lock"}
    assert all(
        path.read_bytes() == (home / path.relative_to(stored)).read_bytes()
        for path in stored.glob("*/*.gin")
    )


def test_a_price_of_version_1_gains_its_judge_and_its_points_lost(home):
    shutil.copytree(RELEASED / "v0_2" / "stored" / "home", home)
    found = opened(home)
    verdicts = [each for *_, text in found["verdicts"] for each in json.loads(text).values()]
    assert {each["judge"] for each in verdicts} == {"release-0.2"}
    lost = [each["points_lost"] for each in verdicts if "options" in each]
    assert [row[-1] for row in found["decisions"]] == lost
    assert max(lost) > 0


def test_a_tally_that_was_never_gathered_wins_over_the_book(home):
    shutil.copytree(LATEST, home)
    book = json.loads((home / "statistics.json").read_bytes())
    name, result = next(iter(book["games"].items()))
    (home / "tallies").mkdir(exist_ok=True)
    tally = {"version": 1, "games": {name: result | {"hands": 99}}}
    (home / "tallies" / f"{name}.json").write_text(json.dumps(tally))
    assert {row[0]: row[4] for row in opened(home)["results"]}[name] == 99


@pytest.mark.parametrize("stored", STORED[1:], ids=lambda path: path.parents[1].name)
@pytest.mark.parametrize(("owner", "name"), [(Database, "write"), (Path, "unlink")])
@pytest.mark.parametrize("after", [False, True])
def test_an_interrupted_migration_is_finished_by_the_next_table(
    home, tmp_path, monkeypatch, stored, owner, name, after
):
    real = getattr(owner, name)

    def interrupted(*arguments, **options):
        if after:
            real(*arguments, **options)
        raise KeyboardInterrupt

    shutil.copytree(stored, home)
    with monkeypatch.context() as patch:
        patch.setattr(owner, name, interrupted)
        with pytest.raises(KeyboardInterrupt):
            DataFolder(home)
    assert opened(home) == opened(shutil.copytree(stored, tmp_path / "unbroken"))


def test_several_tables_may_start_at_once(home, tmp_path):
    shutil.copytree(LATEST, home)
    with ThreadPoolExecutor(4) as threads:
        found = list(threads.map(opened, [home] * 4))
    assert found == [opened(shutil.copytree(LATEST, tmp_path / "alone"))] * 4


def test_old_files_that_come_back_undo_no_later_play(home):
    shutil.copytree(LATEST, home)
    DataFolder(home).database.write(
        ("UPDATE results SET hands = hands + ?", [(1,)]), ("UPDATE mistakes SET streak = ?", [(5,)])
    )
    later = opened(home)
    shutil.copytree(LATEST, home, dirs_exist_ok=True)
    assert opened(home) == later


@pytest.mark.parametrize("name", ["statistics.json", "coach.sqlite", "ports.json"])
def test_a_damaged_old_file_is_set_aside_and_the_others_arrive(home, tmp_path, name):
    shutil.copytree(LATEST, home)
    (home / name).write_bytes(damaged := b"{half a file" * 20)
    notices = []
    DataFolder(home, notices.append)
    assert notices == [f"{name} was damaged, and was set aside as {home / 'damaged' / name}."]
    assert (home / "damaged" / name).read_bytes() == damaged
    assert opened(home)["unfinished"]


def test_no_statement_needs_a_recent_sqlite(home, monkeypatch):
    statements, connect = [], sqlite3.connect

    def traced(*arguments, **options):
        database = connect(*arguments, **options)
        database.set_trace_callback(statements.append)
        return database

    monkeypatch.setattr(sqlite3, "connect", traced)
    shutil.copytree(RELEASED / "v0_2" / "stored" / "home", home)
    with scenes.sit() as session:
        assert all([session.statistics(), session.tutor.weeks(), session.practice.next()])
        session.new_game()
    newer = r"\biif\(|\bON CONFLICT\b|\bRETURNING\b|\bOVER \(|\bFILTER \(|\bSTRICT\b|\bjson_\w+\("
    code = [re.sub(r"--.*|'[^']*'", "", statement) for statement in statements]
    assert [each for each in code if re.search(newer, each, re.IGNORECASE)] == []
