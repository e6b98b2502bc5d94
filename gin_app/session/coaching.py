"""The coach's place at a table: hints, reviews, and which moves had help."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from agents.loading import AgentName
from agents.outside.boundary import AgentError
from gin_app.coach.hidden import Whereabouts, whereabouts
from gin_app.coach.hints import Coach, Hint
from gin_app.coach.review import Review, review
from gin_app.display.choices import Choice
from gin_app.display.names import PERSON
from gin_app.store.saves import Save
from gin_app.study.tutor import Tutor

NOT_READY = "Review the hand to see what your moves cost."


@dataclass(frozen=True)
class Line:
    """The coach's one line on a score card."""

    text: str
    ready: bool


class Coaching:
    def __init__(
        self, adviser: AgentName | None, home: Path, notify: Callable[[str], None]
    ) -> None:
        self.coach, self.tutor, self._notify = Coach(adviser), Tutor(home, notify), notify
        self._last_coach = self.coach.for_another_game()
        self.hinted: Choice | None = None  # In this position.
        self.helped = False  # Likewise.

    def hint(self, save: Save, *, longer: bool) -> Hint:
        hint = self.coach.hint(save.game, PERSON, longer=longer)
        self.hinted = hint.move
        self.note_help(save)
        return hint

    def cards(self, save: Save) -> tuple[Whereabouts, ...]:
        self.note_help(save)
        return whereabouts(save.game.observe(PERSON))

    def note_help(self, save: Save) -> None:
        """The person's next move is not their own work."""
        self.helped, game = True, save.game
        self.tutor.history.note_hint(save.name, game.hands_played + 1, len(game.hand.moves))

    def review(self, save: Save, hand: int | None, sort: str, *, last_game: bool) -> Review:
        study = self.tutor.study_of(save)
        if self.coach.prices_moves:
            return study.review(hand, sort)
        coach = self._last_coach if last_game else self.coach
        return review(save.game, hand, study.names, coach, sort)

    def verdict(self, save: Save) -> Line | None:
        if save.game.in_hand or not self.coach.prices_moves:
            return None
        text = self.tutor.study_of(save).line()
        return Line(text or NOT_READY, ready=text is not None)

    def moved(self, save: Save) -> None:
        self.hinted, self.helped = None, False
        self.tutor.follow(save)

    def another_game(self, old: Save) -> None:
        done, self.coach = self.coach, self.coach.for_another_game()
        if old.game.over:  # Its review stays within reach.
            done, self._last_coach = self._last_coach, done
        self._dismiss(done.end_game)

    def close(self) -> None:
        self.tutor.stop_thinking()
        self._dismiss(self._last_coach.end_game)
        self._dismiss(self.coach.close)

    def _dismiss(self, closing: Callable[[], None]) -> None:
        try:
            closing()
        except AgentError as error:  # Nothing waits on it.
            self._notify(str(error))
