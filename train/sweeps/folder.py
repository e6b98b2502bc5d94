"""A sweep's folder, which holds one sweep for good. docs/sweeps.md lists what is in it."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from agents.files import PARTIAL, check_format, write_atomically
from gin_env.errors import InputError
from train.config.checks import validate
from train.config.text import parse_json
from train.sweeps.grid import Setting

FORMAT = "gin-sweep"
VERSION = 1
PLAN, RESULTS, PICTURE, _LOCK = "sweep.json", "results.json", "sweep.png", "sweep.lock"


@contextmanager
def opened(path: Path, settings: Sequence[Setting]) -> Iterator[list[Path]]:
    """Hold `path` for this sweep, new or begun. Gives the folder of each setting."""
    if not (path / PLAN).exists() and not _is_empty(path):
        raise InputError(f"{path} is not an empty folder, nor a sweep's. Choose another --out.")
    path.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path / _LOCK)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another process is running the sweep in {path}.") from None
    try:
        if not (path / PLAN).exists():
            plan = [{"changes": s.changes, "config": s.config.model_dump()} for s in settings]
            write_json(path / PLAN, {"settings": plan})
        begun = _read_plan(path / PLAN)
        _require_same(path, begun, settings)
        yield [path / _folder_name(number, each) for number, each in enumerate(begun, start=1)]
    finally:
        lock.release()


def write_json(path: Path, contents: dict[str, object]) -> None:
    stored = {"format": FORMAT, "version": VERSION, **contents}
    write_atomically(path, json.dumps(stored, indent=2).encode() + b"\n")


def _is_empty(path: Path) -> bool:
    """But for what a sweep that was killed at its start can leave."""
    return not path.is_file() and all(
        re.fullmatch(f"{_LOCK}|{PLAN}.*{PARTIAL}", file.name) for file in path.glob("*")
    )


def _read_plan(file: Path) -> list[Setting]:
    stored = parse_json(file.read_text("utf-8-sig", "replace"), file)
    check_format(stored, file, FORMAT, VERSION)
    try:
        return [
            Setting(tuple(map(str, each["changes"])), validate(each["config"], file))
            for each in stored["settings"]
        ]
    except (KeyError, TypeError):
        raise InputError(f"{file} is damaged: it does not list the sweep's settings.") from None


def _require_same(path: Path, begun: Sequence[Setting], asked: Sequence[Setting]) -> None:
    if [each.config for each in begun] == [each.config for each in asked]:
        return
    how = f"Its settings are: {'; '.join(each.name for each in begun)}."
    if [each.name for each in begun] == [each.name for each in asked]:
        pairs = zip(begun, asked, strict=True)
        old, new = next((one.config, two.config) for one, two in pairs if one.config != two.config)
        keys = [key for key, value in old if value != getattr(new, key)]
        how = f"Its config differs in: {', '.join(keys)}."
    raise InputError(f"{path} holds a different sweep. {how} Choose another --out.")


def _folder_name(number: int, setting: Setting) -> str:
    words = re.sub(r"[^\w.]+", "-", setting.name, flags=re.ASCII)
    return f"{number:02}-{words[:60]}".rstrip("-.")
