"""The coach of one person: at their table, and over all of their games."""

import hashlib
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from agents.external.boundary import AgentError
from agents.loading import AgentName
from gin_app.coach.background import Background
from gin_app.coach.grid import Grid, grid_of
from gin_app.coach.hints import Hint, hint
from gin_app.coach.judges import Adviser, Judge
from gin_app.coach.prices import in_unit, kind_of
from gin_app.coach.review import Judged
from gin_app.coach.search import Search
from gin_app.coach.situations import Situation
from gin_app.coach.study import Study
from gin_app.coach.weeks import Week, weeks_in
from gin_app.session.history import Decision, History, Mistake
from gin_app.store.folder import Folder, default_home
from gin_app.store.saves import Save
from gin_app.store.shelf import PastGame, past_games, sound, with_more_hands
from gin_app.text.choices import Choice
from gin_app.text.names import PERSON, YOU, names_in, title_of
from gin_env.common.errors import InputError, whole_number
from gin_env.records import to_text
from gin_env.records.game import RecordedGame

REMEMBERED = 8  # Studies.
NOT_READY = "Review the hand to see what your moves cost."


@dataclass(frozen=True)
class Line:
    """The coach's one line on a score card."""

    text: str
    ready: bool


@dataclass(frozen=True)
class Filing:
    """Where a person's own game is kept, and whether it counts as theirs."""

    history: History
    name: str
    played_at: float
    counts: bool

    def verdicts(self) -> list[tuple[int, int, str]]:
        return self.history.verdicts(self.name)

    def keep(self, study: Study, hand: int, seat: int, judged: list[Judged], text: str) -> None:
        in_points, decisions, mistakes = study.record.single_hand, [], []
        for moment, verdict in judged if seat == PERSON and self.counts else ():
            if verdict.options:
                place, move = (self.name, hand, moment.number), verdict.option(moment.move.action)
                when, kind = study.dates.get(hand, self.played_at), kind_of(moment.situation.view)
                decisions.append(
                    Decision(*place, when, kind, in_points, move.loss, verdict.points_lost)
                )
                if move.grade:
                    lost, save = move.loss / in_unit(1, in_points), study.text_before(moment)
                    mistakes.append(Mistake(*place, lost, move.action, save))
        self.history.keep((self.name, hand, seat, text), decisions, mistakes)


def study_of_file(game: RecordedGame, history: History) -> Study:
    """Its prices are kept for as long as the game and the judge stay the same."""
    study = Study(game.record, names_in(game))
    digest = hashlib.blake2b(to_text(game.record).encode(), digest_size=12).hexdigest()
    study.follow(game.record, Filing(history, f"{study.judge.name}:{digest}", 0, counts=False))
    return study


