"""The lines of a game that come before its first hand."""

from dataclasses import replace
from typing import Any

from gin_env.core.rules import MAX_HANDS, Rules, read_rule
from gin_env.errors import InputError, one_of, whole_number
from gin_env.records.lines import after_keyword, label_and_text
from gin_env.records.model import MAX_NOTES, SEATS, Record
from gin_env.records.phrases import read_pair, read_seat

HEADING_KEYWORDS = ("player", "rules", "rule", "play", "note", "score", "won")


class EarlierLineError(InputError):
    """A mistake that came to light only after its line."""

    def __init__(self, message: str, number: int) -> None:
        super().__init__(message)
        self.number = number


class Heading:
    def __init__(self, version: int, padding: str) -> None:
        self.version, self._padding = version, padding
        self._record = Record()
        self._changed_rules: dict[str, Any] = {}
        self._given: dict[str, int] = {}  # What has been said, and on which line.

    def needs_format_2(self, what: str) -> None:
        if self.version < 2:
            raise InputError(f"{what} needs format 2: start the game with 'gin-record 2'.")

    def read(self, number: int, line: str, keyword: str, words: list[str]) -> None:
        heading = self._record
        named = label_and_text(line, self._padding) if keyword in ("player", "note") else None
        what = keyword
        match keyword, named or words:
            case "player", [seat, name] if named:
                names = list(heading.players)
                names[read_seat(seat)] = name
                heading = replace(heading, players=(names[0], names[1]))
                what = f"player {seat.lower()}"
            case "note", _ if len(heading.notes) == MAX_NOTES:
                raise InputError(f"A game has at most {MAX_NOTES} notes.")
            case "note", [name, text] if named:
                heading, what = (
                    replace(heading, notes={**heading.notes, name: text}),
                    f"note {name}",
                )
            case "rules", [_, *_]:
                heading = replace(heading, rules=Rules.parse(after_keyword(line)))
            case "rule", [_, _, *_]:
                name, value = read_rule(" ".join(words))
                self._changed_rules[name], what = value, f"rule {name}"
            case "play", [unit]:
                single_hand = one_of("thing to play", unit, ("game", "hand")) == "hand"
                heading = replace(heading, single_hand=single_hand)
            case "score", _:
                self.needs_format_2("'score'")
                heading = replace(heading, scores=read_pair(keyword, words))
            case "won", _:
                self.needs_format_2("'won'")
                heading = replace(heading, hands_won=read_pair(keyword, words))
                whole_number("The hands won", max(heading.hands_won), 0, MAX_HANDS)
            case _:
                wanted = "one value" if keyword in ("rules", "play") else "a name and a value"
                raise InputError(f"'{keyword}' takes {wanted}.")
        if self._given.setdefault(what, number) != number:
            raise InputError(f"'{what}' is given twice.")
        if keyword in ("rules", "rule") and self._changed_rules:
            heading = replace(heading, rules=replace(heading.rules, **self._changed_rules))
        self._record = heading

    def finish(self) -> Record:
        """The record so far, if its score is possible under its rules."""
        heading = self._record
        if (lead := max(heading.scores)) >= (target := heading.rules.target):
            message = f"With {lead} points, a game to {target} is over already."
            raise EarlierLineError(message, self._given["score"])
        for seat, points, won in zip(SEATS, heading.scores, heading.hands_won, strict=True):
            if points and not won and "won" in self._given:
                message = f"{seat} has {points} points, and so has won a hand."
                raise EarlierLineError(message, self._given["won"])
        return heading
