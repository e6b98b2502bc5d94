"""The short ways to write a config's mixes and its model, spelt out."""

import dataclasses
from typing import Any

from agents.neural.registry import OPTIONS
from gin_env.core.rules import Rules, read_rule
from gin_env.errors import InputError
from train.config.schema import Config

MIXES = ("rules", "opponents")
_RULES = [field.name for field in dataclasses.fields(Rules)]


def default_mix(section: str) -> dict[str, float]:
    return dict(Config.model_fields[section].default) if section in MIXES else {}


def spell_out(values: dict[str, Any], source: object) -> None:
    """A mix may be one name, or a list of names with equal shares. A model may be its name."""
    for key in MIXES:
        mix = [values[key]] if isinstance(values.get(key), str) else values.get(key)
        if isinstance(mix, list) and all(isinstance(name, str) for name in mix):
            values[key] = dict.fromkeys(mix, 1.0)
    if isinstance(values.get("model"), str):
        values["model"] = {"name": values["model"]}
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
        is_a_share = isinstance(value, int | float) and not isinstance(value, bool)
        if key == "preset" and isinstance(value, str):
            mix[value] = 1.0
        elif key.replace("-", "_") in _RULES and not (key == "oklahoma" and is_a_share):
            name, changes[name] = read_rule(f"{key} {value}")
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
