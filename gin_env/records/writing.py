"""From a record to its text."""

from collections.abc import Iterator

from gin_env.errors import InputError
from gin_env.records.lines import check_length, written_label, written_text
from gin_env.records.model import (
    MAX_NOTES,
    SEATS,
    VERSION,
    Record,
    Score,
    departures,
    nearest_preset,
)


def to_text(record: Record) -> str:
    """The text of one game. Several may follow each other in a file."""
    if len(record.notes) > MAX_NOTES:
        raise InputError(f"A game has at most {MAX_NOTES} notes.")
    return "".join(check_length(f"{line}\n") for line in _lines(record))


def _lines(record: Record) -> Iterator[str]:
    yield f"gin-record {VERSION}"
    for seat, name in zip(SEATS, record.players, strict=True):
        yield f"player {seat} {written_text(name)}"
    preset = nearest_preset(record.rules)
    yield f"rules {preset}"
    for name, value in departures(record.rules, preset).items():
        yield f"rule {name} {('no', 'yes')[value] if isinstance(value, bool) else value}"
    yield f"play {'hand' if record.single_hand else 'game'}"
    for name, text in record.notes.items():
        yield f"note {written_label(str(name))} {written_text(text)}"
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
