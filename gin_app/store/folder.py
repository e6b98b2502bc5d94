"""The data folder: a file for each game, and a lock for each game that is open at a table."""

import os
import secrets
import time
from pathlib import Path

import platformdirs
from filelock import FileLock, Timeout

SUFFIX = ".gin"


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
        Path(self._lock.lock_file).unlink(missing_ok=True)  # No game takes this name again.
        return moved


class Folder:
    def __init__(self, home: Path) -> None:
        self.home = home.expanduser().absolute()
        self._saves = self.home / "saves"

    def saves(self) -> list[Path]:
        """The latest played first."""
        return sorted(self._saves.glob(f"*{SUFFIX}"), key=_changed_at, reverse=True)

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


def _changed_at(path: Path) -> int:
    try:
        return path.stat().st_mtime_ns
    except FileNotFoundError:
        return 0
