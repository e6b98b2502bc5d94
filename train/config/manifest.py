"""A run's run.json, and the copies that its folder keeps of the checkpoints that it names."""

import hashlib
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from agents.loading import SUFFIX
from gin_env.common.errors import InputError
from gin_env.common.files import check_format, write_atomically
from train.config.champions import CHAMPION, champion_reading, champion_that
from train.config.schema import Config
from train.config.text import parse_json, read_text

FORMAT = "gin-run"
VERSION = 1
MANIFEST, INPUTS = "run.json", "inputs"
DIGEST = "[0-9a-f]{16}"
_HOME_KEYS = {"model": "module", "objective": "objective_module", "reward": "reward_module"}


@dataclass(frozen=True)
class Manifest:
    folder: Path
    settings: dict[str, Any]
    # For each checkpoint's name, the digest that names its copy. Release 0.1 kept no copies.
    inputs: Mapping[str, str] | None
    homes: Mapping[str, object]  # Where its model, objective and reward came from. Never imported.

    @classmethod
    def read(cls, file: Path) -> Self:
        stored = parse_json(read_text(file), file)
        check_format(stored, file, FORMAT, VERSION)
        settings, inputs = stored.get("config"), stored.get("inputs")
        if not isinstance(settings, dict):
            raise InputError(f"{file} is damaged: it holds no config.")
        if inputs is not None and not (
            isinstance(inputs, dict) and all(re.fullmatch(DIGEST, str(d)) for d in inputs.values())
        ):
            raise InputError(f"{file} is damaged: its inputs are not digests.")
        for key in ("network", "model"):
            if settings.get(key) is None:  # So that an override can make it a table.
                settings.pop(key, None)
        homes = {kind: stored.get(key) for kind, key in _HOME_KEYS.items()}
        return cls(file.parent, settings, inputs, homes)

    def with_copies(self, config: Config) -> Config:
        """`config`, with each name standing for the checkpoint that it did when the run began."""
        if self.inputs is None and CHAMPION in config.checkpoints:
            return config.with_files({CHAMPION: champion_reading(1)})  # Its day had no others.
        kept = [name for name in config.checkpoints if name in (self.inputs or ())]
        files = {name: self._find(name, config) for name in kept}
        unchanged = {k: v for k, v in config.model_dump().items() if v == self.settings.get(k)}
        homes = {kind: home for kind, home in self.homes.items() if kind in unchanged}
        return config.with_files(files).with_homes(homes)

    def _find(self, name: str, config: Config) -> Path:
        digest = (self.inputs or {})[name]
        copy = _copy(self.folder, digest)

        def is_the_same(file: Path) -> bool:
            return _digest(file.read_bytes()) == digest

        # An unchanged original will do.
        for find in (copy.absolute, lambda: config.file(name), lambda: champion_that(is_the_same)):
            with suppress(OSError, InputError):
                if is_the_same(file := find()):
                    return file
        raise InputError(
            f"{copy}, the run's copy of {name}, is missing or changed. Put that checkpoint there."
        )


def write_manifest(folder: Path, config: Config) -> Config:
    """Copy in the config's checkpoints, then store it. Returns it as it reads the copies."""
    inputs = {}
    for name in config.checkpoints:
        inputs[name] = _digest(data := config.file(name).read_bytes())
        (folder / INPUTS).mkdir(exist_ok=True)
        _write_if_changed(_copy(folder, inputs[name]), data)
    stored = {"format": FORMAT, "version": VERSION, "config": config.model_dump(), "inputs": inputs}
    for registry, part in config.registered.items():
        stored[_HOME_KEYS[registry.kind]] = registry.home_of(part.name)
    _write_if_changed(folder / MANIFEST, json.dumps(stored, indent=2).encode() + b"\n")
    return config.with_files({name: _copy(folder, digest) for name, digest in inputs.items()})


def _write_if_changed(path: Path, data: bytes) -> None:
    if not (path.exists() and path.read_bytes() == data):
        write_atomically(path, data)


def _copy(folder: Path, digest: str) -> Path:
    return folder / INPUTS / f"{digest}{SUFFIX}"


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
