"""From a record to its text."""

from collections.abc import Iterator

from gin_env.common.errors import InputError
from gin_env.core.rules import departures, nearest_preset, value_text
from gin_env.records.model import (
    MAX_NOTES,
    SEATS,
    THROWS,
    UNKNOWN,
    UPCARD_PLACE,
    VERSION,
    WITH_A_CARD,
    HandRecord,
    Move,
    Record,
    Score,
)
from gin_env.records.phrases import check_length, written_label, written_text


def to_text(record: Record) -> str:
    """The text of one game. A file may hold any number of these, one after another."""
    if len(record.notes) > MAX_NOTES:
        raise InputError(f"A game has at most {MAX_NOTES} notes.")
    return "".join(check_length(f"{line}\n") for line in _lines(record))


def _lines(record: Record) -> Iterator[str]:
    yield f"gin-record {VERSION}"
    for seat, name in zip(SEATS, record.players, strict=True):
        yield f"player {seat} {written_text(str(name))}"
    preset = nearest_preset(record.rules)
    yield f"rules {preset}"
    for name, value in departures(record.rules, preset).items():
        yield f"rule {name} {value_text(value)}"
    yield f"play {'hand' if record.single_hand else 'game'}"
    for keyword, (a, b) in (("score", record.scores), ("won", record.hands_won)):
        if a or b:
            yield f"{keyword} A {a} B {b}"
    for name, text in record.notes.items():
        yield f"note {written_label(str(name))} {written_text(str(text))}"
    for number, hand in enumerate(record.hands, start=1):
        yield from ("", f"hand {number}", f"dealer {SEATS[int(hand.dealer)]}")
        yield from _deal(hand)
        yield from _play(hand)
    yield from ("", "end")


def _deal(hand: HandRecord) -> Iterator[str]:
    if set(hand.deck[UPCARD_PLACE + 1 :]) != {UNKNOWN}:
        yield f"deck {' '.join(hand.deck)}"
        return
    for seat, name in enumerate(SEATS):
        if cards := " ".join(hand.dealt(seat)).rstrip(f" {UNKNOWN}"):
            yield f"cards {name} {cards}"
    yield f"upcard {hand.deck[UPCARD_PLACE]}"


def _play(hand: HandRecord) -> Iterator[str]:
    shows = [
        f"{seat} shows {' '.join(cards)}"
        for seat, cards in zip(SEATS, hand.shown, strict=True)
        if cards
    ]
    may_lack = WITH_A_CARD if UNKNOWN in hand.deck else tuple(THROWS)
    for move in hand.moves:
        line = _move_text(move)
        if move.card is None and move.kind in may_lack:
            line += f" {UNKNOWN}"
        if move.kind in ("knock", "big_gin"):
            melds = " / ".join(" ".join(meld) for meld in hand.melds)
            yield from (f"{line} melds {melds}" if melds else line, *shows)
            shows = []
        else:
            yield f"{line} set" if move.kind == "layoff" and move.card in hand.on_sets else line
    yield from shows
    if hand.score:
        yield f"result {score_text(hand.score)}"


def _move_text(move: Move) -> str:
    return f"{SEATS[int(move.seat)]} {move.kind.replace('_', ' ')} {move.card or ''}".rstrip()


def score_text(score: Score) -> str:
    outcome = score.outcome.replace("_", " ")
    if score.winner is None:
        return outcome
    return f"{outcome} {SEATS[int(score.winner)]} {score.points}"
