"""Reading a config from TOML and `--set`, with one clear message for each kind of mistake."""

import codecs
import os
import re
import tomllib
import typing
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from agents.files import too_new
from agents.levels import LEVELS
from agents.loading import built_in_names, find_checkpoint, looks_like_a_path, names_a_class
from agents.shipped import shipped
from gin_env.errors import InputError, unknown
from train.config import PAST, SELF, START, VERSION, Config

MAX_BYTES = 64 * 1024
_OTHER_BUDGET = {"steps": "minutes", "minutes": "steps"}
_MIXES = ("rules", "opponents")


def load_config(source: str | os.PathLike[str], overrides: Iterable[str] = ()) -> Config:
    """Read a TOML file or a shipped config, and apply overrides such as "ppo.clip=0.1"."""
    path = find_config(os.fspath(source))
    try:
        values = tomllib.loads(_read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        hint = " Put a Windows path in 'single quotes'." if "\\" in _read_text(path) else ""
        raise InputError(f"{path} is not valid TOML: {error}.{hint}") from None
    _spell_out_mixes(values)
    for name in filter(names_a_class, _agents_named(values)):
        raise InputError(
            f"{path} names the class {name}, but a file may not cause an import. "
            f"Name it on the command line: --opponent {name}"
        )
    for override in overrides:
        _apply(override, values)
    return _with_names_checked(validate(values, str(path)))


def find_config(name: str) -> Path:
    configs = shipped("configs", ".toml")
    if Path(name).expanduser().is_file():
        return Path(name).expanduser()
    if name in configs:
        return configs[name]
    if looks_like_a_path(name):
        raise InputError(f"There is no config file at {name}.")
    raise unknown("config", name, configs)


def validate(values: object, source: str) -> Config:
    version = values.get("version") if isinstance(values, dict) else None
    if isinstance(version, int | float) and version > VERSION:
        raise too_new(source, "config", version, VERSION)
    try:
        return Config.model_validate(values)
    except ValidationError as errors:
        # A misspelt key often causes the other errors, so it goes first.
        error = min(errors.errors(), key=lambda error: error["type"] != "extra_forbidden")
    key = ".".join(map(str, error["loc"]))
    if error["type"] == "extra_forbidden":
        problem = _unknown_key(key)
    elif key:
        wanted = error["msg"].removeprefix("Input ").partition(" or instance of")[0]
        problem = f"{key} {wanted[0].lower()}{wanted[1:]}, not {error['input']!r}."
    else:
        problem = error["msg"].removeprefix("Value error, ").removesuffix(".") + "."
    raise InputError(f"{source}: {problem}")


def _unknown_key(key: str) -> str:
    keys = _keys(Config)
    section, _, name = key.rpartition(".")
    for misplaced in (each for each in keys if each.rpartition(".")[2] == name):
        return f"Unknown key {key!r}. Did you mean {misplaced!r}?"
    siblings = [each for each in keys if each.rpartition(".")[0] == section]
    return str(unknown("key", key, siblings if section else keys))


def _keys(model: type[BaseModel], prefix: str = "") -> list[str]:
    keys = []
    for name, field in model.model_fields.items():
        keys.append(prefix + name)
        for kind in (field.annotation, *typing.get_args(field.annotation)):
            if isinstance(kind, type) and issubclass(kind, BaseModel):
                keys += _keys(kind, f"{prefix}{name}.")
    return keys


def _read_text(path: Path) -> str:
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES // 1024} KB, so it is not a config.")
    utf_16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))  # As PowerShell saves.
    try:
        text = data.decode("utf-16" if utf_16 else "utf-8-sig")
    except UnicodeDecodeError:
        text = data.decode("cp1252", errors="replace")  # As an older Notepad saves.
    return re.sub(r"\r\n?", "\n", text).replace("\N{NO-BREAK SPACE}", " ")


def _spell_out_mixes(values: dict[str, Any]) -> None:
    """A mix may be one name, or a list of names with equal shares."""
    for key in _MIXES:
        mix = [values[key]] if isinstance(values.get(key), str) else values.get(key)
        if isinstance(mix, list) and all(isinstance(name, str) for name in mix):
            values[key] = dict.fromkeys(mix, 1.0)


def _agents_named(values: Mapping[str, Any]) -> list[str]:
    evaluation = values.get("evaluation")
    groups = [values.get("opponents"), isinstance(evaluation, dict) and evaluation.get("opponents")]
    return [str(name) for group in groups if isinstance(group, dict | list) for name in group]


def _apply(override: str, values: dict[str, Any]) -> None:
    key, equals, text = (part.strip() for part in override.partition("="))
    if not (key and equals):
        raise InputError(f"Write an override as key=value, such as seed=1, not {override!r}.")
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        value = text  # The shell has eaten the quotes.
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


def _with_names_checked(config: Config) -> Config:
    """Check each agent's name, and make paths absolute so that the run resumes from any folder."""
    evaluated = [_agent(name, (START,)) for name in config.evaluation.opponents]
    changes = {
        "opponents": {_agent(k, (SELF, PAST, START)): v for k, v in config.opponents.items()},
        "evaluation": config.evaluation.model_copy(update={"opponents": evaluated}),
    }
    if config.start_from is not None:
        if config.start_from in LEVELS or names_a_class(config.start_from):
            raise InputError(f"start_from needs a checkpoint, and {config.start_from} is not one.")
        changes["start_from"] = _agent(config.start_from, ())
    return config.model_copy(update=changes)


def _agent(name: str, special: tuple[str, ...]) -> str:
    names = [*special, *built_in_names()]
    if name in names or names_a_class(name):
        return name
    if not (looks_like_a_path(name) or Path(name).exists()):
        raise unknown("agent", name, names)
    return str(find_checkpoint(name).resolve())
