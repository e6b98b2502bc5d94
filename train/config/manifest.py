"""A run's run.json, and the copies that its folder keeps of the checkpoints that it names."""

import hashlib
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from agents.files import check_format, write_atomically
from agents.loading import SUFFIX, find_checkpoint
from agents.neural.registry import home_of
from gin_env.errors import InputError
from train.config.schema import CHAMPION, FIRST_CHAMPION, Config
from train.config.text import parse_json, read_text

FORMAT = "gin-run"
VERSION = 1
MANIFEST, INPUTS = "run.json", "inputs"
DIGEST = "[0-9a-f]{16}"


@dataclass(frozen=True)
class Manifest:
    folder: Path
    settings: dict[str, Any]
    # For each checkpoint's name, the digest that names its copy. Release 0.1 kept no copies.
    inputs: Mapping[str, str] | None
    module: object = None  # Where its model came from. Never imported.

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
        return cls(file.parent, settings, inputs, stored.get("module"))

    def with_copies(self, config: Config) -> Config:
        """`config`, with each name standing for the checkpoint that it did when the run began."""
        if self.inputs is None and CHAMPION in config.checkpoints:
            return config.with_files({CHAMPION: find_checkpoint(FIRST_CHAMPION)})
        kept = [name for name in config.checkpoints if name in (self.inputs or ())]
        if config.model and config.model.model_dump() == self.settings.get("model"):
            config = config.with_model_home(self.module)
        return config.with_files({name: self._find(name, config) for name in kept})

    def _find(self, name: str, config: Config) -> Path:
        digest = (self.inputs or {})[name]
        copy = _copy(self.folder, digest)
        for find in (copy.absolute, lambda: config.file(name)):  # An unchanged original will do.
            with suppress(OSError, InputError):
                if _digest((file := find()).read_bytes()) == digest:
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
    if config.model:
        stored["module"] = home_of(config.model.name)
    _write_if_changed(folder / MANIFEST, json.dumps(stored, indent=2).encode() + b"\n")
    return config.with_files({name: _copy(folder, digest) for name, digest in inputs.items()})


def _write_if_changed(path: Path, data: bytes) -> None:
    if not (path.exists() and path.read_bytes() == data):
        write_atomically(path, data)


def _copy(folder: Path, digest: str) -> Path:
    return folder / INPUTS / f"{digest}{SUFFIX}"


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
