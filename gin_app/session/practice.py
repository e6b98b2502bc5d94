"""Practising mistakes: the person's own worst positions, dealt again."""

import time
from dataclasses import dataclass

from gin_app.coach.contrasts import spoken
from gin_app.coach.prices import LEADERS, Appraisal, Option
from gin_app.display.choices import choice_for
from gin_app.display.costs import amount
from gin_app.display.names import PERSON, YOU, title_of
from gin_app.display.words import pretty_refusals
from gin_app.session.position import Position, position_of
from gin_app.session.typed import meant_move
from gin_app.store.history import History
from gin_app.store.saves import Save
from gin_env.errors import InputError, whole_number
from gin_env.records import parse
from gin_env.records.game import RecordedGame

NOTHING_DUE = "No mistake is waiting. Those marked in your games come here."


@dataclass(frozen=True)
class Puzzle:
    number: int
    waiting: int  # With this one.
    position: Position
    seen: str  # What the person had to remember: the pile, and the opponent's pickups.


@dataclass(frozen=True, kw_only=True)
class Answer:
    right: bool
    verdict: str
    reason: str
    action: int
    options: tuple[Option, ...]
    in_points: bool


class Practice:
    def __init__(self, history: History) -> None:
        self._history = history

    def next(self) -> Puzzle | None:
        if not (due := self._history.mistakes_due(time.time())):
            return None
        save, _ = self._recall(due[0])
        view, opponent = save.game.view(PERSON), title_of(save.settings.opponent)
        took = f" They took {' '.join(view.opponent_holds)}." * bool(view.opponent_holds)
        seen = spoken(f"The pile: {' '.join(view.pile) or 'empty'}.{took}", YOU)
        return Puzzle(due[0], len(due), position_of(save, opponent), seen)

    def answer(self, number: int, move: int | str) -> Answer:
        """Any move that a review would not mark is right. A miss comes back."""
        save, first_try = self._recall(number)
        view, observation = save.game.view(PERSON), save.game.observe(PERSON)
        with pretty_refusals():
            meant = meant_move(move, view)
            save.game.play(*meant)  # Which refuses an illegal one, with the reason.
        played = choice_for(view, meant.move)
        assert played
        found = Appraisal(observation)
        option, best = found.option(played.action), found.options[0]
        right = option.grade(in_points=found.in_points) is None
        self._history.note_try(number, time.time(), right=right)
        if option == best:
            verdict = f"Right: {best.label}."
        elif right:
            verdict = f"Good: {option.label} is close to the best."
        else:
            verdict = f"{option.label} costs {amount(option.price, found.in_points)}."
        if right and first_try != option.action:
            verdict += f" In the game you chose: {found.option(first_try).label}."
        worse = first_try if right else option.action
        return Answer(
            right=right,
            verdict=verdict + " It will come back." * (not right),
            reason=spoken(found.why_not(worse), YOU) if worse != best.action else "",
            action=option.action,
            options=tuple(dict.fromkeys((*found.options[:LEADERS], option))),
            in_points=found.in_points,
        )

    def _recall(self, number: int) -> tuple[Save, int]:
        mistake = self._history.mistake(whole_number("A mistake's number", number, 1, 2**62))
        if mistake is None:
            raise InputError("That mistake is not among those to practise.")
        game = RecordedGame(next(parse(mistake.save)))
        return Save.of(game, "A stored mistake"), mistake.action
