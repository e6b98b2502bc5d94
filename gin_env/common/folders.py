"""The folder of a long job that can be stopped and resumed: a training run, a sweep or a league."""

import contextlib
import re
from collections.abc import Iterator, Sequence

from gin_env.common.errors import InputError
from gin_env.common.files import PARTIAL, PathLike, user_path


class ResumableFolder:
    """A folder that one process works in at a time.

    A job of some `kind`, such as "league", has begun there once its manifest, league.json, exists.
    `leftovers` are glob patterns for any files and folders that the job makes before that one.
    """

    def __init__(self, path: PathLike, kind: str, leftovers: Sequence[str] = ()) -> None:
        self.path, self.kind = user_path(path), kind
        self.manifest = self.path / f"{kind}.json"
        self._lock = self.path / f"{kind}.lock"
        self._leftovers = [self._lock.name, f"{self.manifest.name}*{PARTIAL}", *leftovers]

    @property
    def has_begun(self) -> bool:
        return self.manifest.exists()

    def check(self, *, new: bool = False) -> None:
        """Refuse a folder that holds somebody else's files, or, for a `new` job, an earlier one."""
        if self.has_begun and new:
            raise InputError(
                f"{self.path} already holds a {self.kind}. Choose another --out, or --resume it."
            )
        if not self.has_begun and not self._is_empty():
            raise InputError(
                f"{self.path} is not an empty folder, nor a {self.kind}'s. Choose another --out."
            )

    @contextlib.contextmanager
    def held(self, *, new: bool = False) -> Iterator[None]:
        """Check the folder, make it if need be, and keep other processes out of it."""
        from filelock import FileLock, Timeout  # Slow to import, and most commands lock nothing.

        self.check(new=new)
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self._lock).acquire(blocking=False)
        except Timeout:
            busy = f"Another process is running the {self.kind} in {self.path}."
            raise InputError(busy) from None
        with lock:
            self.check(new=new)  # Another process may have come and gone since the first check.
            self._remove_partial_files()
            yield

    def _is_empty(self) -> bool:
        """Hidden files, such as .gitkeep, and what a job killed at its start left, do not count."""
        ours = {file for pattern in self._leftovers for file in self.path.glob(pattern)}
        return not self.path.is_file() and all(
            file in ours or file.relative_to(self.path).parts[0].startswith(".")
            for file in self.path.rglob("*")
        )

    def _remove_partial_files(self) -> None:
        """This goes only one folder down, as the runs inside a sweep have locks of their own."""
        for file in (*self.path.glob(f"*{PARTIAL}"), *self.path.glob(f"*/*{PARTIAL}")):
            if re.search(r"\.[0-9a-f]{8}$", file.stem):
                file.unlink()
