"""From a record to its text."""

import json
import re
from collections.abc import Iterator

from gin_env.records.model import SEATS, VERSION, Record, Score, departures, nearest_preset


def to_text(record: Record) -> str:
    """The text of one game. Several may follow each other in a file."""
    return "\n".join(_lines(record)) + "\n"


def _lines(record: Record) -> Iterator[str]:
    yield f"gin-record {VERSION}"
    for seat, name in zip(SEATS, record.players, strict=True):
        yield f"player {seat} {_quoted(name)}"
    preset = nearest_preset(record.rules)
    yield f"rules {preset}"
    for name, value in departures(record.rules, preset).items():
        yield f"rule {name} {('no', 'yes')[value] if isinstance(value, bool) else value}"
    yield f"play {'hand' if record.single_hand else 'game'}"
    for name, text in record.notes.items():
        yield f"note {name} {_quoted(text)}"
    for number, hand in enumerate(record.hands, start=1):
        yield from ("", f"hand {number}", f"dealer {SEATS[hand.dealer]}")
        yield f"deck {' '.join(hand.deck)}"
        for seat_number, kind, card in hand.moves:
            yield f"{SEATS[seat_number]} {kind.replace('_', ' ')} {card or ''}".rstrip()
        if hand.score:
            yield f"result {score_text(hand.score)}"
    yield from ("", "end")


def score_text(score: Score) -> str:
    outcome = score.outcome.replace("_", " ")
    return outcome if score.winner is None else f"{outcome} {SEATS[score.winner]} {score.points}"


def _quoted(text: str) -> str:
    """Text as it is, unless reading would change it. Then as a JSON string."""
    plain = (
        text.isprintable()
        and text.split(" ") == text.split()
        and not re.search(r'^[:=,]|["#]', text)
    )
    return text if plain else json.dumps(text)
