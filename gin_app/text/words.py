"""Cards and moves in the words that the tables show."""

import contextlib
import re
from collections.abc import Iterable, Iterator, Sequence

from gin_env.common.errors import IllegalActionError
from gin_env.records import Move

SYMBOLS = dict(zip("scdh", "♠♣♦♥", strict=True))

# What a record may call its players, and what a sentence then calls them.
_PRONOUNS = dict.fromkeys(("you", "me", "i", "myself"), "You") | {"they": "They", "them": "They"}
_CARD = re.compile(r"\b([A2-9TJQK])([scdh])\b")
_ORDERS = {
    "pass": "Pass",
    "take": "Take {}",
    "draw": "Draw from the stock",
    "discard": "Throw {}",
    "knock": "Knock, throwing {}",
    "big_gin": "Big gin",
    "layoff": "Lay off {}",
    "done": "Done",
}
_DEEDS = {
    "pass": "passed",
    "take": "took {}",
    "draw": "drew {}",
    "discard": "threw {}",
    "knock": "knocked, throwing {}",
    "big_gin": "went big gin",
    "layoff": "laid off {}",
    "done": "finished laying off",
}
_UNSEEN_DEEDS = {
    "take": "took the upcard",
    "draw": "drew from the stock",
    "discard": "threw a card",
    "knock": "knocked",
}


def pretty(text: str) -> str:
    """Our own sentences with "Th" written as "10♥"."""
    return _CARD.sub(lambda card: card[1].replace("T", "10") + SYMBOLS[card[2]], text)


@contextlib.contextmanager
def pretty_refusals() -> Iterator[None]:
    """Write the cards in the engine's refusal of a move as the tables do."""
    try:
        yield
    except IllegalActionError as error:
        raise IllegalActionError(pretty(str(error))) from None


def called(name: str) -> str:
    """A player as the subject of a sentence: "Me knocked" is not English."""
    return _PRONOUNS.get(name.lower(), name)


def listed(items: Iterable[str]) -> str:
    """One or more items, as in "a, b and c"."""
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def order(move: Move, *, gin: bool = False) -> str:
    """A move as something to do: "Knock, throwing 7♥"."""
    text = _ORDERS[move.kind].format(move.card)
    return pretty(text.replace("Knock", "Gin") if gin else text)


def deeds(
    name: str, moves: Sequence[Move], *, gin: bool = False, on_sets: Sequence[str] = ()
) -> str:
    """One seat's moves in a row, as done: "Sharp drew from the stock and threw 7♥."."""
    layoffs = [
        f"{card} on the set" if card in on_sets else str(card)
        for _, kind, card in moves
        if kind == "layoff"
    ]
    if layoffs:
        parts = [_DEEDS["layoff"].format(listed(layoffs))]
    else:
        parts = [
            _DEEDS[kind].format(card) if card else _UNSEEN_DEEDS.get(kind, _DEEDS[kind])
            for _, kind, card in moves
        ]
    text = listed(parts)
    return f"{called(name)} {pretty(text.replace('knocked', 'went gin') if gin else text)}."
