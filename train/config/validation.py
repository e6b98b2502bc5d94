"""From plain values to a `Config`, with pydantic's errors put in a user's words."""

import typing
from collections.abc import Collection, Mapping
from typing import Any

from pydantic import BaseModel, ValidationError

from gin_env.common.errors import InputError, brief, unknown
from gin_env.common.files import too_new
from train.config.schema import PARTS, VERSION, Config

_WANTED = {  # By pydantic's type of error, where its own message is in a programmer's words.
    "int_type": "should be a whole number",
    "float_type": "should be a number",
    "bool_type": "should be true or false",
    "string_type": "should be text",
    "dict_type": "should be a table",
    "model_type": "should be a table",
    "greater_than_equal": "should be at least {ge}",
    "less_than_equal": "should be at most {le}",
    "string_pattern_mismatch": "should be a name of letters, digits, dots and dashes",
    "too_short": "should list at least {min_length}",
    "too_long": "should list at most {max_length}",
}


def validate(values: Mapping[str, Any], source: object, overridden: Collection[str] = ()) -> Config:
    """An error names `source`, or `--set` if the wrong value is at one of the `overridden` keys."""
    version = values.get("version")
    if isinstance(version, int | float) and version > VERSION:
        raise too_new(source, "config", version, VERSION)
    try:
        return Config.model_validate(values)
    except ValidationError as errors:
        # A misspelt key often causes the other errors, so it goes first.
        error = min(errors.errors(), key=lambda error: error["type"] != "extra_forbidden")
    place = error["loc"]
    if place and place[0] in PARTS:
        place = place[:2]  # What follows is the name of a type.
    key = ".".join(map(str, place))
    overridden = [*overridden, *(each.replace("model.", "network.", 1) for each in overridden)]
    if any(f"{key}.".startswith(f"{each}.") or each.startswith(f"{key}.") for each in overridden):
        source = "--set"
    elif overridden and not key:
        source = f"{source} with --set"
    raise InputError(f"{source}: {_explain(key, error)}")


def section_of(annotation: Any) -> type[BaseModel] | None:
    """The schema of a key whose value is a table, or may be one."""
    kinds = (annotation, *typing.get_args(annotation))
    return next((k for k in kinds if isinstance(k, type) and issubclass(k, BaseModel)), None)


def _explain(key: str, error: Mapping[str, Any]) -> str:
    kind, facts = error["type"], error.get("ctx", {})
    if kind == "extra_forbidden":
        return _unknown_key(key)
    if kind == "value_error":  # One of the schema's own.
        problem = str(facts["error"]).removesuffix(".")
        return f"{key}: {problem}." if key else f"{problem}."
    wanted = _WANTED[kind].format(**facts) if kind in _WANTED else error["msg"]
    message = f"{key} {wanted.removeprefix('Input ')}, not {brief(error['input'])}."
    if key.startswith("opponents.") and isinstance(error["input"], dict):
        return f"{message} Put quotes round a name with a dot in it."
    return message


def _unknown_key(key: str) -> str:
    keys = _keys(Config)
    if key in keys:
        return f"Quotes make one name of {key!r}, so leave them out."
    section, _, name = key.rpartition(".")
    for misplaced in (each for each in keys if each.rpartition(".")[2] == name):
        advice = "In a file, a key belongs to the last [heading] above it."
        return f"Unknown key {key!r}. Did you mean {misplaced!r}? {advice}"
    siblings = [each for each in keys if each.rpartition(".")[0] == section]
    message = str(unknown("key", key, siblings if section else keys))
    if section == "network":
        return f"{message} These belong to the model options. For another, give model.name."
    return message


def _keys(schema: type[BaseModel], prefix: str = "") -> list[str]:
    keys = []
    for name, field in schema.model_fields.items():
        keys.append(prefix + name)
        if section := section_of(field.annotation):
            keys += _keys(section, f"{prefix}{name}.")
    return keys
