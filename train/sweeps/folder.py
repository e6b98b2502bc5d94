"""A sweep's folder: its settings, and the checkpoints they name. docs/sweeps.md lists its files."""

import filecmp
import json
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from gin_env.common.errors import InputError
from gin_env.common.files import PARTIAL, check_format, locked, write_atomically
from train.config.checks import validate
from train.config.manifest import MANIFEST, Manifest
from train.config.schema import Config
from train.config.text import parse_json
from train.sweeps.code import Digests, first_change
from train.sweeps.grid import Setting

FORMAT = "gin-sweep"
VERSION = 1
PLAN, RESULTS, PICTURE, _LOCK = "sweep.json", "results.json", "sweep.png", "sweep.lock"


class _Entry(BaseModel):
    changes: list[str]
    config: dict[str, Any]
    code: Digests = {}  # Release 0.2 kept none.


class _Listing(BaseModel):
    settings: list[_Entry]


@dataclass
class Plan:
    """Every setting that a folder has been asked for, in the order that numbers their folders."""

    path: Path
    settings: list[Setting]
    _entries: list[_Entry]
    _text: str | None

    @staticmethod
    def read(path: Path) -> "Plan":
        if (text := _read(file := path / PLAN)) is None:
            if not _is_empty(path):
                raise InputError(
                    f"{path} is not an empty folder, nor a sweep's. Choose another --out."
                )
            return Plan(path, [], [], None)
        check_format(stored := parse_json(text, file), file, FORMAT, VERSION)
        try:
            entries = _Listing.model_validate(stored).settings
        except ValidationError:
            raise InputError(f"{file} is damaged: it does not list the sweep's settings.") from None
        settings = [Setting(tuple(each.changes), validate(each.config, file)) for each in entries]
        return Plan(path, settings, entries, text)

    def extend(self, asked: Sequence[Setting], redo: Callable[[Setting], Config | None]) -> None:
        """Add what is new. `redo` gives the config that an old setting's changes would make now."""
        configs, names = [each.config for each in asked], {each.name: each for each in asked}
        unasked = [each for each in self.settings if each.config not in configs]
        for old in (each for each in unasked if each.name in names):
            raise self._differs(old, names[old.name].config)
        if unasked == self.settings != [] and all(redo(old) != old.config for old in unasked):
            raise self._differs(unasked[0], redo(unasked[0]) or asked[0].config)
        for setting in asked:
            if setting.config not in [each.config for each in self.settings]:
                self.settings.append(setting)
                self._entries.append(
                    _Entry(changes=list(setting.changes), config=setting.config.model_dump())
                )

    def home(self, setting: Setting) -> Path:
        place = self._place(setting)
        words = re.sub(r"[^\w.]+", "-", self.settings[place].name, flags=re.ASCII)
        return self.path / f"{place + 1:02}-{words[:60]}".rstrip("-.")

    def runs(self, setting: Setting) -> list[Path]:
        """The run.json of each run that it has begun."""
        return sorted(self.home(setting).glob(f"*/{MANIFEST}"))

    def note_code(self, setting: Setting, code: Digests) -> None:
        entry = self._entries[self._place(setting)]
        if not self.runs(setting):
            entry.code = code
        elif change := first_change(entry.code, code):
            raise InputError(
                f"{change} has changed since the setting {setting.name} began to train. Undo that, "
                f"delete {self.home(setting)} to train it again, or choose another --out."
            )
        else:
            entry.code = code | entry.code

    @contextmanager
    def held(self) -> Iterator[None]:
        """Store the plan, and keep other processes out of the folder."""
        self.path.mkdir(parents=True, exist_ok=True)
        busy = f"Another process is running the sweep in {self.path}."
        with locked(self.path / _LOCK, busy):
            if _read(self.path / PLAN) != self._text:
                raise InputError(busy)
            write_json(self.path / PLAN, _Listing(settings=self._entries).model_dump())
            yield

    def _place(self, setting: Setting) -> int:
        return [each.config for each in self.settings].index(setting.config)

    def _differs(self, old: Setting, new: Config) -> InputError:
        keys = _differences(old.config.model_dump(), new.model_dump())
        return InputError(
            f"{self.path} holds a different sweep. Its config differs in: {', '.join(keys)}. "
            "Choose another --out."
        )


def write_json(path: Path, contents: dict[str, object]) -> None:
    stored = {"format": FORMAT, "version": VERSION, **contents}
    write_atomically(path, json.dumps(stored, indent=2).encode() + b"\n")


def _read(file: Path) -> str | None:
    return file.read_text("utf-8-sig", "replace") if file.exists() else None


def _is_empty(path: Path) -> bool:
    """But for what a sweep that was killed at its start can leave."""
    return not path.is_file() and all(
        re.fullmatch(f"{_LOCK}|{PLAN}.*{PARTIAL}", file.name) for file in path.glob("*")
    )


def _differences(old: dict[str, Any], new: dict[str, Any]) -> Iterator[str]:
    for key in old | new:
        if isinstance(old.get(key), dict) and isinstance(new.get(key), dict):
            yield from (f"{key}.{inner}" for inner in _differences(old[key], new[key]))
        elif old.get(key) != new.get(key):
            yield key


def freeze(
    settings: Sequence[Setting], plan: Plan, scratch: Path, on_notice: Callable[[str], None]
) -> list[Config]:
    """Each setting's config, reading one copy of each checkpoint however the original changes."""
    first: dict[str, tuple[Manifest, Config]] = {}  # The first run to have each name.
    for setting in settings:
        for manifest in map(Manifest.read, plan.runs(setting)):
            for name, digest in (manifest.inputs or {}).items():
                other, _ = first.setdefault(name, (manifest, setting.config))
                if (other.inputs or {})[name] != digest:
                    raise InputError(
                        f"{name} changed between the runs {other.folder} and {manifest.folder}. "
                        "Delete those that should train again, or choose another --out."
                    )
    for setting in plan.settings:  # Those not asked for now may be asked for again.
        for manifest in map(Manifest.read, plan.runs(setting)[:1]):
            for name in manifest.inputs or ():
                first.setdefault(name, (manifest, setting.config))

    files: dict[str, Path] = {}
    originals = {name: s.config.file(name) for s in settings for name in s.config.checkpoints}
    for number, (name, original) in enumerate(originals.items()):
        if name in first:
            manifest, config = first[name]
            files[name] = manifest.with_copies(config).file(name)
            if not filecmp.cmp(files[name], original, shallow=False):
                on_notice(
                    f"{name} has changed since this sweep began, so its runs use the old one."
                )
        else:
            (folder := scratch / str(number)).mkdir()
            files[name] = Path(shutil.copyfile(original, folder / original.name))
    return [setting.config.with_files(files) for setting in settings]
