"""A run's run.json, and the copies that its folder keeps of the checkpoints that it names."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, Field, ValidationError

from agents.loading import ONNX_SUFFIX, SUFFIX, find_checkpoint, is_onnx
from agents.shipped import shipped
from gin_env.common.errors import InputError
from gin_env.common.files import read_json, write_atomically, write_json
from train import migrations
from train.config.schema import Config, validate

FORMAT = "gin-run"
VERSION = 1
MANIFEST, INPUTS = "run.json", "inputs"
_MODULE_KEYS = {"model": "module", "objective": "objective_module", "reward": "reward_module"}

Digest = Annotated[str, Field(pattern="^[0-9a-f]{16}$")]


class Manifest(BaseModel):
    path: Path
    values: dict[str, Any] = Field(alias="config")
    # The digest of each checkpoint, which is also its copy's name.
    inputs: dict[str, Digest] = migrations.INPUTS_OF_A_0_1_RUN
    extended: bool = False  # Whether it has been resumed with another budget.
    # The rest are for `Sources`. A value is no longer left to us once someone has edited it.
    left_to_us: dict[str, float] = {}
    model_module: str | None = Field(default=None, alias="module")
    objective_module: str | None = None
    reward_module: str | None = None

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate(read_json(path, FORMAT, VERSION) | {"path": path})
        except ValidationError as error:
            key = error.errors()[0]["loc"][0]
            raise InputError(f"{path} is damaged: its {key} cannot be read.") from None

    def config(self) -> Config:
        """The run's config. Its checkpoints are not looked for until `with_copies`."""
        config = validate(migrations.stored_config(self.values), self.path)
        modules = {
            (registry.kind, part.name): getattr(self, f"{registry.kind}_module")
            for registry, part in config.parts.items()
        }
        unedited = [key for key, value in config.ppo if self.left_to_us.get(key) == value]
        return config.with_sources(modules=modules, left_to_us=tuple(unedited))

    def with_copies(self, config: Config) -> Config:
        """`config`, with each name standing for the checkpoint that it did when the run began."""
        kept = [name for name in config.checkpoints if name in self.inputs]
        return config.with_files({name: self.find(name) for name in kept})

    def find(self, name: str) -> Path:
        """The run's copy of a checkpoint or, if that is lost, another file with the same bytes."""
        copy = _copy_in(self.path.parent, name, self.inputs[name])

        def candidates() -> Iterator[Path]:
            yield copy.absolute()
            with suppress(InputError, OSError):
                yield find_checkpoint(name).absolute()
            yield from shipped("checkpoints", SUFFIX).values()

        for file in candidates():
            if file.is_file() and digest_of(file) == self.inputs[name]:
                return file
        raise InputError(
            f"{copy}, the run's copy of {name}, is missing or changed. Put that checkpoint there."
        )


def write_manifest(folder: Path, config: Config, *, is_extended: bool = False) -> Config:
    """Copy the config's checkpoints into `folder`, and store it. The result reads the copies."""
    inputs = {name: digest_of(config.file(name)) for name in config.checkpoints}
    copies = {name: _copy_in(folder, name, digest) for name, digest in inputs.items()}
    for name, copy in copies.items():
        if not (copy.exists() and digest_of(copy) == inputs[name]):
            copy.parent.mkdir(exist_ok=True)
            write_atomically(copy, config.file(name).read_bytes())
    stored = {"config": config.model_dump(), "inputs": inputs, "extended": is_extended}
    modules = {_MODULE_KEYS[r.kind]: r.home_of(part.name) for r, part in config.parts.items()}
    left_to_us = config.ppo.model_dump(include=set(config.sources.left_to_us))
    write_json(folder / MANIFEST, FORMAT, VERSION, stored | modules | {"left_to_us": left_to_us})
    return config.with_files(copies)


def digest_of(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()[:16]


def suffix_of(name: str) -> str:
    """For a copy of the file that `name` stands for. An ONNX file is known by its suffix."""
    return ONNX_SUFFIX if is_onnx(name) else SUFFIX


def _copy_in(folder: Path, name: str, digest: str) -> Path:
    return folder / INPUTS / f"{digest}{suffix_of(name)}"
