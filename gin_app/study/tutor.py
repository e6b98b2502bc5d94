"""A person's own games, as the coach knows them: past games, and loss over the weeks."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from gin_app.display.costs import KINDS
from gin_app.display.names import PERSON, YOU, title_of
from gin_app.display.opponents import played_like
from gin_app.store.folder import Folder, default_home
from gin_app.store.history import History
from gin_app.store.saves import Save
from gin_app.store.shelf import PastGame, past_games, sound
from gin_app.study.analyst import Analyst
from gin_app.study.study import Filing, Study
from gin_env.errors import InputError, whole_number

REMEMBERED = 8  # Studies.


@dataclass(frozen=True, kw_only=True)
class Week:
    """The loss per real decision, leaving out moves made after a hint."""

    monday: str
    in_points: bool  # Single hands have weeks of their own.
    decisions: int
    loss: float
    kinds: dict[str, float | None]
    played_like: str | None


class Tutor:
    """The coach of whoever plays from the data folder `home`."""

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        notify: Callable[[str], None] = lambda notice: None,
    ) -> None:
        self._folder = Folder(Path(home or default_home()))
        self.history = History(self._folder.home, notify)
        self._studies: dict[str, Study] = {}
        self._analyst: Analyst | None = None

    def past_games(self, most: int = 30) -> list[PastGame]:
        """Those with a finished hand, the latest first."""
        return past_games(self._folder, whole_number("most", most, 0))

    def study(self, name: str) -> Study:
        """Of one of `past_games()`."""
        paths = (path for path in self._folder.all_games() if path.stem == name)
        for _, save in sound(paths):
            return self.study_of(save)
        raise InputError("That game is not among the past ones.")

    def study_of(self, save: Save) -> Study:
        record, filing = save.record, Filing(self.history, save.name, save.played_at, save.counts)
        names = YOU, title_of(save.settings.opponent)
        study = self._studies.pop(save.name, None) or Study(record, names)
        study.record, study.filing = record, filing
        self._studies = dict([*self._studies.items(), (save.name, study)][-REMEMBERED:])
        return study

    def catch_up(
        self, games: int, on_progress: Callable[[float], object] = lambda share: None
    ) -> int:
        """Price the person's moves in so many latest games. Returns how many more are left."""
        latest = self.past_games(games)
        for done, game in enumerate(latest):

            def progress(share: float, done: int = done) -> None:
                on_progress((done + share) / len(latest))

            self.study(game.name).work(seat=PERSON, on_progress=progress)
        paths, priced = self._folder.all_games(), self.history.priced_games()
        return sum(path.stem not in priced for path in paths[games:] if path.parent.name == "games")

    def weeks(self) -> list[Week]:
        """The oldest first."""
        found = []
        for (monday, in_points), rows in groupby(self.history.weeks(), lambda row: row[:2]):
            sums = {kind: (loss, number) for _, _, kind, loss, number in rows}
            decisions = sum(number for _, number in sums.values())
            loss = sum(loss for loss, _ in sums.values()) / decisions
            found.append(
                Week(
                    monday=monday,
                    in_points=bool(in_points),
                    decisions=decisions,
                    loss=loss,
                    kinds={k: sums[k][0] / sums[k][1] if k in sums else None for k in KINDS},
                    played_like=None if in_points else played_like(loss, decisions),
                )
            )
        return found

    # While a table is open.

    def start_thinking(self) -> None:
        self._analyst = self._analyst or Analyst()

    @property
    def thinking(self) -> bool:
        return bool(self._analyst and self._analyst.working)

    def follow(self, save: Save) -> None:
        if self._analyst:
            self._analyst.follow(self.study_of(save))

    def stop_thinking(self) -> None:
        if self._analyst:
            self._analyst.stop()
        self._analyst = None
