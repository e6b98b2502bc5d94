"""From a config as people type it to one plain form.

There is one rule for loose spelling, `find_name`: letter case does not matter, and any dash, space
or underscore is as good as another. `respell` applies it to a file and to each override alike.
"""

import dataclasses
import os
import typing
from collections.abc import Callable, Mapping
from typing import Any

from agents.loading import built_in_names, without_search
from agents.networks.config import Section
from agents.networks.registry import OPTIONS
from gin_env.common.errors import InputError, brief, find_name
from gin_env.core.rules import FIELDS, Rules, read_rule
from train.config.schema import DEVICES, PARTS, RUN_AGENTS, SECTIONS, Config
from train.migrations import RENAMED_KEYS

MIXES = ("rules", "opponents")  # Each is a table from names to their shares of the games.
TABLES = (*MIXES, *PARTS, *SECTIONS)


def respell(table: Mapping[str, Any], schema: type[Section] = Config) -> dict[str, Any]:
    """Correct each key, and each name that we define. Each of `TABLES` comes back as a table."""
    keys = {key: key for key in schema.model_fields}
    keys |= {old: new for old, new in RENAMED_KEYS.items() if new in keys}
    values = _rename(table, lambda key: keys.get(find_name(key, keys) or "", key))
    for key in (key for key in values if key in keys):
        value, annotation = values[key], schema.model_fields[key].annotation
        if schema is Config and key in TABLES:
            value = _as_a_table(key, value)
        if key in SECTIONS:
            value = respell(value, SECTIONS[key])
        elif key in PARTS and "name" in value:  # Its other keys are for the user's own code.
            value |= {"name": PARTS[key].spelling(value["name"])}
        elif key in ("opponents", "start_from", "rollout_policy"):
            value = respell_agents(value)
        elif key == "device" and isinstance(value, str):
            kind, colon, number = value.partition(":")
            value = (find_name(kind, DEVICES) or kind) + colon + number
        elif annotation is bool and (word := find_name(value, ["true", "false"])):
            value = word == "true"
        elif typing.get_origin(annotation) is typing.Literal:
            value = find_name(value, typing.get_args(annotation)) or value
        values[key] = value
    return values


def _as_a_table(key: str, value: object) -> dict[str, Any]:
    """A part may be given as its name, and a mix as one name or a list of them."""
    match value:
        case dict():
            return value
        case str() if key in PARTS:
            return {"name": value}
        case str() if key in MIXES:
            return {value: 1.0}
        case list() if key in MIXES and all(isinstance(name, str) for name in value):
            return dict.fromkeys(value, 1.0)
    raise InputError(f"{key} should be a table, not {brief(value)}.")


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


def _rename(table: Mapping[str, Any], spelling: Callable[[str], str]) -> dict[str, Any]:
    """A second spelling of a key is left as it is, to be refused, so that neither wins unseen."""
    renamed: dict[str, Any] = {}
    for key, value in table.items():
        name = spelling(key)
        renamed[key if name in table or name in renamed else name] = value
    return renamed


def fold(values: dict[str, Any]) -> None:
    """Bring what can be said in two places into one, so that the next override finds it there."""
    model = {"name": OPTIONS} | values.get("model", {})
    if "network" in values and model["name"] == OPTIONS:  # The schema refuses it beside another.
        values["model"] = model | values.pop("network")
    if "rules" in values:
        values["rules"] = _rules_mix(values["rules"])


def is_a_rule(key: str, value: object) -> bool:
    """Under [rules], oklahoma is a rule if it is on or off, and a preset if it has a share."""
    is_a_share = isinstance(value, int | float) and not isinstance(value, bool)
    rule = find_name(key, FIELDS)
    return rule is not None and not (rule == "oklahoma" and is_a_share)


def _rules_mix(table: Mapping[str, Any]) -> dict[str, Any]:
    """The shares of [rules], after a key such as `knock_limit = 7` has changed each of its sets."""
    mix, changes = {}, {}
    for key, value in table.items():
        if find_name(key, ["preset"]) and isinstance(value, str):
            mix[value] = 1.0
        elif is_a_rule(key, value):
            name, changes[name] = read_rule(f"{find_name(key, FIELDS)} {value}")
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
