"""Reading a config: from TOML or a run's run.json, and then from `--set`."""

import copy
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from agents.loading import built_in_names, looks_like_a_path, names_a_class
from agents.scripted.levels import LEVELS
from agents.shipped import shipped
from gin_env.errors import InputError, unknown
from train.config.checks import check_headings, problems, validate
from train.config.manifest import MANIFEST, Manifest
from train.config.schema import PAST, SELF, START, Config
from train.config.text import parse_toml, parse_value, read_text

_OTHER_BUDGET = {"steps": "minutes", "minutes": "steps"}
_MIXES = ("rules", "opponents")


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
    config = _overridden(values, overrides, path)
    return _with_files_found(manifest.with_copies(config) if manifest else config)


def classes_in(source: str) -> set[str]:
    """The users' classes that a config's file names."""
    return _classes_named(_read(find_config(source))[0])


def with_budget(config: Config, overrides: Iterable[str]) -> Config:
    """A run's config with another budget, which is all that can change once it has begun."""
    changed = _overridden(config.model_dump(exclude_none=True), overrides, MANIFEST)
    for key, value in changed:
        if key not in _OTHER_BUDGET and value != getattr(config, key):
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
    if looks_like_a_path(name):
        raise InputError(f"There is no config file at {name}.")
    raise unknown("config", name, configs)


def _read(path: Path) -> tuple[dict[str, Any], Manifest | None]:
    text = read_text(path)
    if path.name == MANIFEST or text.lstrip().startswith("{"):  # No TOML begins so.
        manifest = Manifest.read(path)
        return manifest.settings, manifest
    check_headings(values := parse_toml(text, path), path)
    _spell_out_mixes(values)
    return values, None


def _spell_out_mixes(values: dict[str, Any]) -> None:
    """A mix may be one name, or a list of names with equal shares."""
    for key in _MIXES:
        mix = [values[key]] if isinstance(values.get(key), str) else values.get(key)
        if isinstance(mix, list) and all(isinstance(name, str) for name in mix):
            values[key] = dict.fromkeys(mix, 1.0)


def _classes_named(values: Mapping[str, Any]) -> set[str]:
    evaluation = values.get("evaluation")
    groups = [values.get("opponents"), isinstance(evaluation, dict) and evaluation.get("opponents")]
    names = (str(name) for group in groups if isinstance(group, dict | list) for name in group)
    return set(filter(names_a_class, names))


def _overridden(stored: dict[str, Any], overrides: Iterable[str], source: object) -> Config:
    """A mistake is blamed on the file only if the file has it too."""
    values = copy.deepcopy(stored)
    for override in overrides:
        _apply(override, values)
    if (found := problems(values)) and found[0] not in (before := problems(stored)):
        source = f"{source} with --set" if before else "--set"
    return validate(values, source)


def _apply(override: str, values: dict[str, Any]) -> None:
    key, equals, text = (part.strip() for part in override.partition("="))
    if not (key and equals):
        raise InputError(f"Write an override as key=value, such as seed=1, not {override!r}.")
    if key == "steps" and re.fullmatch(r"\d{1,3}(,\d{3})+", text):
        text = text.replace(",", "")
    value = parse_value(text, f"--set {key}")
    if key == "start_from" and not isinstance(value, str):
        value = text  # A folder may be called 007.
    section, dot, name = key.partition(".")
    if not dot:
        values[key] = value
        values.pop(_OTHER_BUDGET.get(key, ""), None)
    elif isinstance(values.setdefault(section, _default_mix(section)), dict):
        if key == "evaluation.opponents" and isinstance(value, str):
            value = [each.strip() for each in value.strip("[]").split(",")]
        values[section][name.strip("\"'")] = value
    else:
        raise InputError(f"Cannot set {key}: {section} is a single value, not a table.")
    _spell_out_mixes(values)


def _default_mix(section: str) -> dict[str, float]:
    return dict(Config.model_fields[section].default) if section in _MIXES else {}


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
                raise unknown("agent", name, [SELF, PAST, START, *built_in_names()]) from None
            raise
    return config.with_files(files)
