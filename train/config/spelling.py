"""A config as people type it, with its short forms and loose names, in the one way it is stored."""

import dataclasses
import os
import typing
from collections.abc import Callable, Mapping
from typing import Any

from pydantic import BaseModel

from agents.loading import built_in_names, without_search
from agents.networks.registry import OPTIONS
from gin_env.common.errors import InputError, find_name
from gin_env.core.rules import Rules, read_rule
from train.config.schema import PAST, SELF, START, VARIED, Config

MIXES = ("rules", "opponents")
NAMED = ("model", "objective", "reward")  # Each has a name, and any settings beside it.
_RULES = [field.name for field in dataclasses.fields(Rules)]


def respelt(table: Mapping[str, Any], schema: type[BaseModel] = Config) -> dict[str, Any]:
    """Whatever is not recognised stays as it is, for the checks to refuse."""
    if schema.model_config.get("extra") == "allow":  # Its keys are for the user's own code.
        return dict(table)
    values = _renamed(table, lambda key: find_name(key, schema.model_fields) or key)
    for key in values.keys() & schema.model_fields.keys():
        value, annotation = values[key], schema.model_fields[key].annotation
        if key in ("opponents", "start_from", "understudy"):
            values[key] = _agents(value)
        elif key == "device" and isinstance(value, str):
            kind, colon, number = value.partition(":")
            values[key] = (find_name(kind, ("auto", "cpu", "cuda", "mps")) or kind) + colon + number
        elif isinstance(value, dict) and (inner := table_of(annotation)):
            values[key] = respelt(value, inner)
        elif choice := find_name(value, choices := _choices(annotation)):
            values[key] = choices[choice]
    return values


def table_of(annotation: Any) -> type[BaseModel] | None:
    """The schema of a setting that is a table, or may be."""
    kinds = (annotation, *typing.get_args(annotation))
    return next((k for k in kinds if isinstance(k, type) and issubclass(k, BaseModel)), None)


def agent_names() -> list[str]:
    return [SELF, PAST, START, VARIED, *built_in_names()]


def _choices(annotation: Any) -> dict[str, Any]:
    if annotation is bool:
        return {"true": True, "false": False}
    parts = typing.get_args(annotation)
    if typing.get_origin(annotation) is typing.Literal:
        return {part: part for part in parts if isinstance(part, str)}
    return {name: choice for part in parts for name, choice in _choices(part).items()}


def _agents(value: Any) -> Any:
    if isinstance(value, dict):
        return _renamed(value, _agents)
    if isinstance(value, list):
        return [_agents(each) for each in value]
    if not isinstance(value, str) or os.path.exists(network := without_search(value)):  # noqa: PTH110
        return value  # A run's folder may be called Sharp.
    return (find_name(network, agent_names()) or network) + value.removeprefix(network)


def _renamed(table: Mapping[str, Any], spelling: Callable[[str], str]) -> dict[str, Any]:
    """Of two spellings of one key, neither may silently win."""
    renamed: dict[str, Any] = {}
    for key, value in table.items():
        name = spelling(key)
        renamed[key if name in table or name in renamed else name] = value
    return renamed


def default_mix(section: str) -> dict[str, float]:
    return dict(Config.model_fields[section].default) if section in MIXES else {}


def default_name(section: str) -> object:
    field = Config.model_fields.get(section)
    return getattr(field and field.get_default(call_default_factory=True), "name", OPTIONS)


def is_a_rule(key: str, value: object) -> bool:
    """Under [rules], oklahoma is a rule if it is on or off, and a preset if it has a share."""
    is_a_share = isinstance(value, int | float) and not isinstance(value, bool)
    rule = find_name(key, _RULES)
    return rule is not None and not (rule == "oklahoma" and is_a_share)


def spell_out(values: dict[str, Any], source: object) -> None:
    """A mix may be one name, or a list of names with equal shares. A part may be its name."""
    for key in MIXES:
        mix = [values[key]] if isinstance(values.get(key), str) else values.get(key)
        if isinstance(mix, list) and all(isinstance(name, str) for name in mix):
            values[key] = dict.fromkeys(mix, 1.0)
    for key in NAMED:
        if isinstance(values.get(key), str):
            values[key] = {"name": values[key]}
    if isinstance(values.get("rules"), dict):
        try:
            values["rules"] = _with_single_rules(values["rules"])
        except InputError as error:
            raise InputError(f"{source}: rules: {error}") from None


def move_the_built_in_model(values: dict[str, Any]) -> None:
    """[model] with the built-in network's name is another way to write [network]."""
    model, network = values.get("model"), values.get("network", {})
    if isinstance(model, dict) and model.get("name") == OPTIONS and isinstance(network, dict):
        settings = {key: value for key, value in values.pop("model").items() if key != "name"}
        if settings or network:
            values["network"] = settings | network


def _with_single_rules(table: dict[str, Any]) -> dict[str, Any]:
    """A key such as `knock_limit = 7` changes that rule throughout the mix."""
    mix, changes = {}, {}
    for key, value in table.items():
        if find_name(key, ["preset"]) and isinstance(value, str):
            mix[value] = 1.0
        elif is_a_rule(key, value):
            name, changes[name] = read_rule(f"{find_name(key, _RULES)} {value}")
        else:
            mix[key] = value
    if not changes:
        return mix
    changed: dict[str, Any] = {}
    for text, share in (mix or default_mix("rules")).items():
        if (name := str(dataclasses.replace(Rules.parse(text), **changes))) in changed:
            raise InputError(f"two entries of the mix both become {name}.")
        changed[name] = share
    return changed
