"""`--set key=value`: reading an override, and applying it to a config's plain values."""

import re
import tomllib
from contextlib import suppress
from datetime import date, time
from typing import Any, NamedTuple

from gin_env.common.errors import InputError, brief, find_name
from train.config.schema import Config
from train.config.spelling import MIXES, is_a_rule, respell

OTHER_BUDGET = {"steps": "minutes", "minutes": "steps"}
MAX_DOTS = 256  # In a line. Tomllib would take gigabytes over one very long dotted key.
WINDOWS_PATHS = "Put a Windows path in 'single quotes', or write it with /."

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
        inner = self.value if isinstance(self.value, dict) else ()
        return [f"{self.key}.{key}" for key in inner] or [self.key]

    @property
    def names(self) -> list[str]:
        """Whatever it holds that could be an agent's name."""
        return names_in(self.value)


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
        raise InputError(f"--set {dotted} cannot be read: {error}.") from None
    if key == "start_from" and not isinstance(value, str):
        value = text  # A folder may be called 007.
    elif key == "steps" and re.fullmatch(r"\d{1,3}(,\d{3}){1,5}", text):
        value = int(text.replace(",", ""))
    elif key == "evaluation" and find_name(inner_key, ["opponents"]) and isinstance(value, str):
        value = [_unquote(name.strip()) for name in split_at_commas(value)]
    value = respell({key: {inner_key: value} if dot else value})[key]
    return Override(key, value, inner_key if dot else None, text)


def apply(override: Override, values: dict[str, Any]) -> None:
    """Change `values`. A table keeps its other keys, unless it is a whole mix or another part."""
    key, new = override.key, override.value
    old = values.get(key, Config.model_fields[key].default if key in MIXES else {})
    is_dotted = override.inner_key is not None
    if is_dotted and not isinstance(old, dict):
        raise InputError(f"Cannot set {override.dotted_keys[0]}: {key} is a single value.")
    if not (isinstance(old, dict) and isinstance(new, dict)):
        keeps_the_rest = False
    elif key == "rules":
        changes_rules = bool(new) and all(is_a_rule(*each) for each in new.items())
        keeps_the_rest = changes_rules or (is_dotted and not find_name(min(new), ["preset"]))
    elif key == "opponents":
        keeps_the_rest = is_dotted
    else:
        keeps_the_rest = is_dotted or len({t["name"] for t in (old, new) if name_in(t)}) < 2
    values[key] = old | new if keeps_the_rest else new
    values.pop(OTHER_BUDGET.get(key, ""), None)


def name_in(table: object) -> str | None:
    """The name in the table of a model, an objective or a reward."""
    name = table.get("name") if isinstance(table, dict) else None
    return name if isinstance(name, str) else None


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
