"""What a line's words mean: a seat, cards, a move, a result, a number for each seat."""

import re
from typing import NamedTuple

from gin_env.core.notation import NAMES, parse_sequence
from gin_env.core.scoring import OUTCOMES, WALL
from gin_env.errors import InputError, one_of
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
from gin_env.records.writing import move_text
from gin_env.text import read_number

_WITH_A_CARD = (*THROWS, "take", "draw")
_NAMES = {name.lower(): name for name in NAMES}

# Nearly every line of a long file is one of these, so they are looked up and not parsed.
PLAIN_MOVES = {
    move_text(move) + ending: move
    for seat in range(2)
    for move in (
        *(Move(seat, kind) for kind in OTHER_MOVES),
        *(Move(seat, kind, card) for kind in _WITH_A_CARD for card in NAMES),
    )
    for ending in ("\n", "\r\n")
}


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
    for known in re.split(r"\?+", re.sub("[/|]", " ", " ".join(words))):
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
    if len(cards) > (kind in _WITH_A_CARD):
        raise InputError(f"Too many cards for '{verb}'.")
    return WrittenMove(Move(seat, kind, *known_in(cards)), melds, onto)


def part_from_melds(words: list[str]) -> tuple[list[str], Melds, str | None]:
    """A move's own words, then the melds that it lays down, and the kind of meld that it joins."""
    if "melds" in words:
        at = words.index("melds")
        written = re.split("[/|]", " ".join(words[at + 1 :]))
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
