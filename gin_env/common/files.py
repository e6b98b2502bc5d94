"""Paths that users give, and files that appear whole or not at all and name their format."""

import contextlib
import json
import mmap
import os
import secrets
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias, cast

from boltons.fileutils import atomic_save

from gin_env.common.errors import InputError, brief
from gin_env.common.text import decode_text

PathLike: TypeAlias = str | os.PathLike[str]

PARTIAL = ".partial"  # Ends the name of a file that is being written. A kill can leave one behind.
RETRY_PAUSES = (0.01, 0.03, 0.1, 0.3, 1.0)  # Seconds.


def user_path(path: PathLike) -> Path:
    """A path as a user gave it, with a leading `~` standing for their home folder."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Expected a path, not {brief(path)}.")
    # `Path.expanduser` raises an error for a file whose name merely starts with "~".
    return Path(os.path.expanduser(path))  # noqa: PTH111


def output_path(
    path: PathLike,
    *,
    overwrite: bool = False,
    is_ours: Callable[[Path], bool] = lambda file: False,
) -> Path:
    """Check, before any work is done, that a command may write its result to `path`.

    A file that is there already may be replaced only if the user said `overwrite`, or if `is_ours`
    recognises it as an earlier result of the same command.
    """
    file = user_path(path)
    if not file.parent.is_dir():
        raise InputError(f"Cannot write {file}: there is no folder {file.parent}.")
    if not os.access(file.parent, os.W_OK):
        raise InputError(f"Cannot write {file}: you may not write in {file.parent}.")
    if file.exists() and not file.is_file():
        raise InputError(f"Cannot write {file}: it exists and is not a file.")
    if file.exists() and file.stat().st_size and not (overwrite or is_ours(file)):
        raise InputError(
            f"{file} exists, and is not as this command wrote it, so it is left as it is. "
            "Choose another name, or replace it with --overwrite (overwrite=True in Python)."
        )
    return file


def contains(mark: bytes) -> Callable[[Path], bool]:
    """An `is_ours` for `output_path`, for a command that writes `mark` into each of its files."""

    def is_ours(file: Path) -> bool:
        with file.open("rb") as data, mmap.mmap(data.fileno(), 0, access=mmap.ACCESS_READ) as view:
            return view.find(mark) >= 0

    return is_ours


@contextlib.contextmanager
def atomic_file(path: Path, *, private: bool = False) -> Iterator[BinaryIO]:
    """A file that replaces `path` when the block ends. After an error, `path` stays as it was.

    Only its owner can read a `private` file.
    """
    # Each writer has a file of its own, so when two write at once the later one wins, whole.
    stem = os.fsencode(path.name)[:200].decode(errors="ignore")  # A name has up to 255 bytes.
    partial = path.parent / f"{stem}.{secrets.token_hex(4)}{PARTIAL}"
    mode = 0o600 if private else None
    try:
        with atomic_save(str(path), part_file=partial.name, file_perms=mode) as file:
            yield cast(BinaryIO, file)
    except OSError as error:
        if error.errno and (error.filename is None or partial.name in str(error.filename)):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        with contextlib.suppress(OSError):  # The library leaves it behind on a full disk.
            partial.unlink()


def write_atomically(path: Path, data: bytes, *, private: bool = False) -> None:
    """Replace `path`, or raise an `OSError` that names it and leave it as it was."""
    # Windows refuses while any program has the file open, as a virus scanner does for a moment.
    for pause in (*RETRY_PAUSES, None):
        try:
            with atomic_file(path, private=private) as file:
                file.write(data)
            return
        except PermissionError:
            if pause is None or not os.access(path.parent, os.W_OK):
                raise
            time.sleep(pause)


def write_json(
    path: Path, kind: str, version: int, contents: Mapping[str, object], *, private: bool = False
) -> None:
    """Store `contents` under the name and version of their format."""
    text = json.dumps({"format": kind, "version": version, **contents}, indent=2)
    write_atomically(path, text.encode() + b"\n", private=private)


def read_json(path: Path, kind: str, version: int) -> dict[str, Any]:
    """What `write_json` stored, in this `version` of the format or an earlier one."""
    try:
        stored: dict[str, Any] = json.loads(decode_text(path.read_bytes()))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is damaged: {error}") from None
    check_format(stored, path, kind, version)
    return stored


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
