"""A record's line, as people type it and spreadsheets save it: its words, and what they mean."""

import csv
import functools
import json
import re
from collections.abc import Sequence
from typing import NamedTuple

from gin_env.common.errors import InputError, one_of, unknown
from gin_env.common.text import read_number, visible, words_in
from gin_env.core.notation import NAMES, parse_sequence
from gin_env.core.scoring import OUTCOMES, WALL
from gin_env.records.model import (
    SEATS,
    THROWS,
    UNKNOWN,
    WITH_A_CARD,
    CardNames,
    Melds,
    Move,
    Score,
    known_in,
)

MAX_LINE = 10_000

_TWO_WORDS = re.compile(r"\b(gin(?=[ _-]record)|big(?=[ _-]gin))[ _-]")
_KEYWORD = re.compile(r"[\s:=,;]*\w+")
_JSON = r'"(?:[^"\\\x00-\x08\x0a-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"'
_CELL = r'"(?:[^"]|"")*"'  # A spreadsheet doubles the quotes within a cell.
_QUOTED = re.compile(rf"(?:(?P<json>{_JSON})|(?P<cell>{_CELL}))[\s,;]*(?:#.*)?")

_NAMES = {name.lower(): name for name in NAMES}

# The ways that people write each verb.
_VERBS = {
    "pass": r"pass(es|ed)?",
    "take": r"takes?|took|pick(s|ed)?([ _-]?up)?",
    "draw": r"draws?|drew",
    "discard": r"discard(s|ed)?|(throws?|threw)( away)?|drop(s|ped)?|toss(es|ed)?",
    "knock": r"knock(s|ed)?",
    "gin": r"((go|goes|went) )?gin|gins",
    "big_gin": r"((go|goes|went) )?big_gin",
    "layoff": r"(lays?|laid)[ _-]?off|layoffs",
    "done": r"(is )?done|finish(es|ed)?",
    "show": r"show(s|ed)?",
}
_VERB = re.compile(
    "(" + "|".join(f"(?P<{verb}>{ways})" for verb, ways in _VERBS.items()) + ")( |$)"
)
_SMALL_WORDS = {"the", "from", "with", "on", "onto", "throwing", "discarding"}
# Where a card came from settles the move, since people "draw" and "take" from either place.
_SOURCES = {
    "stock": "draw",
    "deck": "draw",
    "pile": "take",
    "discard": "take",
    "discards": "take",
    "upcard": "take",
}


class Line(NamedTuple):
    text: str  # As it was written, less what a spreadsheet or an editor added.
    keyword: str  # Its first word, or "" if it is blank or a comment.
    words: tuple[str, ...]  # The rest, in lower case, without the punctuation between them.
    move: Move | None  # If it is a move and its card, and says nothing more.


@functools.lru_cache(maxsize=4096)  # A long file is a few hundred different lines, but for decks.
def read_line(raw: str) -> Line:
    text = _tidy(raw)
    keyword, *words = _words_of(text) or [""]
    move = _plain_move(read_seat(keyword), words) if keyword in ("a", "b") else None
    return Line(text, keyword, tuple(words), move)


def _plain_move(seat: int, words: Sequence[str]) -> Move | None:
    try:
        verb, rest = read_verb(words)
        if verb in ("show", "gin"):
            return None
        move, melds, onto = read_move(seat, verb, rest)
    except InputError:  # The reader reports it, unless it finds an earlier fault first.
        return None
    return None if melds or onto else move


def check_length(line: str) -> str:
    if len(line) > MAX_LINE:
        raise InputError(f"A line has at most {MAX_LINE:,} characters.")
    return line


def _tidy(raw: str) -> str:
    """A line without what cannot be seen, or the quotes that a spreadsheet puts round it."""
    line = visible(check_length(raw)).strip()
    if quoted := re.match(rf"{_CELL}(.?)", line):
        divider = quoted[1] if quoted[1] in (";", "\t") else ","
        return divider.join(next(csv.reader([line], delimiter=divider)))
    return line


