"""Practising mistakes: the person's own worst positions, dealt again."""

import time
from dataclasses import dataclass

from gin_app.coach.prices import PricedMove, remark_on
from gin_app.coach.reasons import reason
from gin_app.coach.search import Search
from gin_app.coach.situations import Situation
from gin_app.session.history import History
from gin_app.store.position import Position, position_of
from gin_app.store.saves import Save
from gin_app.text.choices import choice_for
from gin_app.text.names import PERSON, title_of
from gin_app.text.typed import meant_move
from gin_app.text.words import pretty, pretty_refusals
from gin_env.common.errors import InputError, whole_number
from gin_env.records import parse
from gin_env.records.game import RecordedGame

NOTHING_DUE = "No mistake is waiting. Those marked in your games come here, once they are priced."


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
    options: tuple[PricedMove, ...]  # The leading moves, this one, and the one in the game.
    in_points: bool


class _DamagedError(InputError):
    """A stored mistake that cannot be dealt."""


class Practice:
    def __init__(self, history: History) -> None:
        self._history = history

    def next(self) -> Puzzle | None:
        due = self._history.mistakes_due(time.time())
        for passed, number in enumerate(due):
            try:
                save, _ = self._recall(number)
            except _DamagedError as error:
                self._history.set_aside(number, str(error))
                continue
            view, opponent = save.game.view(PERSON), title_of(save.settings.opponent)
            took = f" They took {' '.join(view.opponent_holds)}." * bool(view.opponent_holds)
            seen = pretty(f"The pile: {' '.join(view.pile) or 'empty'}.{took}")
            return Puzzle(number, len(due) - passed, position_of(save, opponent), seen)
        return None

    def situation(self, number: int) -> Situation:
        return Situation.of(self._recall(number)[0].game, PERSON)

    def answer(self, number: int, move: int | str) -> Answer:
        """Any move that a review would not mark is right. A miss comes back."""
        save, first_try = self._recall(number)
        situation = Situation.of(save.game, PERSON)
        view, in_points = situation.view, situation.view.single_hand
        with pretty_refusals():
            meant = meant_move(move, view)
            save.game.play(*meant)  # Which refuses an illegal one, with the reason.
        played = choice_for(view, meant.move)
        assert played
        verdict = Search().weigh(situation, played.action)
        tried, before = verdict.option(played.action), verdict.option(first_try)
        right = tried.grade is None
        self._history.note_try(number, time.time(), right=right)
        words = f"{tried.label}. {remark_on(tried, verdict.options[0], in_points)}"
        if not right:
            words += " This position will come back."
        elif not before.grade:
            words += f" The coach no longer marks your move in the game: {before.label}."
        else:
            words += f" In the game you chose: {before.label}."
        rival = before if right else tried
        return Answer(
            right=right,
            verdict=words,
            reason=reason(view, verdict, None if rival.action == verdict.best else rival.action),
            action=tried.action,
            options=verdict.leading(tried.action, first_try),
            in_points=in_points,
        )

    def _recall(self, number: int) -> tuple[Save, int]:
        mistake = self._history.mistake(whole_number("A mistake's number", number, 1, 2**62))
        if mistake is None:
            raise InputError("That mistake is not among those to practise.")
        try:
            save = Save.of(RecordedGame(next(parse(str(mistake.save)))), "Its game")
        except InputError as error:
            raise _DamagedError(str(error)) from None
        if save.game.mover != PERSON or mistake.action not in save.game.view(PERSON).legal_actions:
            raise _DamagedError("Its move does not fit its game.")
        return save, int(mistake.action)
