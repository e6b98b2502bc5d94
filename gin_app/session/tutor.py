"""The coach of one person: at their table, and over all of the games in their data folder."""

import contextlib
import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import groupby, islice, product

from pydantic import TypeAdapter, ValidationError

from agents.external.boundary import AgentError
from agents.loading import AgentName
from gin_app.coach.background import Background
from gin_app.coach.hidden_cards import Grid, grid_of
from gin_app.coach.hints import Adviser, Hint, Judge, hint
from gin_app.coach.prices import KINDS, Search, Verdict, in_unit, judge_name, kind_of
from gin_app.coach.reviews import Progress, Study
from gin_app.coach.situations import Situation
from gin_app.coach.summaries import Judged, Rows, played_like, played_like_range, range_in_words
from gin_app.session.database import Database
from gin_app.session.folder import DataFolder, ListedGame
from gin_app.session.saves import Save
from gin_app.text.choices import Choice
from gin_app.text.names import PERSON, YOU, names_in, title_of
from gin_env.common.errors import IllegalActionError, whole_number
from gin_env.records import Record, to_text
from gin_env.records.game import RecordedGame

STUDIES_KEPT = 8
WEEKS_SHOWN = 12
WEEKS_TITLE = f"Points lost per decision, without hints: your last {WEEKS_SHOWN} weeks"
NOT_READY = "Review the hand to see what your moves cost."
_VERDICTS = TypeAdapter(dict[str, Verdict])


@dataclass(frozen=True)
class Line:
    """The coach's one line on a score card."""

    text: str
    ready: bool


@dataclass(frozen=True, kw_only=True)
class Week:
    """Means over one week's decisions, leaving out those made after a hint."""

    monday: str
    in_points: bool  # Single hands have weeks of their own.
    decisions: int
    loss: float  # In the unit of the prices, which is worth more in a short or a close game.
    kinds: dict[str, float | None]
    points: float  # The points lost, which measure skill alike at any score.
    kinds_points: dict[str, float | None]
    played_like: str | None
    played_like_range: tuple[str, str] | None


def stored_verdicts(database: Database, game: str) -> dict[tuple[int, int], dict[str, Verdict]]:
    """By hand and seat, and then by `Moment.key`."""
    found, query = {}, "SELECT hand, seat, json FROM verdicts WHERE game = ?"
    for hand, seat, text in database.read(query, game):
        with contextlib.suppress(ValidationError):  # They can be worked out again.
            found[hand, seat] = _VERDICTS.validate_json(text)
    return found


class _StoredStudy(Study):
    """A study whose verdicts the database keeps, a seat's finished hand at a time."""

    def __init__(self, database: Database, name: str, record: Record, names: Sequence[str]) -> None:
        super().__init__(record, names, Search(), name)
        stored = stored_verdicts(database, name)
        self.verdicts = {key: verdict for each in stored.values() for key, verdict in each.items()}
        self._database, self._stored = database, set(stored)
        self._counts = False  # Only a game that counts adds to weeks and practice.
        self._dates: dict[int, float] = {}

    def follow(self, save: Save) -> None:
        """A hand may be priced long after it was played, so it is dated when it is first seen."""
        for hand in range(1, save.game.hands_played + 1):
            self._dates.setdefault(hand, save.played_at)
        self._counts, self.record = save.counts, save.record

    def store(self) -> None:
        for hand, seat in product(list(self._finished), range(2)):
            if (hand, seat) in self._stored:
                continue
            if not self.waiting(own := self.moments([hand], seat)):
                self._write(hand, seat, self.judged(own))
                self._stored.add((hand, seat))

    def _write(self, hand: int, seat: int, judged: Sequence[Judged]) -> None:
        record = self.record
        in_points, decisions, mistakes = record.single_hand, [], []
        for moment, verdict in judged if seat == PERSON and self._counts else ():
            if not verdict.options:
                continue
            place, move = (self.name, hand, moment.number), verdict.option(moment.move.action)
            when, kind = self._dates[hand], kind_of(moment.situation.view)
            decisions.append((*place, when, kind, in_points, move.loss, verdict.points_lost))
            if move.grade:
                before = replace(record, hands=(*record.hands[: hand - 1], moment.situation.hand))
                chance_lost = move.loss / in_unit(1, in_points)
                mistakes.append((*place, chance_lost, move.action, to_text(before)))
        verdicts = {moment.key: verdict for moment, verdict in judged}
        text = _VERDICTS.dump_json(verdicts, exclude_defaults=True).decode()
        self._database.write(
            (
                "INSERT OR REPLACE INTO verdicts VALUES (?, ?, ?, ?)",
                [(self.name, hand, seat, text)],
            ),
            ("INSERT OR REPLACE INTO decisions VALUES (?, ?, ?, ?, ?, ?, ?, ?)", decisions),
            ("INSERT OR IGNORE INTO mistakes VALUES (?, ?, ?, ?, ?, ?, 0, 0)", mistakes),
        )


