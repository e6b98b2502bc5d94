"""The data folder: a file for each game, a lock for each game that is open, and the database.

saves/ holds the games that `gin play` may resume by itself, and games/ those that were put away.
"""

import contextlib
import os
import re
import secrets
import stat
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import platformdirs
from filelock import FileLock, Timeout

from gin_app.console import printable
from gin_app.session.database import Change, Database, free_path, make_folder, set_aside
from gin_app.session.migrations import migrate
from gin_app.session.saves import Save
from gin_app.text.names import BOT, PERSON, title_of
from gin_env.common.errors import InputError
from gin_env.common.files import user_path, write_atomically

SUFFIX = ".gin"


@dataclass(frozen=True)
class ListedGame:
    name: str  # Of its file, without the suffix. It gives no card away.
    label: str
    path: str


@dataclass(frozen=True)
class Standing:
    """The totals against one opponent. Single hands count as hands, but not as games."""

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


class SaveFile:
    """One game's file, locked until it is released. The system frees a killed process's lock."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = FileLock(path.with_suffix(".lock"), thread_local=False)
        self._lock.acquire(blocking=False)

    def release(self) -> None:
        self._lock.release()
        if not self.path.exists():
            Path(self._lock.lock_file).unlink(missing_ok=True)


class DataFolder:
    """By default it is `GIN_HOME`, or else the user's data folder. It is made at its first use."""

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        notify: Callable[[str], None] = lambda notice: None,
    ) -> None:
        default = platformdirs.user_data_dir("gin-rummy-lab", appauthor=False)
        self.home = user_path(home or os.environ.get("GIN_HOME") or default).absolute()
        self._saves, self._games = self.home / "saves", self.home / "games"
        self.notify = notify
        self.database = Database(self.home, notify, self._refill_database)
        if self.home.is_dir():
            self._make_private()
            migrate(self.home, self.database)

    # Finding games. Every list has the latest first.

    def saves(self) -> list[Path]:
        return self._last_used_first(_games_in(self._saves))

    def unfinished_games(self) -> list[ListedGame]:
        """The games that can go on."""
        paths = _last_played_first([*_games_in(self._saves), *self._put_away_unfinished()])
        return [
            ListedGame(save.name, save.label, str(path))
            for path, save in _readable(paths)
            if not save.game.over
        ]

    def past_games(self) -> Iterator[ListedGame]:
        """The games that have a finished hand to review."""
        for path, save in _readable(self._all_games()):
            if save.game.hands_played:
                yield ListedGame(save.name, f"{save.outcome}: {save.label}", str(path))

    def game(self, name: str) -> Save:
        for _, save in _readable(path for path in self._all_games() if path.stem == name):
            return save
        raise InputError("That game is not among the past ones.")

    def last_finished(self) -> Save | None:
        """The latest game that was finished and put away."""
        paths = _last_played_first({*_games_in(self._games)} - {*self._put_away_unfinished()})
        return next((save for _, save in _readable(paths) if save.game.over), None)

    def recently_used(self) -> Iterator[Save]:
        """Every game, by when it was last played or resumed."""
        return (save for _, save in _readable(self._last_used_first(self._all_games())))

    def with_more_hands(self, hands: Mapping[str, int]) -> Iterator[Save]:
        """The games that have finished more hands than `hands` gives for their name."""
        for path in self._all_games():
            known = hands.get(path.stem, 0)
            with contextlib.suppress(InputError, OSError):
                if known and known == path.read_bytes().count(b"\nhand "):  # Quicker than a replay.
                    continue
                if (save := Save.load(path)).game.hands_played > known:
                    yield save

    # Statistics.

    def standings(self) -> list[Standing]:
        """In the order of the opponents' names, with Level 2 before Level 10."""
        rows = self.database.read(
            "SELECT opponent, total(games), total(games_won), total(hands), total(hands_won),"
            " total(gins), total(undercuts), total(points), total(points_against)"
            " FROM results GROUP BY opponent"
        )
        found = [Standing(str(name), title_of(str(name)), *map(int, sums)) for name, *sums in rows]
        return sorted(found, key=lambda standing: _with_padded_numbers(standing.opponent))

    def statistics_remark(self) -> str | None:
        """Why the statistics are empty, or may not be whole."""
        counted = self.database.read("SELECT 1 FROM results LIMIT 1")
        damaged = self.home / "damaged"
        if self.database.trouble:
            return self.database.trouble
        if any(damaged.glob("statistics*.json")) or any(damaged.glob("table*.sqlite")):
            return f"Earlier statistics were damaged, and are kept in {damaged}."
        return None if counted else "No hand has been counted yet."

    # Opening, saving and putting away.

    def new_file(self) -> SaveFile:
        make_folder(self.home)
        make_folder(self._saves)
        name = f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(4)}"
        return SaveFile(self._saves / f"{name}{SUFFIX}")

    def claim(self, path: Path) -> SaveFile | None:
        """Lock a game's file, back in saves/ if it was put away. None if another table has it."""
        try:
            file = SaveFile(
                path if path.parent == self._saves else free_path(self._saves, path.name)
            )
        except Timeout:
            return None
        with contextlib.suppress(FileNotFoundError):  # Another table has just moved it.
            if path != file.path:
                path.rename(file.path)
                self.database.write(("DELETE FROM unfinished WHERE game = ?", [(path.stem,)]))
        if file.path.exists():
            return file
        file.release()
        return None

    def note_resumed(self, file: SaveFile) -> None:
        row = file.path.stem, time.time()
        self.database.write(("INSERT OR REPLACE INTO resumed VALUES (?, ?)", [row]))

    def write(self, file: SaveFile, save: Save) -> bool:
        """Save a game and count its finished hands. Returns False if the disk refuses the save."""
        try:
            write_atomically(file.path, save.text().encode())
            os.utime(file.path, (save.played_at, save.played_at))
        except OSError as error:  # Play can go on, and the next move tries again.
            self.notify(f"The game could not be saved: {error}")
            return False
        if not save.game.in_hand:
            self.count(save)
        return True

    def count(self, save: Save) -> bool:
        """Bring the statistics up to date with a game. Returns False if that failed."""
        if not (save.counts and save.game.results):
            return True
        return self.database.write(_result_of(save))

    def put_away(self, file: SaveFile, save: Save, *, unfinished: bool) -> None:
        """Move a game to games/. If it is `unfinished`, the table still offers it.

        If the database cannot take note of the game, it stays in saves/ for the next table to find.
        """
        try:
            target = free_path(self._games, file.path.name)
            mark = "INSERT OR IGNORE INTO unfinished VALUES (?)"
            unmark = "DELETE FROM unfinished WHERE game = ?"
            noted = self.database.write((mark if unfinished else unmark, [(target.stem,)]))
            if noted and self.count(save) and file.path.exists():
                file.path.rename(target)
        finally:
            file.release()

    def set_aside(self, file: SaveFile) -> Path:
        """Move a save that cannot be read to damaged/, and say where it went."""
        moved = set_aside(file.path, self.home)
        file.release()
        return moved

    def _make_private(self) -> None:
        """Close the folder to other users. In a shared one such as /tmp, close only our parts."""
        shared = self.home.stat().st_mode & stat.S_ISVTX
        parts = [self._saves, self._games, self.home / "damaged", self.database.path]
        for path in parts if shared else [self.home]:
            try:
                if os.name == "posix" and path.exists() and (mode := path.stat().st_mode) & 0o077:
                    path.chmod(mode & ~0o077)
            except OSError as error:
                self.notify(f"Other users may be able to read {path}: {error.strerror}.")

    def _refill_database(self) -> None:
        """After damage, restore all that the games' own files can tell."""
        changes = []
        for path, save in _readable(self._all_games()):
            if save.counts and save.game.results:
                changes.append(_result_of(save))
            if save.under_way and path.parent == self._games:
                changes.append(("INSERT OR IGNORE INTO unfinished VALUES (?)", [(save.name,)]))
        self.database.write(*changes)

    def _all_games(self) -> list[Path]:
        return _last_played_first([*_games_in(self._saves), *_games_in(self._games)])

    def _put_away_unfinished(self) -> list[Path]:
        names = {name for (name,) in self.database.read("SELECT game FROM unfinished")}
        return [path for path in _games_in(self._games) if path.stem in names]

    def _last_used_first(self, paths: Iterable[Path]) -> list[Path]:
        resumed = dict(self.database.read("SELECT game, total(at) FROM resumed GROUP BY game"))
        return sorted(paths, key=lambda path: -max(_played_at(path), resumed.get(path.stem, 0)))


