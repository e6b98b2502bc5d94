"""Reading a config.

Its values come from three places, each of which overrules the one before: the schema's defaults,
a file, and `--set`. The file is the user's own, a shipped config, or a run's run.json.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from agents.loading import (
    find_checkpoint,
    is_onnx,
    looks_like_a_path,
    names_a_class,
    read_checkpoint,
)
from agents.networks.registry import OPTIONS
from agents.scripted.levels import LEVELS
from agents.shipped import shipped
from gin_env.common.errors import InputError, find_name, unknown
from gin_env.common.files import PathLike, user_path
from gin_env.common.text import decode_text
from train import migrations
from train.config.manifest import MANIFEST, Manifest
from train.config.overrides import (
    Override,
    apply,
    names_another,
    names_in,
    read_override,
    read_toml,
)
from train.config.schema import DEFAULT_MODEL, Config, Sources, validate, with_model
from train.config.spelling import agent_names, fold, respell, respell_agents

MAX_BYTES = 64 * 1024
GENTLE_RATE = 1e-4  # The learning rate of a run that starts from a checkpoint.
_DEFAULT_PARTS = {"model": DEFAULT_MODEL, "objective": "ppo", "reward": "win"}
_WINDOWS_PATHS = "Put a Windows path in 'single quotes', or write it with /."


def load_config(
    source: PathLike, overrides: Iterable[str] = (), *, classes: Iterable[str] = ()
) -> Config:
    """Read a TOML file, a shipped config or a run.json, and apply overrides like "ppo.clip=0.1".

    A file may not run code, so a class or program that only the file names must be in `classes`.
    """
    return ConfigFile.read(source).with_overrides(overrides, classes)


@dataclass(frozen=True)
class ConfigFile:
    """A file's plain values, spelt correctly but not yet checked."""

    path: Path
    values: dict[str, Any]
    is_the_users: bool  # Or else we wrote it: it is a shipped config or a run.json.
    sources: Sources
    manifest: Manifest | None = None

    @classmethod
    def read(cls, source: PathLike) -> Self:
        path = _find_config(os.fspath(source))
        text = _text_of(path)
        if path.name == MANIFEST or text.lstrip().startswith("{"):  # No TOML begins so.
            manifest = Manifest.read(path)
            config = manifest.config()
            return cls(path, config.plain(), False, config.sources, manifest)
        try:
            values = read_toml(text)
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"{path} is not valid TOML: {error}. Write numbers like 0.5 and 1_000_000, and put "
                f"text in straight quotes. {_WINDOWS_PATHS}"
            ) from None
        with _blaming(path):
            values = respell(values)
        is_the_users = path not in shipped("configs", ".toml").values()
        # A shipped config with no start_from of its own has schedules for random weights.
        chosen = values.get("ppo", {}) if is_the_users or "start_from" in values else {}
        left_to_us = tuple(key for key in ("learning_rate", "entropy") if key not in chosen)
        return cls(path, values, is_the_users, Sources(left_to_us=left_to_us))

    def with_overrides(
        self, overrides: Iterable[str], classes: Iterable[str], *, renumber: bool = True
    ) -> Config:
        """With `renumber`, a start from `champion` is from the newest that fits the model."""
        with _blaming("--set"):
            changes = [read_override(each) for each in overrides]
        values = self._values_kept_by(changes)
        if renumber and self.is_the_users and values.get("start_from") == migrations.CHAMPION:
            values["start_from"] = migrations.champion_that_fits(values.get("model", {}))
        with _blaming("--set"):
            for change in changes:
                apply(change, values)

        overridden = [key for change in changes for key in change.dotted_keys]
        config = validate(with_model(values, self._whole_model(values)), self.path, overridden)
        config = convert_settings(config, changes)
        for name in unnamed_agents(config, changes, classes):
            raise InputError(
                f"{self.path} names the class or program {name}, but a file may not cause an "
                f"import. If you trust it, name it on the command line: --opponent {name}"
            )
        # Each checkpoint is found now, since the current folder may change before the run starts.
        files = {name: self._find(name) for name in config.checkpoints}
        left = tuple(key for key in self.sources.left_to_us if f"ppo.{key}" not in overridden)
        config = config.with_sources(files=files, modules=self.sources.modules, left_to_us=left)
        return config if config.start_from is None else _with_gentle_schedules(config)

    def as_release_0_3_read_it(self, overrides: Sequence[str], classes: Iterable[str]) -> Config:
        """With the defaults of that release, so that a sweep that it began can go on."""
        values = self._values_kept_by([])
        values = migrations.config_of_an_old_sweep(
            with_model(values, values.get("model", {})),
            is_quick=self.path == shipped("configs", ".toml")["quick"],
            sets_start=not self.manifest
            and any(read_override(each).key == "start_from" for each in overrides),
        )
        old = replace(self, values=values, sources=replace(self.sources, left_to_us=()))
        return old.with_overrides(overrides, classes, renumber=False)

    def _values_kept_by(self, changes: Sequence[Override]) -> dict[str, Any]:
        """An override that names another model, objective or reward drops the file's settings."""
        values = dict(self.values)
        with _blaming(self.path):
            fold(values)
        last_named = {c.key: c.value for c in changes if f"{c.key}.name" in c.dotted_keys}
        for kind, default in _DEFAULT_PARTS.items():
            if names_another({"name": default} | values.get(kind, {}), last_named.get(kind, {})):
                values.pop(kind, None)
        # A checkpoint names a model too. The user's own [model] may hold settings for it.
        is_options = values.get("model", {}).get("name", DEFAULT_MODEL) == OPTIONS
        if any(c.key == "start_from" for c in changes) and (is_options or not self.is_the_users):
            values.pop("model", None)
        return values

    def _whole_model(self, values: dict[str, Any]) -> dict[str, Any]:
        """What a config leaves out about the model of `start_from` is as that has it."""
        model: dict[str, Any] = values.get("model", {})
        if not isinstance(start := values.get("start_from"), str):
            return {"name": DEFAULT_MODEL} | model
        if start in LEVELS or names_a_class(start) or is_onnx(start):
            raise InputError(
                f"start_from needs a checkpoint, and {start} is not one. To learn from its moves "
                f"instead: --set objective=imitate --set objective.teacher={start}"
            )
        parents = read_checkpoint(str(self._find(start))).model_config.model_dump() if model else {}
        return model if names_another(parents, model) else parents | model

    def _find(self, name: str) -> Path:
        """The file of a checkpoint. For a run.json, that is the run's own copy."""
        if self.manifest and name in self.manifest.inputs:
            return self.manifest.find(name)
        if re.search(r"[\b\t\n\f\r]", name):
            cause = "Between double quotes, a backslash begins an escape."
            raise InputError(f"There is no checkpoint at {name!r}. {cause} {_WINDOWS_PATHS}")
        if not (name in agent_names() or looks_like_a_path(name) or os.path.exists(name)):  # noqa: PTH110
            raise unknown("agent", name, agent_names())
        try:
            return find_checkpoint(name).absolute()
        except OSError:  # The name is too long for a path.
            raise InputError(f"There is no checkpoint at {name}.") from None


