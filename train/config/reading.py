"""Reading a config: from TOML or a run's run.json, and then from `--set`."""

import copy
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from agents.loading import (
    built_in_names,
    looks_like_a_path,
    names_a_class,
    read_checkpoint,
)
from agents.networks.registry import OPTIONS
from agents.scripted.levels import LEVELS
from agents.shipped import shipped
from gin_env.common.errors import InputError, find_name, unknown
from train.config.champions import CHAMPION
from train.config.checks import check_headings, problems, validate
from train.config.manifest import MANIFEST, Manifest
from train.config.overrides import OTHER_BUDGET, Override, apply, make_way, read_override
from train.config.schema import PAST, SELF, START, Config
from train.config.spelling import agent_names, move_the_built_in_model, respelt, spell_out
from train.config.text import parse_toml, read_text


def load_config(
    source: str | os.PathLike[str], overrides: Iterable[str] = (), *, classes: Iterable[str] = ()
) -> Config:
    """Read a TOML file, a shipped config or a run.json, and apply overrides like "ppo.clip=0.1".

    Any `my_module:MyAgent` in the file must be named in `classes`.
    """
    path = find_config(os.fspath(source))
    values, manifest = _read(path)
    for name in sorted(_classes_named(values) - set(classes)):
        raise InputError(
            f"{path} names the class {name}, but a file may not cause an import. "
            f"Name it on the command line: --opponent {name}"
        )
    changes = list(map(read_override, overrides))
    make_way(values, changes, is_a_recipe=manifest is None)
    config = _overridden(values, changes, path)
    config = _with_files_found(manifest.with_copies(config) if manifest else config)
    return _in_the_parents_shape(config) if any(c.key == "start_from" for c in changes) else config


def classes_in(source: str) -> set[str]:
    """The users' classes that a config's file names."""
    return _classes_named(_read(find_config(source))[0])


def with_budget(config: Config, overrides: Iterable[str]) -> Config:
    """A run's config with another budget, which is all that can change once it has begun."""
    changed = _overridden(
        config.model_dump(exclude_none=True), map(read_override, overrides), MANIFEST
    )
    for key, value in changed:
        if key not in OTHER_BUDGET and value != getattr(config, key):
            raise InputError(
                f"A resumed run can change only steps or minutes, not {key}. For that, start a new "
                f"run from its {MANIFEST}, with --set start_from=FOLDER."
            )
    return changed


def find_config(name: str) -> Path:
    configs = shipped("configs", ".toml")
    if (path := Path(name).expanduser()).is_file():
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


def _read(path: Path) -> tuple[dict[str, Any], Manifest | None]:
    text = read_text(path)
    if path.name == MANIFEST or text.lstrip().startswith("{"):  # No TOML begins so.
        manifest = Manifest.read(path)
        return manifest.settings, manifest
    check_headings(values := respelt(parse_toml(text, path)), path)
    spell_out(values, path)
    return values, None


def _classes_named(values: Mapping[str, Any]) -> set[str]:
    evaluation = values.get("evaluation")
    groups = [values.get("opponents"), isinstance(evaluation, dict) and evaluation.get("opponents")]
    objective = values.get("objective")
    groups.append([objective.get("teacher")] if isinstance(objective, dict) else None)
    names = (str(name) for group in groups if isinstance(group, dict | list) for name in group)
    return set(filter(names_a_class, names))


def _overridden(stored: dict[str, Any], overrides: Iterable[Override], source: object) -> Config:
    """A mistake is blamed on the file only if the file has it too."""
    values = copy.deepcopy(stored)
    for override in overrides:
        apply(override, values)
    move_the_built_in_model(values)
    if (found := problems(values)) and found[0] not in (before := problems(stored)):
        source = f"{source} with --set" if before else "--set"
    return validate(values, source)


def _in_the_parents_shape(config: Config) -> Config:
    """The file's [network] has gone, so what the overrides leave unsaid is as start_from has it."""
    if config.network is None:
        return config
    if config.start_from == CHAMPION and "features" not in config.network.model_fields_set:
        return config  # Only a whole shape may make `champion` mean the first one.
    parent = read_checkpoint(str(config.file(str(config.start_from)))).design
    if parent.name != OPTIONS:
        return config
    said = config.network.model_dump(exclude_unset=True)
    return config.model_copy(update={"network": parent.shape.model_copy(update=said)})


def _with_files_found(config: Config) -> Config:
    """Check each agent's name, and find its file while the current folder is the user's."""
    start = config.start_from
    if start is not None and (start in LEVELS or names_a_class(start)):
        raise InputError(f"start_from needs a checkpoint, and {start} is not one.")
    for name in {SELF, PAST} & set(config.evaluation.opponents):
        raise unknown("agent", name, [START, *built_in_names()])
    files = {}
    for name in config.checkpoints:
        try:
            files[name] = config.file(name).absolute()
        except InputError:
            if name in config.opponents and not (looks_like_a_path(name) or os.path.exists(name)):  # noqa: PTH110
                raise unknown("agent", name, agent_names()) from None
            raise
    return config.with_files(files)
