"""What stored files have in common: they appear whole or not at all, and they name their format."""

import os
from pathlib import Path

from gin_env.errors import InputError

PARTIAL = ".partial"


def write_atomically(path: Path, data: bytes) -> None:
    """Replace `path`, or raise and leave it as it was. One process at a time may write it."""
    partial = path.with_name(path.name + PARTIAL)
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        partial.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, str(path)) from error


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
