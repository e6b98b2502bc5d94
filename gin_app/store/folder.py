"""The data folder: a file for each game, and a lock for each game that is open at a table."""

import contextlib
import os
import secrets
import time
from collections.abc import Iterable
from pathlib import Path

import platformdirs
from filelock import FileLock, Timeout

SUFFIX = ".gin"
UNFINISHED = ".unfinished"  # An empty file beside a past game, so that a list need not read all.
OPENED = (
    ".opened"  # An empty file that puts a save first, since the save keeps its last move's date.
)


def default_home() -> Path:
    chosen = os.environ.get("GIN_HOME")
    return Path(chosen or platformdirs.user_data_dir("gin-rummy-lab", appauthor=False))


def move_into(folder: Path, path: Path) -> Path:
    """Move a file without overwriting another."""
    folder.mkdir(exist_ok=True)
    target = folder / path.name
    if target.exists():
        target = target.with_stem(f"{path.stem}-{secrets.token_hex(4)}")
    return path.rename(target)


class Slot:
    """One game's file, locked until released. The system frees the lock of a killed process."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = FileLock(path.with_suffix(".lock"), thread_local=False)
        self._lock.acquire(blocking=False)

    def release(self) -> None:
        self._lock.release()

    def retire(self, folder: str) -> Path | None:
        """Move the game to a folder beside the saves, and say where it went."""
        home = self.path.parents[1]
        moved = move_into(home / folder, self.path) if self.path.exists() else None
        self.release()
        Path(self._lock.lock_file).unlink(missing_ok=True)
        self.path.with_suffix(OPENED).unlink(missing_ok=True)
        return moved

    def put_away(self, *, unfinished: bool) -> None:
        moved = self.retire("games")
        if moved and unfinished:
            moved.with_suffix(UNFINISHED).touch()


class Folder:
    def __init__(self, home: Path) -> None:
        self.home = home.expanduser().absolute()
        self._saves, self._games = self.home / "saves", self.home / "games"

    def saves(self) -> list[Path]:
        """The latest played or opened first."""
        return sorted(
            self._saves.glob(f"*{SUFFIX}"),
            key=lambda path: -max(_changed_at(path), _changed_at(path.with_suffix(OPENED))),
        )

    def put_first(self, slot: Slot) -> None:
        if self.saves()[0] != slot.path:
            with contextlib.suppress(OSError):
                slot.path.with_suffix(OPENED).touch()

    def past_games(self) -> list[Path]:
        """Those that were put away, less those that wait to go on. The latest played first."""
        return _latest_first({*self._games.glob(f"*{SUFFIX}")} - {*self._put_aside()})

    def all_games(self) -> list[Path]:
        """The latest played first."""
        return _latest_first([*self._saves.glob(f"*{SUFFIX}"), *self._games.glob(f"*{SUFFIX}")])

    def unfinished(self) -> list[Path]:
        """Every game that may be able to go on. The latest played first."""
        return _latest_first([*self.saves(), *self._put_aside()])

    def bring_back(self, path: Path) -> Path:
        """Make sure that an unfinished game is among the saves, and say where it is."""
        if path.parent == self._saves:
            return path
        moved = move_into(self._saves, path)
        path.with_suffix(UNFINISHED).unlink(missing_ok=True)
        return moved

    def claim(self, path: Path) -> Slot | None:
        """A saved game's slot, unless another table has it."""
        try:
            slot = Slot(path)
        except Timeout:
            return None
        if path.exists():
            return slot
        slot.release()  # Its table has just retired it.
        return None

    def new_slot(self) -> Slot:
        self._saves.mkdir(parents=True, exist_ok=True)
        name = f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(4)}"
        return Slot(self._saves / f"{name}{SUFFIX}")

    def _put_aside(self) -> list[Path]:
        return [mark.with_suffix(SUFFIX) for mark in self._games.glob(f"*{UNFINISHED}")]


def _latest_first(paths: Iterable[Path]) -> list[Path]:
    return sorted(paths, key=_changed_at, reverse=True)


def _changed_at(path: Path) -> int:
    try:
        return path.stat().st_mtime_ns
    except FileNotFoundError:
        return 0