def _with_gentle_schedules(config: Config) -> Config:
    """The usual ones would undo what a checkpoint has learned. A user's own value stands."""
    ppo = config.ppo
    gentle = {
        "learning_rate": min(ppo.learning_rate, GENTLE_RATE),
        "entropy": min(ppo.entropy, ppo.final_entropy),
    }
    lowered = {key: value for key, value in gentle.items() if key in config.sources.left_to_us}
    return config.model_copy(update={"ppo": ppo.model_copy(update=lowered)})


def convert_settings(config: Config, changes: Sequence[Override] = ()) -> Config:
    """Check and convert the settings of each part that is registered by now, by its signature."""
    texts = {(change.key, change.inner_key): change.text for change in changes}
    for registry, part in config.parts.items():
        if part.settings and registry.knows(part.name):
            signature = registry.settings(part.name)
            converted = {
                key: signature.convert(key, value, texts.get((registry.kind, key)))
                for key, value in part.settings.items()
            }
            if part is config.objective and config.teacher and "teacher" in converted:
                converted["teacher"] = respell_agents(converted["teacher"])
            config = config.model_copy(update={registry.kind: part.model_copy(update=converted)})
    return config


def unnamed_agents(
    config: Config, changes: Sequence[Override], classes: Iterable[str]
) -> list[str]:
    """The classes and programs in `config` that the caller has not named, and so may not run."""
    named = {*classes, *names_in([change.value for change in changes])}
    return [name for name in config.external_agents if name not in named]


def _find_config(name: str) -> Path:
    configs = shipped("configs", ".toml")
    if (path := user_path(name)).is_file():
        return path
    if name in configs:
        return configs[name]
    if (path / MANIFEST).is_file():
        raise InputError(f"{name} is a run. --resume it, or start it anew from {path / MANIFEST}.")
    if alike := find_name(name, configs):
        return configs[alike]
    if looks_like_a_path(name):
        raise InputError(f"There is no config file at {name}.")
    raise unknown("config", name, configs)


def _text_of(path: Path) -> str:
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES // 1024} KB, so it is not a config.")
    with _blaming(path):
        return re.sub(r"\r\n?", "\n", decode_text(data)).replace("\N{NO-BREAK SPACE}", " ")


@contextmanager
def _blaming(source: object) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
