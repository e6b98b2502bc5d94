"""What `--set key=value` does to a config's plain values."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from pydantic import ValidationError

from agents.networks.registry import OPTIONS
from gin_env.common.errors import InputError, find_name
from train.config.schema import Ppo
from train.config.spelling import (
    MIXES,
    NAMED,
    default_mix,
    default_name,
    is_a_rule,
    respelt,
    spell_out,
)
from train.config.text import parse_value, split_at_commas

OTHER_BUDGET = {"steps": "minutes", "minutes": "steps"}
_ONWARD_RATE = 1e-4  # A learning rate at which a trained network keeps its strength.


class Override(NamedTuple):
    """Both ppo.clip=0.1 and ppo={clip=0.1} have the key "ppo" and a table as their value."""

    key: str
    value: Any
    dotted: bool


def split_override(override: str) -> tuple[str, str]:
    """A name in a mix may hold "=", as rules do. Its share comes last."""
    is_a_share = find_name(override.partition(".")[0], MIXES) and "." in override
    key, equals, text = override.rpartition("=") if is_a_share else override.partition("=")
    if not (key.strip() and equals):
        raise InputError(f"Write an override as key=value, such as seed=1, not {override!r}.")
    return key.strip(), text.strip()


def read_override(override: str) -> Override:
    typed, text = split_override(override)
    section, dot, name = typed.partition(".")
    (key,) = respelt({section: None})
    if key == "steps" and re.fullmatch(r"\d{1,3}(,\d{3})+", text):
        text = text.replace(",", "")
    value = parse_value(text, f"--set {typed}")
    if dot:
        value = {_unquoted(name): value}
    elif key == "start_from":
        value = value if isinstance(value, str) else text  # A folder may be called 007.
    elif isinstance(value, str) and re.fullmatch(r"\{.*=.*\}", text):  # The shell ate its quotes.
        pairs = (split_override(each) for each in split_at_commas(text[1:-1]) if each.strip())
        value = {_unquoted(name): parse_value(text, f"--set {key}") for name, text in pairs}
    elif isinstance(value, str) and key in NAMED:
        value = {"name": value}
    if key == "evaluation" and isinstance(value, dict):
        for name, listed in value.items():
            if find_name(name, ["opponents"]) and isinstance(listed, str):
                value[name] = [each.strip() for each in listed.strip("[]").split(",")]
    return Override(key, respelt({key: value})[key], bool(dot))


def make_way(values: dict[str, Any], overrides: Sequence[Override], *, is_a_recipe: bool) -> None:
    """Drop what the file says of a model, an objective or a reward that the overrides replace."""
    for key, name in {o.key: _name(o.value) for o in overrides if _name(o.value)}.items():
        if key in NAMED and name != (_name(values.get(key)) or default_name(key)):
            values.pop(key, None)
            if key == "model":
                values.pop("network", None)
    if not any(override.key == "start_from" for override in overrides):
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


def apply(override: Override, values: dict[str, Any]) -> None:
    key, value, dotted = override
    old = default_mix(key) if values.get(key) is None else values[key]
    if dotted and not isinstance(old, dict):
        raise InputError(f"Cannot set {key}.{min(value)}: {key} is a single value, not a table.")
    values[key] = old | value if dotted or _keeps_the_rest(key, old, value) else value
    values.pop(OTHER_BUDGET.get(key, ""), None)
    if key == "model" and _name(values[key]) == OPTIONS and isinstance(values.get("network"), dict):
        values["network"] = {k: v for k, v in values["network"].items() if k not in values[key]}
    spell_out(values, "--set")


def _keeps_the_rest(key: str, old: object, new: object) -> bool:
    """A table changes only the keys that it has, unless it is a whole mix or names another part."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return False
    if key in MIXES:
        return key == "rules" and bool(new) and all(is_a_rule(*each) for each in new.items())
    return None in (_name(old), _name(new)) or _name(old) == _name(new)


def _name(table: object) -> object:
    return table.get("name") if isinstance(table, dict) else None


def _unquoted(text: str) -> str:
    return re.sub(r"""^(["'])(.*)\1$""", r"\2", text)
