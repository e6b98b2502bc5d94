"""From plain values to a `Config`, with one clear message for each kind of mistake."""

import os
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ValidationError

from gin_env.common.errors import InputError, brief, unknown
from gin_env.common.files import too_new
from train.config.schema import VERSION, Config
from train.config.spelling import NAMED, table_of

_WANTED = {  # By pydantic's type of error.
    "int_type": "be a whole number",
    "float_type": "be a number",
    "finite_number": "be a finite number",
    "bool_type": "be true or false",
    "string_type": "be text",
    "literal_error": "be {expected}",
    "list_type": "be a list",
    "dict_type": "be a table",
    "model_type": "be a table",
    "greater_than": "be greater than {gt}",
    "greater_than_equal": "be at least {ge}",
    "less_than": "be less than {lt}",
    "less_than_equal": "be at most {le}",
    "string_pattern_mismatch": "be a name of letters, digits, dots and dashes",
    "too_short": "list at least {min_length}",
    "too_long": "list at most {max_length}",
}


def validate(values: object, source: object) -> Config:
    version = values.get("version") if isinstance(values, dict) else None
    if isinstance(version, int | float) and version > VERSION:
        raise too_new(source, "config", version, VERSION)
    if found := problems(values):
        raise InputError(f"{source}: {found[0]}")
    return Config.model_validate(values)


def problems(values: object) -> list[str]:
    try:
        Config.model_validate(values)
    except ValidationError as errors:
        # A misspelt key often causes the other errors, so it goes first.
        ordered = sorted(errors.errors(), key=lambda error: error["type"] != "extra_forbidden")
        return [_explain(error) for error in ordered[:20]]
    return []


def check_headings(values: Mapping[str, Any], source: object) -> None:
    """Refuse a key that has slipped under another's heading, as a line added at the end does."""
    keys = _keys(Config)
    homes = {key.rpartition(".")[2]: key.rpartition(".")[0] for key in reversed(keys)}
    for heading, table in values.items():
        is_ours = heading in keys and heading not in NAMED  # Their settings have any names.
        for name in table if is_ours and isinstance(table, dict) else ():
            is_a_checkpoint = heading == "opponents" and os.path.exists(name)  # noqa: PTH110
            if name in homes and f"{heading}.{name}" not in keys and not is_a_checkpoint:
                home = f"under [{homes[name]}]" if homes[name] else "above the first [heading]"
                kind = f"a key of [{homes[name]}]" if homes[name] else "a top-level key"
                raise InputError(
                    f"{source}: {name} is {kind}, but it stands under [{heading}]. Move it {home}."
                )


def _explain(error: Mapping[str, Any]) -> str:
    place = error["loc"]
    if place and place[0] in NAMED:
        place = place[:2]  # Then comes its type.
    key, kind, facts = ".".join(map(str, place)), error["type"], error.get("ctx", {})
    if kind == "extra_forbidden":
        return _unknown_key(key)
    if kind == "missing":
        return f"{key} is missing."
    if kind == "value_error":  # One of our own.
        return f"{key}{': ' * bool(key)}{str(facts['error']).removesuffix('.')}."
    if kind not in _WANTED:
        return f"{key or 'A config'} cannot be {brief(error['input'])}: {error['msg']}."
    wanted = _WANTED[kind].format(**facts)
    is_split = key.startswith("opponents.") and isinstance(error["input"], dict)
    hint = " Put quotes round a name with a dot in it." if is_split else ""
    return f"{key or 'A config'} should {wanted}, not {brief(error['input'])}.{hint}"


def _unknown_key(key: str) -> str:
    keys = _keys(Config)
    if key in keys:
        return f"Quotes make one name of {key!r}, so leave them out."
    section, _, name = key.rpartition(".")
    for misplaced in (each for each in keys if each.rpartition(".")[2] == name):
        return f"Unknown key {key!r}. Did you mean {misplaced!r}?"
    siblings = [each for each in keys if each.rpartition(".")[0] == section]
    return str(unknown("key", key, siblings if section else keys))


def _keys(model: type[BaseModel], prefix: str = "") -> list[str]:
    keys = []
    for name, field in model.model_fields.items():
        keys.append(prefix + name)
        if inner := table_of(field.annotation):
            keys += _keys(inner, f"{prefix}{name}.")
    return keys
