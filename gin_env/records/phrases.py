"""A record's line, as people type it and spreadsheets save it: its words, and what they mean."""

import csv
import json
import re
from typing import NamedTuple

from gin_env.common.errors import InputError, one_of
from gin_env.common.text import read_number, visible, words_in
from gin_env.core.notation import NAMES, parse_sequence
from gin_env.core.scoring import OUTCOMES, WALL
from gin_env.records.model import (
    OTHER_MOVES,
    SEATS,
    THROWS,
    UNKNOWN,
    CardNames,
    Melds,
    Move,
    Score,
)

MAX_LINE = 10_000

_TWO_WORDS = re.compile(r"\b(gin(?=[ _-]record)|big(?=[ _-]gin)|lay(?=[ _-]off))[ _-]")
_KEYWORD = re.compile(r"[\s:=,;]*\w+")
_JSON = r'"(?:[^"\\\x00-\x08\x0a-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"'
_CELL = r'"(?:[^"]|"")*"'  # A spreadsheet doubles the quotes within a cell.
_QUOTED = re.compile(rf"(?:(?P<json>{_JSON})|(?P<cell>{_CELL}))[\s,;]*(?:#.*)?")

WITH_A_CARD = (*THROWS, "take", "draw")
_NAMES = {name.lower(): name for name in NAMES}


def check_length(line: str) -> str:
    if len(line) > MAX_LINE:
        raise InputError(f"A line has at most {MAX_LINE:,} characters.")
    return line


def tidy(raw: str) -> str:
    """A line without what cannot be seen, or the quotes that a spreadsheet puts round it."""
    line = visible(check_length(raw)).strip()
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


# What the words mean.


class WrittenMove(NamedTuple):
    move: Move
    melds: Melds
    onto: str | None


def read_seat(word: str) -> int:
    return SEATS.index(one_of("player", word.upper(), SEATS))


def read_cards(words: list[str]) -> CardNames:
    """Cards in the order written, with "?" for an unknown one."""
    if len(_NAMES.keys() & words) == len(words):
        return tuple([_NAMES[word] for word in words])
    cards: list[str] = []
    for known in re.split(r"\?+", " ".join(words)):
        cards += [*(NAMES[card] for card in parse_sequence(known)), UNKNOWN]
    check_once_each(cards)
    return tuple(cards[:-1])


def known_in(cards: CardNames | list[str]) -> CardNames:
    return tuple(card for card in cards if card != UNKNOWN)


def check_once_each(cards: CardNames | list[str]) -> None:
    parse_sequence(known_in(cards))


def read_move(seat: int, words: list[str]) -> WrittenMove:
    verb = one_of("move", words[0] if words else "", (*THROWS, "gin", *OTHER_MOVES, "shows"))
    kind, words = "knock" if verb == "gin" else verb, words[1:]
    words, melds, onto = part_from_melds(words)
    check_melds(kind, melds, onto)
    cards = read_cards(words)
    if (kind in THROWS and len(cards) > 1) or (kind == "layoff" and not known_in(cards)):
        raise InputError(f"'{verb}' takes one card.")
    if len(cards) > (kind in WITH_A_CARD):
        raise InputError(f"Too many cards for '{verb}'.")
    return WrittenMove(Move(seat, kind, *known_in(cards)), melds, onto)


def part_from_melds(words: list[str]) -> tuple[list[str], Melds, str | None]:
    """A move's own words, then the melds that it lays down, and the kind of meld that it joins."""
    if "melds" in words:
        at = words.index("melds")
        written = re.split("[]/|]", " ".join(words[at + 1 :]))
        if not (melds := tuple(read_cards(meld.split()) for meld in written if meld.strip())):
            raise InputError("'melds' takes the melds, as in: melds 5s 6s 7s / 8c 8d 8h.")
        return words[:at], melds, None
    if words[1:] and words[-1] in ("set", "run"):
        return words[:-1], (), words[-1]
    return words, (), None


def check_melds(kind: str, melds: Melds, onto: str | None) -> None:
    if melds and kind not in ("knock", "big_gin"):
        raise InputError("Only a knock lays down melds.")
    if onto and kind != "layoff":
        raise InputError(f"Only a layoff goes on a {onto}.")


def read_result(words: list[str]) -> Score:
    match " ".join(words).replace("turn cap", "turn_cap").split():
        case [outcome] if outcome in OUTCOMES[WALL:]:
            return Score(outcome, None, 0)
        case [outcome, seat, points] if outcome in OUTCOMES[:WALL]:
            return Score(outcome, read_seat(seat), read_number(points))
    raise InputError(
        "A result is 'knock', 'undercut', 'gin' or 'big gin' with the winner and the points, as "
        "in 'result knock A 17'; or it is 'wall' or 'turn cap'."
    )


def read_pair(keyword: str, words: list[str]) -> tuple[int, int]:
    if len(words) != 4 or {words[0], words[2]} != {"a", "b"}:
        raise InputError(f"'{keyword}' takes a number for each seat, as in '{keyword} A 4 B 0'.")
    numbers = {seat: read_number(word) for seat, word in (words[:2], words[2:])}
    return numbers["a"], numbers["b"]
