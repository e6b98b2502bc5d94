"""What stored files have in common: they appear whole or not at all, and they name their format."""

import contextlib
import os
import secrets
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from gin_env.common.errors import InputError

PARTIAL = ".partial"  # Ends the name of a draft. A killed process can leave one behind.
RETRY_PAUSES = (0.01, 0.03, 0.1, 0.3, 1.0)  # Seconds.


def write_atomically(path: Path, data: bytes) -> None:
    """Replace `path`, or raise an `OSError` that names it and leave it as it was."""
    with Draft(path) as draft:
        draft.write(data)
        draft.keep()


class Draft:
    """What `path` will hold, written bit by bit. Until `keep`, the old file stays as it is.

    Each draft has a file of its own, so of two writers at once the later wins, whole.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        stem = os.fsencode(path.name)[:200].decode(errors="ignore")  # A name has up to 255 bytes.
        self._partial = path.parent / f"{stem}.{secrets.token_hex(4)}{PARTIAL}"
        with self._naming_errors():
            self._file = self._partial.open("xb")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        with contextlib.suppress(OSError):  # On a full disk, closing fails as writing did.
            self._file.close()
        with contextlib.suppress(OSError):
            self._partial.unlink()

    def write(self, data: bytes) -> None:
        with self._naming_errors():
            self._file.write(data)

    def keep(self) -> None:
        with self._naming_errors():
            self._file.flush()
            os.fsync(self._file.fileno())
            self._file.close()
            with contextlib.suppress(OSError):  # There may be no old file, or no modes on its disk.
                shutil.copymode(self.path, self._partial)
            _replace(self._partial, self.path)

    @contextlib.contextmanager
    def _naming_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise OSError(error.errno, error.strerror or str(error), str(self.path)) from error


def _replace(source: Path, target: Path) -> None:
    """Windows refuses while a program has either file open. A virus scanner soon lets go."""
    for pause in RETRY_PAUSES:
        with contextlib.suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(pause)
    try:
        source.replace(target)
    except PermissionError as error:
        cause = f"{error.strerror or error} (another program may have it open)"
        raise PermissionError(error.errno, cause) from error


def locked(lock: Path, busy: str) -> contextlib.AbstractContextManager[object]:
    """Keep other processes out of a folder. If one has its `lock`, `busy` is the error."""
    from filelock import FileLock, Timeout  # Slow to import, and most commands lock nothing.

    try:
        return FileLock(lock).acquire(blocking=False)
    except Timeout:
        raise InputError(busy) from None


def check_format(header: object, path: Path, kind: str, version: int) -> None:
    """Refuse a file of another kind, or from a later release."""
    if not isinstance(header, dict) or header.get("format") != kind:
        raise InputError(f"{path} is not a {kind} file.")
    found = header.get("version")
    if type(found) is not int or found < 1:
        raise InputError(f"{path} is damaged: {found!r} is not a format version.")
    if found > version:
        raise too_new(path, kind, found, version)


def too_new(source: object, kind: str, found: object, version: int) -> InputError:
    return InputError(
        f"{source} is {kind} version {found}, from a newer release. This one reads up to "
        f"version {version}. Upgrade gin-rummy-lab."
    )