def _result_of(save: Save) -> Change:
    """The change that enters a game's finished hands, in place of any earlier entry for it."""
    game = save.game
    won = [result.outcome for result in game.results if result.winner == PERSON]
    whole_game = game.over and not game.record.single_hand
    row = (
        save.name,
        printable(save.settings.opponent),
        whole_game,
        whole_game and game.winner == PERSON,
        len(game.results),
        len(won),
        won.count("gin") + won.count("big_gin"),
        won.count("undercut"),
        sum(result.points for result in game.results if result.winner == PERSON),
        sum(result.points for result in game.results if result.winner == BOT),
    )
    return "INSERT OR REPLACE INTO results VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", [row]


def _with_padded_numbers(name: str) -> str:
    return re.sub(r"[0-9]+", lambda number: number[0].zfill(20), name)


def _games_in(folder: Path) -> list[Path]:
    return list(folder.glob(f"*{SUFFIX}"))


def _readable(paths: Iterable[Path]) -> Iterator[tuple[Path, Save]]:
    for path in paths:
        with contextlib.suppress(InputError, OSError):
            yield path, Save.load(path)


def _last_played_first(paths: Iterable[Path]) -> list[Path]:
    return sorted(paths, key=_played_at, reverse=True)


def _played_at(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except FileNotFoundError:  # Another table has just moved it.
        return 0
