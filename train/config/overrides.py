"""`--set key=value`: reading an override, and applying it to a config's plain values."""

import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, time
from typing import Any, NamedTuple

from gin_env.common.errors import InputError, brief, find_name
from train.config.schema import Config
from train.config.spelling import MIXES, TABLES, fold, is_a_rule, respell

OTHER_BUDGET = {"steps": "minutes", "minutes": "steps"}
MAX_DOTS = 256  # In a line. Tomllib would take gigabytes over one very long dotted key.

# Text in quotes, or one character. An apostrophe within a word opens no quotation.
_TOKEN = re.compile(r"""(?<![^\s=,[{])(?:"(?:\\.|[^"\\])*"|'[^']*')|.""", re.DOTALL)


class Override(NamedTuple):
    """Both ppo.clip=0.1 and ppo={clip=0.1} have the key "ppo" and the value {"clip": 0.1}."""

    key: str
    value: Any
    inner_key: str | None  # What followed the dot, if there was one.
    text: str  # The value as it was typed.

    @property
    def dotted_keys(self) -> list[str]:
        inner = self.value if self.key in TABLES else ()
        return [self.key, *(f"{self.key}.{key}" for key in inner)]


def split_override(override: str) -> tuple[str, str]:
    """A name in a mix may itself hold "=", as rules do, so there the value follows the last one."""
    is_a_share = find_name(override.partition(".")[0], MIXES) and "." in override
    key, equals, text = override.rpartition("=") if is_a_share else override.partition("=")
    if not (key.strip() and equals):
        raise InputError(f"Write an override as key=value, such as seed=1, not {brief(override)}.")
    return key.strip(), text.strip()


def read_override(override: str) -> Override:
    dotted, text = split_override(override)
    key, dot, inner_key = dotted.partition(".")
    key, inner_key = find_name(key, Config.model_fields) or key, _unquote(inner_key)
    try:
        value = _read_value(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{dotted} cannot be read: {error}.") from None
    if key == "start_from" and not isinstance(value, str):
        value = text  # A folder may be called 007.
    elif key == "steps" and re.fullmatch(r"\d{1,3}(,\d{3}){1,5}", text):
        value = int(text.replace(",", ""))
    elif key == "evaluation" and find_name(inner_key, ["opponents"]) and isinstance(value, str):
        value = [_unquote(name.strip()) for name in split_at_commas(value)]
    value = respell({key: {inner_key: value} if dot else value})[key]
    return Override(key, value, inner_key if dot else None, text)


def apply(override: Override, values: dict[str, Any]) -> None:
    key, new = override.key, override.value
    old = values.get(key, Config.model_fields[key].default if key in MIXES else {})
    values[key] = old | new if _keeps_other_keys(override, old) else new
    values.pop(OTHER_BUDGET.get(key, ""), None)
    fold(values)


def _keeps_other_keys(override: Override, old: dict[str, Any]) -> bool:
    """A table keeps them, unless it is given a whole mix or the name of another part."""
    new, inner_key = override.value, override.inner_key
    if override.key == "opponents":
        return inner_key is not None
    if override.key == "rules":
        if inner_key is None:
            return bool(new) and all(is_a_rule(*each) for each in new.items())
        return not find_name(inner_key, ["preset"])
    return override.key in TABLES and not names_another(old, new)


def names_another(old: Mapping[str, Any], new: Mapping[str, Any]) -> bool:
    """Whether two tables are those of different models, objectives or rewards."""
    return "name" in old and "name" in new and old["name"] != new["name"]


def names_in(value: object) -> list[str]:
    """Every key and every text in some plain values."""
    names, waiting = [], [value]
    while waiting:
        if isinstance(each := waiting.pop(), str):
            names.append(each)
        elif isinstance(each, dict):
            waiting += [*each, *each.values()]
        elif isinstance(each, list):
            waiting += each
    return names


def read_toml(text: str) -> dict[str, Any]:
    """Raises a `ValueError` or a `RecursionError` for anything that it cannot read."""
    for line in text.split("\n"):
        if not line.lstrip().startswith("#") and len(re.findall(r"\.+", line)) > MAX_DOTS:
            raise ValueError(f"it has more than {MAX_DOTS} dots in a line")
    return tomllib.loads(text)


def split_at_commas(text: str) -> list[str]:
    """A comma inside brackets or quotes does not split."""
    parts, depth = [""], 0
    for token in _TOKEN.findall(text):
        depth = max(0, depth + (token in ("[", "{")) - (token in ("]", "}")))
        if token == "," and not depth:
            parts.append("")
        else:
            parts[-1] += token
    return parts


def _read_value(text: str) -> Any:
    """A TOML value, but text needs no quotes, since shells remove them, and .5 and True will do."""
    with suppress(tomllib.TOMLDecodeError):
        value = read_toml(f"value = {text}")["value"]
        return text if isinstance(value, date | time) else value
    if re.fullmatch(r"\[.*\]|\{.*=.*\}", text):
        items = [each.strip() for each in split_at_commas(text[1:-1]) if each.strip()]
        if text.startswith("["):
            return [_read_value(item) for item in items]
        return {_unquote(key): _read_value(item) for key, item in map(split_override, items)}
    if word := find_name(text, ["true", "false"]):
        return word == "true"
    if re.fullmatch(r"[+-]?\d+", text):
        return int(text)
    if re.fullmatch(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?", text):
        return float(text)
    return _unquote(text)


def _unquote(text: str) -> str:
    return re.sub(r"""^(["'])(.*)\1$""", r"\2", text)