class Tutor:
    """The coach of whoever plays from the data folder `home`.

    An `adviser` is the judge for hints and for the reviews of hands at the table.
    """

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        notify: Callable[[str], None] = lambda notice: None,
        adviser: AgentName | None = None,
    ) -> None:
        self._folder, self._notify = Folder(Path(home or default_home())), notify
        self.history = History(self._folder.home, notify)
        self.judge: Judge = Adviser.named(adviser) if adviser else Search()
        self.hinted: Choice | None = None  # In the position at the table.
        self.helped = False  # Likewise.
        self._studies: dict[str, Study] = {}
        self._advised: dict[str, Study] = {}
        self._background: Background | None = None

    # All of the person's games.

    def past_games(self, most: int = 30, skip: int = 0) -> list[PastGame]:
        """Those with a finished hand, the latest first."""
        start = min(whole_number("skip", skip, 0), 2**31)
        end = start + min(whole_number("most", most, 0), 2**31)
        return list(islice(past_games(self._folder), start, end))

    def study(self, name: str) -> Study:
        """Of one of `past_games()`."""
        paths = (path for path in self._folder.all_games() if path.stem == name)
        for _, save in sound(paths):
            return self.study_of(save)
        raise InputError("That game is not among the past ones.")

    def study_of(self, save: Save) -> Study:
        study = self._study(save, self._studies.pop(save.name, None))
        self._studies = dict([*self._studies.items(), (save.name, study)][-REMEMBERED:])
        return study

    def _study(self, save: Save, begun: Study | None = None) -> Study:
        study = begun or Study(save.record, (YOU, title_of(save.settings.opponent)))
        study.follow(save.record, Filing(self.history, save.name, save.played_at, save.counts))
        return study

    def unpriced(self) -> Iterator[Save]:
        """The games that count, and have a finished hand not yet priced. The latest first."""
        saves = with_more_hands(self._folder.all_games(), self.history.hands_priced())
        return (save for save in saves if save.counts)

    def catch_up(
        self, games: int, on_progress: Callable[[float], object] = lambda share: None
    ) -> int:
        """Price the person's moves in so many latest games. Returns how many more are left."""
        names, waiting = {game.name for game in self.past_games(games)}, list(self.unpriced())
        latest = [save for save in waiting if save.name in names]
        for done, save in enumerate(latest):

            def progress(share: float, done: int = done) -> None:
                on_progress((done + share) / len(latest))

            self.study_of(save).work(seat=PERSON, on_progress=progress)
        return len(waiting) - len(latest)

    def weeks(self) -> list[Week]:
        """The oldest first."""
        return weeks_in(self.history.weeks())

    # The game at the table.

    def advised(self, save: Save) -> Study:
        """The study behind a game's hints and reviews. Each game has an adviser of its own."""
        if not isinstance(self.judge, Adviser):
            return self.study_of(save)
        if save.name not in self._advised:
            names = YOU, title_of(save.settings.opponent)
            self._advised[save.name] = Study(save.record, names, self.judge.for_another_game())
        self._advised[save.name].follow(save.record, None)
        return self._advised[save.name]

    def hint(self, save: Save, *, longer: bool) -> Hint:
        found = hint(self.advised(save).judge, Situation.of(save.game, PERSON), longer=longer)
        self.hinted = found.move
        self.note_help(save)
        return found

    def grid(self, save: Save) -> Grid:
        self.note_help(save)
        return grid_of(Situation.of(save.game, PERSON))

    def note_help(self, save: Save) -> None:
        """The person's next move is not their own work."""
        self.helped, game = True, save.game
        self.history.note_hint(save.name, game.hands_played + 1, len(game.hand.moves))

    def line(self, save: Save) -> Line | None:
        if save.game.in_hand or not self.judge.prices_moves:
            return None
        text = self.study_of(save).line()
        return Line(text or NOT_READY, ready=text is not None)

    def moved(self, save: Save) -> None:
        self.hinted, self.helped = None, False
        if self._background:
            self._background.follow(self.study_of(save))

    def think_ahead(self, save: Save) -> None:
        """Price the moves as they are made, and with time to spare those of earlier games."""
        if self.judge.prices_moves and not self._background:
            earlier = (self._study(each) for each in self.unpriced() if each.name != save.name)
            self._background = Background(earlier)
            self._background.follow(self.study_of(save))

    @property
    def thinking(self) -> bool:
        return bool(self._background and self._background.working)

    def keep_only(self, save: Save | None) -> None:
        """Dismiss the advisers of all other games."""
        for name in self._advised.keys() - {save and save.name}:
            if isinstance(judge := self._advised.pop(name).judge, Adviser):
                self._dismiss(judge.end_game)

    def close(self) -> None:
        if self._background:
            self._background.stop()
        self._background = None
        self.keep_only(None)
        if isinstance(self.judge, Adviser):
            self._dismiss(self.judge.close)

    def _dismiss(self, closing: Callable[[], None]) -> None:
        try:
            closing()
        except AgentError as error:  # Nothing waits on it.
            self._notify(str(error))
