"""The words and names on a record's line, as people type them and spreadsheets save them."""

import csv
import json
import re

from gin_env.errors import InputError
from gin_env.text import words_in

MAX_LINE = 10_000

_UNSEEN = str.maketrans("", "", "\ufeff\u200b\x1a")  # Byte order marks, and DOS's end of file.
_TWO_WORDS = re.compile(r"\b(gin(?=[ _-]record)|big(?=[ _-]gin)|lay(?=[ _-]off))[ _-]")
_KEYWORD = re.compile(r"[\s:=,;]*\w+")
_JSON = r'"(?:[^"\\\x00-\x08\x0a-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"'
_CELL = r'"(?:[^"]|"")*"'  # A spreadsheet doubles the quotes within a cell.
_QUOTED = re.compile(rf"(?:(?P<json>{_JSON})|(?P<cell>{_CELL}))[\s,;]*(?:#.*)?")


def check_length(line: str) -> str:
    if len(line) > MAX_LINE:
        raise InputError(f"A line has at most {MAX_LINE:,} characters.")
    return line


def tidy(raw: str) -> str:
    """A line without what cannot be seen, or the quotes that a spreadsheet puts round it."""
    line = check_length(raw).translate(_UNSEEN).strip()
    if quoted := re.match(rf"{_CELL}(.?)", line):
        divider = quoted[1] if quoted[1] in (";", "\t") else ","
        return divider.join(next(csv.reader([line], delimiter=divider)))
    return line


def words_of(line: str) -> list[str]:
    """A line's words in lower case, without its comment or any punctuation between them."""
    joined = _TWO_WORDS.sub(r"\1_", " ".join(words_in(line.partition("#")[0])))
    return joined.replace("lay_off", "layoff").split()


def after_keyword(line: str) -> str:
    """The rest of a line as it is written, without its comment."""
    return _KEYWORD.sub("", line.partition("#")[0], count=1).strip(" \t:=,;")


def padding_of(first_line: str) -> str:
    """The mark with which a spreadsheet has filled out the rows of a game, if it has."""
    return first_line[-1] if first_line[-1] in ",;" and "#" not in first_line else ""


def label_and_text(line: str, padding: str) -> tuple[str, str] | None:
    """The two things that follow `player` or `note`. The text keeps its case and punctuation."""
    rest = _KEYWORD.sub("", line, count=1)
    divider = rest[0] if rest.startswith((",", ";")) else padding  # Else a name may end in one.
    gap = rf"\s:=,{divider}"
    parts = re.fullmatch(rf"[{gap}]*({_JSON}|[^{gap}#]+)[{gap}]+([^{gap}#].*)", rest)
    if parts is None:
        return None
    label, text = parts.groups()
    label = _unquoted(label) if re.fullmatch(_JSON, label) else label.lower()
    if quoted := _QUOTED.fullmatch(text):
        cell = quoted["cell"]
        return label, cell[1:-1].replace('""', '"') if cell else _unquoted(quoted["json"])
    text = re.sub(rf'^((?:"[^"]*")?+.*?)[\s{divider}]#.*', r"\1", text)
    return label, " ".join(text.split()).rstrip(f" {divider}")


def written_text(text: str) -> str:
    """Text as it is, unless reading would change it. Then as a JSON string."""
    plain = (
        text.isprintable()
        and text.split(" ") == text.split()
        and not re.search(r'^[:=,]|["#]', text)
    )
    return text if plain else json.dumps(text)


def written_label(label: str) -> str:
    """As `written_text`, for the name of a note: a plain one is one word in lower case."""
    plain = label.isprintable() and label == label.lower() and re.fullmatch(r'[^\s:=,;"#]+', label)
    return label if plain else json.dumps(label)


def _unquoted(text: str) -> str:
    return str(json.loads(text, strict=False))