class Tutor:
    """The coach of whoever plays from the data folder `home`.

    An `adviser` takes search's place in hints, and in the reviews of hands at the table.
    """

    def __init__(
        self,
        home: DataFolder | str | os.PathLike[str] | None = None,
        notify: Callable[[str], None] = lambda notice: None,
        adviser: AgentName | None = None,
    ) -> None:
        self.folder = home if isinstance(home, DataFolder) else DataFolder(home, notify)
        self.judge: Judge = Adviser(adviser) if adviser else Search()
        self.hinted: Choice | None = None  # The move of a hint in the position at the table.
        self.helped = False  # Whether the person has had any help in that position.
        self._notify, self._database = notify, self.folder.database
        self._studies: dict[str, _StoredStudy] = {}  # By game, the latest used last.
        self._advised: dict[str, Study] = {}
        self._background: Background | None = None

    # All of the person's games.

    def past_games(self, most: int = 30, skip: int = 0) -> list[ListedGame]:
        """The games that have a finished hand, the latest first."""
        start = min(whole_number("skip", skip, 0), 2**31)
        end = start + min(whole_number("most", most, 0), 2**31)
        return list(islice(self.folder.past_games(), start, end))

    def study(self, name: str) -> Study:
        """The study of one of `past_games()`."""
        return self.study_of(self.folder.game(name))

    def study_of(self, save: Save) -> Study:
        study = self._studies.pop(save.name, None) or self._new_study(save)
        study.follow(save)
        self._studies = dict([*self._studies.items(), (save.name, study)][-STUDIES_KEPT:])
        return study

    def study_of_record(self, game: RecordedGame) -> Study:
        """Of a game from any file. Its prices are kept until the game or the judge changes."""
        digest = hashlib.blake2b(to_text(game.record).encode(), digest_size=12).hexdigest()
        return _StoredStudy(self._database, f"{judge_name()}:{digest}", game.record, names_in(game))

    def catch_up(self, games: int, on_progress: Progress = lambda share: None) -> int:
        """Price the person's moves in so many latest games. Returns how many more are unpriced."""
        names, waiting = {game.name for game in self.past_games(games)}, list(self._unpriced())
        latest = [save for save in waiting if save.name in names]
        for done, save in enumerate(latest):

            def progress(share: float, done: int = done) -> None:
                on_progress((done + share) / len(latest))

            self.study_of(save).work(seat=PERSON, on_progress=progress)
        return len(waiting) - len(latest)

    def weeks(self) -> list[Week]:
        """The oldest first."""
        rows = self._database.read(
            "SELECT date(played_at, 'unixepoch', 'localtime', '-6 days', 'weekday 1') AS monday,"
            " in_points, kind, count(*), total(loss), total(points_lost)"
            " FROM decisions LEFT JOIN hints USING (game, hand, number)"
            " WHERE hints.game IS NULL"
            " AND monday >= '1970' AND kind IN ('draw', 'throw', 'knock')"  # Or the row is damaged.
            " GROUP BY 1, 2, 3 ORDER BY 1, 2"
        )
        return [
            _week(monday, bool(in_points), {row[2]: row[3:] for row in group})
            for (monday, in_points), group in groupby(rows, lambda row: row[:2])
        ]

    def week_rows(self) -> Rows:
        """The latest weeks as a table of text, or no rows if there are none."""
        rows: Rows = []
        for week in self.weeks()[-WEEKS_SHOWN:]:
            start = date.fromisoformat(week.monday).strftime("%d %b")
            means = (week.points, *week.kinds_points.values())
            rows.append(
                (
                    f"{start}, single hands" if week.in_points else start,
                    str(week.decisions),
                    *("-" if mean is None else f"{mean:.2f}" for mean in means),
                    range_in_words(week.played_like_range),
                )
            )
        headings = "Week of", "Moves", "All", *(f"{kind.title()}s" for kind in KINDS), "Like"
        return [headings, *rows] if rows else []

    def _new_study(self, save: Save) -> _StoredStudy:
        study = _StoredStudy(self._database, save.name, save.record, _names(save))
        study.follow(save)
        return study

    def _unpriced(self) -> Iterator[Save]:
        """The games that count and have a finished hand with no prices, the latest first."""
        query = "SELECT game, count(*) FROM verdicts WHERE seat = ? GROUP BY game"
        priced = dict(self._database.read(query, PERSON))
        return (save for save in self.folder.with_more_hands(priced) if save.counts)

    # The game at the table.

    def advised(self, save: Save) -> Study:
        """The study behind a game's hints and reviews. Each game has an adviser of its own."""
        if not isinstance(self.judge, Adviser):
            return self.study_of(save)
        if save.name not in self._advised:
            adviser = self.judge.for_another_game()
            self._advised[save.name] = Study(save.record, _names(save), adviser, save.name)
        self._advised[save.name].record = save.record
        return self._advised[save.name]

    def hint(self, save: Save, *, longer: bool) -> Hint:
        found = hint(self.advised(save).judge, _situation(save), longer=longer)
        self.hinted = found.move
        self.note_help(save)
        return found

    def grid(self, save: Save) -> Grid:
        grid = grid_of(_situation(save))
        self.note_help(save)
        return grid

    def note_help(self, save: Save) -> None:
        """The person's next move is not their own work, so it stays out of their weeks."""
        self.helped, game = True, save.game
        place = save.name, game.hands_played + 1, len(game.hand.moves)
        self._database.write(("INSERT OR IGNORE INTO hints VALUES (?, ?, ?)", [place]))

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
        """Price the moves as they are made and, with time to spare, those of earlier games."""
        if self.judge.prices_moves and not self._background:
            earlier = (each for each in self._unpriced() if each.name != save.name)
            self._background = Background(map(self._new_study, earlier))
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
        except AgentError as error:  # Nothing waits on the answer, so it is only reported.
            self._notify(str(error))


def _names(save: Save) -> tuple[str, str]:
    return YOU, title_of(save.settings.opponent)


def _situation(save: Save) -> Situation:
    if save.game.mover != PERSON:
        raise IllegalActionError("The coach helps only when it is your move.")
    made_up = 0 if save.game.hands_played else save.made_up
    return replace(Situation.of(save.game, PERSON), made_up=made_up)


def _week(monday: str, in_points: bool, kinds: dict[str, tuple[int, float, float]]) -> Week:
    """`kinds` has each kind's number of decisions, summed loss and summed points lost."""
    decisions, loss, points = (sum(column) for column in zip(*kinds.values(), strict=True))
    mean = points / decisions
    none: dict[str, float | None] = dict.fromkeys(KINDS)
    return Week(
        monday=monday,
        in_points=in_points,
        decisions=decisions,
        loss=loss / decisions,
        kinds=none | {kind: lost / number for kind, (number, lost, _) in kinds.items()},
        points=mean,
        kinds_points=none | {kind: lost / number for kind, (number, _, lost) in kinds.items()},
        played_like=played_like(mean, decisions),
        played_like_range=played_like_range(mean, mean, decisions),
    )
