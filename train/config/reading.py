"""Reading a config: from TOML or a run's run.json, and then from `--set`."""

import copy
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from agents.loading import built_in_names, looks_like_a_path, names_a_class
from agents.neural.registry import OPTIONS
from agents.scripted.levels import LEVELS
from agents.shipped import shipped
from gin_env.errors import InputError, unknown
from train.config.checks import check_headings, problems, validate
from train.config.manifest import MANIFEST, Manifest
from train.config.mixes import MIXES, default_mix, move_the_built_in_model, spell_out
from train.config.schema import PAST, SELF, START, VARIED, Config, Ppo
from train.config.text import parse_toml, parse_value, read_text

_OTHER_BUDGET = {"steps": "minutes", "minutes": "steps"}
_ONWARD_RATE = 1e-4  # A learning rate at which a trained network keeps its strength.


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
    overrides = list(overrides)
    _make_way(values, dict(map(_split, overrides)), is_a_recipe=manifest is None)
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
    spell_out(values, path)
    return values, None


def _classes_named(values: Mapping[str, Any]) -> set[str]:
    evaluation = values.get("evaluation")
    groups = [values.get("opponents"), isinstance(evaluation, dict) and evaluation.get("opponents")]
    names = (str(name) for group in groups if isinstance(group, dict | list) for name in group)
    return set(filter(names_a_class, names))


def _make_way(values: dict[str, Any], overrides: dict[str, str], *, is_a_recipe: bool) -> None:
    """Drop what the file says of a model that the overrides replace."""
    model = values.get("model")
    name = overrides.get("model.name") or overrides.get("model")
    if name and _unquoted(name) != (model.get("name") if isinstance(model, dict) else OPTIONS):
        values.pop("network", None)
        values.pop("model", None)
    if "start_from" not in overrides:
        return
    values.pop("network", None)
    ppo = values.setdefault("ppo", {})
    if is_a_recipe and "start_from" not in values:
        # Its schedules are for random weights, and would undo what the checkpoint has learned.
        with suppress(ValidationError):  # That is reported later.
            said = Ppo.model_validate(ppo)
            ppo["learning_rate"] = min(said.learning_rate, _ONWARD_RATE)
            ppo["final_learning_rate"] = min(said.final_learning_rate, _ONWARD_RATE)
            ppo["entropy"] = min(said.entropy, said.final_entropy)


def _split(override: str) -> tuple[str, str]:
    """A name in a mix may hold "=", as rules do. Its share comes last."""
    is_a_share = override.lstrip().startswith(tuple(f"{mix}." for mix in MIXES))
    key, equals, text = override.rpartition("=") if is_a_share else override.partition("=")
    if not (key.strip() and equals):
        raise InputError(f"Write an override as key=value, such as seed=1, not {override!r}.")
    return key.strip(), text.strip()


def _unquoted(text: str) -> str:
    return re.sub(r"""^(["'])(.*)\1$""", r"\2", text)


def _overridden(stored: dict[str, Any], overrides: Iterable[str], source: object) -> Config:
    """A mistake is blamed on the file only if the file has it too."""
    values = copy.deepcopy(stored)
    for override in overrides:
        _apply(override, values)
    move_the_built_in_model(values)
    if (found := problems(values)) and found[0] not in (before := problems(stored)):
        source = f"{source} with --set" if before else "--set"
    return validate(values, source)


def _apply(override: str, values: dict[str, Any]) -> None:
    key, text = _split(override)
    if key == "steps" and re.fullmatch(r"\d{1,3}(,\d{3})+", text):
        text = text.replace(",", "")
    value = parse_value(text, f"--set {key}")
    if key == "start_from" and not isinstance(value, str):
        value = text  # A folder may be called 007.
    section, dot, name = key.partition(".")
    if not dot:
        values[key] = value
        values.pop(_OTHER_BUDGET.get(key, ""), None)
    elif isinstance(values.setdefault(section, default_mix(section)), dict):
        if key == "evaluation.opponents" and isinstance(value, str):
            value = [each.strip() for each in value.strip("[]").split(",")]
        values[section][_unquoted(name)] = value
    else:
        raise InputError(f"Cannot set {key}: {section} is a single value, not a table.")
    spell_out(values, "--set")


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
                known = [SELF, PAST, START, VARIED, *built_in_names()]
                raise unknown("agent", name, known) from None
            raise
    return config.with_files(files)