def _words_of(line: str) -> list[str]:
    """A line's words in lower case, without its comment or any punctuation between them."""
    words = " ".join(words_in(line.partition("#")[0]))
    return (_TWO_WORDS.sub(r"\1_", words) if "gin" in words else words).split()


def after_keyword(line: str) -> str:
    """The rest of a line as it is written, without its comment."""
    return _KEYWORD.sub("", line.partition("#")[0], count=1).strip(" \t:=,;")


def padding_of(first_line: str) -> str:
    """The mark with which a spreadsheet has filled out the rows of a game, if it has."""
    return first_line[-1] if first_line[-1] in ",;" and "#" not in first_line else ""


@functools.lru_cache(maxsize=16)  # A match repeats its players in every game.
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
    melds: Melds  # Those that a knock lays down, if they are given.
    onto: str | None  # "set" or "run", if a layoff says which it joins.


@functools.lru_cache(maxsize=16)
def read_seat(word: str) -> int:
    return SEATS.index(one_of("player", word.upper(), SEATS))


def read_cards(words: Sequence[str]) -> CardNames:
    """Cards in the order written, with "?" for an unknown one."""
    if _NAMES.keys() == set(words) and len(words) == 52:  # A deck as we write it is common.
        return tuple([_NAMES[word] for word in words])
    cards: list[str] = []
    for known in re.split(r"\?+", " ".join(words)):
        cards += [*(NAMES[card] for card in parse_sequence(known)), UNKNOWN]
    check_once_each(cards)
    return tuple(cards[:-1])


def check_once_each(cards: Sequence[str]) -> None:
    parse_sequence(known_in(cards))


def read_verb(words: Sequence[str]) -> tuple[str, list[str]]:
    """The one of `_VERBS` that the words start with, and the words after it that matter."""
    text = " ".join(words)
    found = _VERB.match(text)
    if found is None:
        raise unknown("move", words[0] if words else "", [*_VERBS, "throw"])
    verb = next(verb for verb in _VERBS if found[verb])
    after = re.sub(r"\b(stock|draw) ?pile\b", "stock", text[found.end() :])
    rest = [word for word in after.split() if word not in _SMALL_WORDS]
    if verb in ("take", "draw", "pass"):
        sources = {_SOURCES[word] for word in rest if word in _SOURCES}
        if len(sources) > 1:
            raise InputError("A card comes from the stock or from the discard pile, not from both.")
        if sources and verb != "pass":
            verb = sources.pop()
        rest = [word for word in rest if word not in _SOURCES]
    return verb, rest


def read_move(seat: int, verb: str, words: list[str]) -> WrittenMove:
    kind = "knock" if verb == "gin" else verb
    words, melds, onto = part_from_melds(words)
    check_melds(kind, melds, onto)
    cards = read_cards(words)
    if (kind in THROWS and len(cards) > 1) or (kind == "layoff" and not known_in(cards)):
        raise InputError(f"'{verb}' takes one card.")
    if len(cards) > (1 if kind in WITH_A_CARD else 0):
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


@functools.lru_cache(maxsize=1024)
def read_result(words: tuple[str, ...]) -> Score:
    match " ".join(words).replace("turn cap", "turn_cap").split():
        case [outcome] if outcome in OUTCOMES[WALL:]:
            return Score(outcome, None, 0)
        case [outcome, seat, points] if outcome in OUTCOMES[:WALL]:
            return Score(outcome, read_seat(seat), read_number(points))
    raise InputError(
        "A result is 'knock', 'undercut', 'gin' or 'big gin' with the winner and the points, as "
        "in 'result knock A 17'; or it is 'wall' or 'turn cap'."
    )


def read_pair(keyword: str, words: Sequence[str]) -> tuple[int, int]:
    if len(words) != 4 or {words[0], words[2]} != {"a", "b"}:
        raise InputError(f"'{keyword}' takes a number for each seat, as in '{keyword} A 4 B 0'.")
    numbers = {seat: read_number(word) for seat, word in (words[:2], words[2:])}
    return numbers["a"], numbers["b"]
