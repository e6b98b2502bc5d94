"""From the text of a config, an override or a run.json to plain values, within limits."""

import json
import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gin_env.common.errors import InputError
from gin_env.common.text import decode_text

MAX_BYTES = 64 * 1024
MAX_DOTS = 256  # In a line. Tomllib would take gigabytes over one dotted key of MAX_BYTES.
MAX_DEPTH = 8

_TOO_DEEP = f"is nested more than {MAX_DEPTH} deep"
_ESCAPES = str.maketrans({"\b": r"\b", "\t": r"\t", "\n": r"\n", "\f": r"\f", "\r": r"\r"})
# Text in quotes, or one character. An apostrophe within a word opens nothing.
_TOKEN = re.compile(r"""(?<![^\s=,[{])(?:"(?:\\.|[^"\\])*"|'[^']*')|.""", re.DOTALL)
_WINDOWS_PATH = "Put a Windows path in 'single quotes', or write it with /."


def read_text(path: Path) -> str:
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES // 1024} KB, so it is not a config.")
    try:
        text = decode_text(data)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return re.sub(r"\r\n?", "\n", text)


def parse_toml(text: str, source: object) -> dict[str, Any]:
    text = text.replace("\N{NO-BREAK SPACE}", " ")
    try:
        values: dict[str, Any] = _parse(_loads_toml, text, source)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{source} is not valid TOML: {error}.{_hint(text, error)}") from None
    return values


def parse_json(text: str, source: object) -> Any:
    try:
        return _parse(json.loads, text, source)
    except json.JSONDecodeError as error:
        raise InputError(f"{source} is damaged: {error}.") from None


def parse_value(text: str, source: object) -> Any:
    """An override's value: TOML, or a number as people type it, or else the text itself."""
    try:
        return _parse(_loads_toml, f"value = {text}", source)["value"]
    except tomllib.TOMLDecodeError:
        return _parse(_loads_typed, text, source)


def split_at_commas(text: str) -> list[str]:
    """But not at those in brackets or in quotes."""
    parts, depth = [""], 0
    for token in _TOKEN.findall(text):
        depth = max(0, depth + (token in ("[", "{")) - (token in ("]", "}")))
        if token == "," and not depth:
            parts.append("")
        else:
            parts[-1] += token
    return parts


def _loads_toml(text: str) -> dict[str, Any]:
    for line in text.split("\n"):
        if not line.lstrip().startswith("#") and len(re.findall(r"\.+", line)) > MAX_DOTS:
            raise InputError(f"has more than {MAX_DOTS} dots in a line")
    return tomllib.loads(text)


def _loads_typed(text: str) -> float | str:
    if re.fullmatch(r"[+-]?\d+", text):
        return int(text)
    if re.fullmatch(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?", text):
        return float(text)
    return text[1:-1] if re.fullmatch(r'".*"', text) else text  # Most shells eat the quotes.


def _parse(loads: Callable[[str], Any], text: str, source: object) -> Any:
    try:
        _check(values := loads(text))
    except (tomllib.TOMLDecodeError, json.JSONDecodeError):
        raise
    except InputError as error:
        raise InputError(f"{source} {str(error).removesuffix('.')}.") from None
    except RecursionError:
        raise InputError(f"{source} {_TOO_DEEP}.") from None
    except ValueError:  # Python's own limit on the digits of an int.
        raise InputError(f"{source} has a number with too many digits.") from None
    return values


def _check(value: object, depth: int = 0) -> None:
    """Refuse what is too deep to copy, and a Windows path that its quotes have mangled."""
    if depth > MAX_DEPTH:
        raise InputError(_TOO_DEEP)
    if isinstance(value, dict | list):
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            _check(part, depth + 1)
    elif isinstance(value, str) and (typed := value.translate(_ESCAPES)) != value:
        raise InputError(
            f'has "{typed}", and between double quotes a backslash begins an escape, such as '
            rf"\t for a tab. {_WINDOWS_PATH}"
        )


def _hint(text: str, error: tomllib.TOMLDecodeError) -> str:
    place = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(place[1]) - 1 if place else -1].partition("#")[0]
    if "\\" in line:
        return f" {_WINDOWS_PATH}"
    if re.search(r"=\s*(\.\d+|\d+[.,]\s*$|\d+,\d)", line):
        return " Write numbers like 0.5, 5 and 1_000_000."
    if re.search(r"=\s*[^\W\d]", line) or re.search("[\u2018\u2019\u201c\u201d]", line):
        return ' Put text in straight quotes, as in rules = "oklahoma".'
    return ""
