"""Reading a config.

Its values come from three places, each of which overrules the one before: the schema's defaults,
a file, and `--set`. The file is the user's own, a shipped config, or a run's run.json.
"""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from agents.loading import looks_like_a_path
from agents.networks.registry import OPTIONS
from agents.shipped import shipped
from gin_env.common.errors import InputError, find_name, unknown
from gin_env.common.files import PathLike, user_path
from gin_env.common.text import decode_text
from train import migrations
from train.config import start_from
from train.config.manifest import MANIFEST, Manifest
from train.config.opponents import with_files_found
from train.config.overrides import (
    OTHER_BUDGET,
    WINDOWS_PATHS,
    Override,
    apply,
    name_in,
    read_override,
    read_toml,
)
from train.config.schema import DEFAULT_MODEL, PARTS, Config
from train.config.spelling import model_in, respell, respell_agents, rules_mix, store_model
from train.config.validation import validate

MAX_BYTES = 64 * 1024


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
    left_to_us: tuple[str, ...] = ()  # As in `Sources`.
    manifest: Manifest | None = None

    @classmethod
    def read(cls, source: PathLike) -> Self:
        path = _find(os.fspath(source))
        text = _text_of(path)
        if path.name == MANIFEST or text.lstrip().startswith("{"):  # No TOML begins so.
            manifest = Manifest.read(path)
            return cls(path, manifest.values, False, manifest.left_to_us, manifest)
        try:
            values = respell(read_toml(text))
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"{path} is not valid TOML: {error}. Write numbers like 0.5 and 1_000_000, and put "
                f"text in straight quotes. {WINDOWS_PATHS}"
            ) from None
        is_the_users = path not in shipped("configs", ".toml").values()
        # A shipped config with no start_from of its own has schedules for random weights.
        chosen = values.get("ppo") if is_the_users or "start_from" in values else None
        left = [k for k in start_from.SCHEDULES if not (isinstance(chosen, dict) and k in chosen)]
        return cls(path, values, is_the_users, tuple(left))

    def with_overrides(
        self, overrides: Iterable[str], classes: Iterable[str], *, renumber: bool = True
    ) -> Config:
        """With `renumber`, a start from `champion` is from the newest that fits the model."""
        changes = [read_override(each) for each in overrides]
        values = self._values_not_replaced_by(changes)
        if renumber and self.is_the_users and values.get("start_from") == migrations.CHAMPION:
            values["start_from"] = migrations.champion_that_fits(model_in(values))
        _apply_all(values, changes, self.path)
        if isinstance(start := values.get("start_from"), str):
            parent = start_from.find_parent(start, self.manifest)
            store_model(values, start_from.model_of_parent(model_in(values), parent))
        else:
            store_model(values, {"name": DEFAULT_MODEL} | model_in(values))

        overridden = [key for change in changes for key in change.dotted_keys]
        left_to_us = tuple(key for key in self.left_to_us if f"ppo.{key}" not in overridden)
        config = validate(values, self.path, overridden).with_sources(left_to_us=left_to_us)
        if config.start_from is not None:
            config = start_from.with_gentle_schedules(config)
        config = convert_settings(config, changes)
        for name in unnamed_agents(config, changes, classes):
            raise InputError(
                f"{self.path} names the class or program {name}, but a file may not cause an "
                f"import. If you trust it, name it on the command line: --opponent {name}"
            )
        if self.manifest:
            kept = [k for k in PARTS if name_in(values.get(k)) == name_in(self.values.get(k))]
            modules = {kind: self.manifest.modules[kind] for kind in kept}
            config = self.manifest.with_copies(config).with_sources(modules=modules)
        return with_files_found(config)

    def as_release_0_3_read_it(self, overrides: Sequence[str], classes: Iterable[str]) -> Config:
        """With the defaults of that release, so that a sweep that it began can go on."""
        values = dict(self.values)
        store_model(values, model_in(values))
        values = migrations.config_of_an_old_sweep(
            values,
            is_quick=self.path == shipped("configs", ".toml")["quick"],
            sets_start=not self.manifest
            and any(read_override(each).key == "start_from" for each in overrides),
        )
        old = replace(self, values=values, left_to_us=())
        return old.with_overrides(overrides, classes, renumber=False)

    def _values_not_replaced_by(self, changes: Sequence[Override]) -> dict[str, Any]:
        """An override that names another model, objective or reward drops the file's settings."""
        in_file = {
            "model": name_in(model_in(self.values)) or DEFAULT_MODEL,
            "objective": name_in(self.values.get("objective")) or "ppo",
            "reward": name_in(self.values.get("reward")) or "win",
        }
        named = {c.key: name_in(c.value) for c in changes if c.key in PARTS and name_in(c.value)}
        dropped = {kind for kind, name in named.items() if name != in_file[kind]}
        # A checkpoint names a model too. The user's own [model] may hold settings for it.
        has_a_start = any(change.key == "start_from" for change in changes)
        if has_a_start and (in_file["model"] == OPTIONS or not self.is_the_users):
            dropped.add("model")
        if "model" in dropped:
            dropped.add("network")
        return {key: value for key, value in self.values.items() if key not in dropped}


def with_budget(config: Config, changes: Sequence[Override]) -> Config:
    """A run's config with another budget, which is all that can change once it has begun."""
    values = {key: value for key, value in config.model_dump().items() if value is not None}
    _apply_all(values, changes, MANIFEST)
    changed = validate(values, "--set")
    for key, value in changed:
        if key not in OTHER_BUDGET and value != getattr(config, key):
            raise InputError(
                f"A resumed run can change only steps or minutes, not {key}. For that, start a new "
                f"run from its {MANIFEST}, with --set start_from=FOLDER."
            )
    return config.model_copy(update={key: getattr(changed, key) for key in OTHER_BUDGET})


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
    named = {*classes, *(name for change in changes for name in change.names)}
    return [name for name in config.external_agents if name not in named]


def _find(name: str) -> Path:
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
    try:
        return re.sub(r"\r\n?", "\n", decode_text(data)).replace("\N{NO-BREAK SPACE}", " ")
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _apply_all(values: dict[str, Any], changes: Sequence[Override], source: object) -> None:
    _fold(values, source)
    for change in changes:
        apply(change, values)
        _fold(values, "--set")


def _fold(values: dict[str, Any], source: object) -> None:
    """Bring what can be said in two places into one, so that the next override finds it there."""
    store_model(values, model_in(values))
    if isinstance(values.get("rules"), dict):
        try:
            values["rules"] = rules_mix(values["rules"])
        except InputError as error:
            raise InputError(f"{source}: rules: {error}") from None
