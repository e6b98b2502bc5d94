"""From a config as people type it to the one form in which it is checked and stored.

There is one rule for loose spelling, `find_name`: letter case does not matter, and any dash, space
or underscore is as good as another. It applies to every key and to every name that we define.
"""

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
from train import migrations
from train.config.schema import DEVICES, PARTS, RUN_AGENTS, Config
from train.config.validation import section_of

MIXES = ("rules", "opponents")  # Each is a table from names to their shares of the games.
_RULES = [field.name for field in dataclasses.fields(Rules)]


def respell(table: Mapping[str, Any], schema: type[BaseModel] = Config) -> dict[str, Any]:
    """Correct the spelling and expand the short forms. The rest is left for the schema to check."""
    renamed = {
        old: new for old, new in migrations.RENAMED_KEYS.items() if new in schema.model_fields
    }
    keys = {key: key for key in schema.model_fields} | renamed
    values = _rename(table, lambda key: keys.get(find_name(key, keys) or "", key))
    for key in values.keys() & schema.model_fields.keys():
        value, annotation = values[key], schema.model_fields[key].annotation
        if key in MIXES:
            value = [value] if isinstance(value, str) else value
            is_a_list = isinstance(value, list) and all(isinstance(name, str) for name in value)
            if is_a_list and schema is Config:
                value = dict.fromkeys(value, 1.0)
        if key in ("opponents", "start_from", "rollout_policy"):
            value = respell_agents(value)
        elif key in PARTS:
            value = _respell_part(key, {"name": value} if isinstance(value, str) else value)
        elif key == "device" and isinstance(value, str):
            kind, colon, number = value.partition(":")
            value = (find_name(kind, DEVICES) or kind) + colon + number
        elif isinstance(value, dict) and (section := section_of(annotation)):
            value = respell(value, section)
        elif annotation is bool and (word := find_name(value, ["true", "false"])):
            value = word == "true"
        elif typing.get_origin(annotation) is typing.Literal:
            value = find_name(value, typing.get_args(annotation)) or value
        values[key] = value
    return values


def agent_names() -> list[str]:
    return [*RUN_AGENTS, *built_in_names()]


def respell_agents(value: Any) -> Any:
    """An agent's name, a list of names, or a table whose keys are names."""
    if isinstance(value, dict):
        return _rename(value, respell_agents)
    if isinstance(value, list):
        return [respell_agents(each) if isinstance(each, str) else each for each in value]
    if not isinstance(value, str) or os.path.exists(network := without_search(value)):  # noqa: PTH110
        return value  # A run's folder may be called Sharp.
    return (find_name(network, agent_names()) or network) + value.removeprefix(network)


def _respell_part(kind: str, part: Any) -> Any:
    """Only its name is ours to correct. Its other keys are for the user's own code."""
    if isinstance(part, dict) and isinstance(part.get("name"), str):
        return part | {"name": PARTS[kind].spelling(part["name"])}
    return part


def _rename(table: Mapping[str, Any], spelling: Callable[[str], str]) -> dict[str, Any]:
    """A second spelling of a key is left as it is, to be refused, so that neither wins unseen."""
    renamed: dict[str, Any] = {}
    for key, value in table.items():
        name = spelling(key)
        renamed[key if name in table or name in renamed else name] = value
    return renamed


def model_in(values: Mapping[str, Any]) -> dict[str, Any]:
    """What the values say of the model. [network] is short for [model] with the name options."""
    network, model = values.get("network"), values.get("model")
    said = {"name": OPTIONS, **network} if isinstance(network, dict) else {}
    return said | model if isinstance(model, dict) else said


def store_model(values: dict[str, Any], model: Mapping[str, Any]) -> None:
    """Put `model` under [network] if it is the model options, and otherwise under [model]."""
    if not all(isinstance(values.get(key, {}), dict) for key in ("model", "network")):
        return  # The schema will refuse it.
    if model.get("name") == OPTIONS:
        values["network"] = {key: value for key, value in model.items() if key != "name"}
        values.pop("model", None)
    elif model:
        values["model"] = dict(model)


def is_a_rule(key: str, value: object) -> bool:
    """Under [rules], oklahoma is a rule if it is on or off, and a preset if it has a share."""
    is_a_share = isinstance(value, int | float) and not isinstance(value, bool)
    rule = find_name(key, _RULES)
    return rule is not None and not (rule == "oklahoma" and is_a_share)


def rules_mix(table: Mapping[str, Any]) -> dict[str, Any]:
    """The shares of [rules], after a key such as `knock_limit = 7` has changed each of its sets."""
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
    for text, share in (mix or Config.model_fields["rules"].default).items():
        if (name := str(dataclasses.replace(Rules.parse(text), **changes))) in changed:
            raise InputError(f"Two entries of the mix both become {name}.")
        changed[name] = share
    return changed
