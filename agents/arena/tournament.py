"""A round robin. Every pairing plays the same mirrored deals."""

import contextlib
import itertools
import math
import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from agents.arena.entrants import Entry, Files, admit, entries_of
from agents.arena.matches import MAX_GAMES, Match, Tally, match_of
from agents.arena.schedule import Pairing, Schedule
from agents.arena.standings import Failure, Outcome, Standings, standings_of
from agents.external.boundary import AgentError
from agents.external.clock import move_seconds
from agents.external.process import StoppedError
from agents.loading import AgentName
from agents.players import Player
from gin_env.common.errors import InputError, one_of
from gin_env.common.processes import count_workers
from gin_env.core.rules import Rules

if TYPE_CHECKING:
    from agents.arena.league import LeagueFolder

DEFAULT_GAMES = 1000


def round_robin(
    agents: Iterable[AgentName],
    *,
    games: int | None = None,
    hands: int | None = None,
    rules: Rules | str = "birch-cove",
    seed: int | None = None,
    workers: int | None = 1,
    adjust: str = "quick",
    out: str | os.PathLike[str] | None = None,
    again: Iterable[str] = (),
    keep_going: bool = False,
    on_start: Callable[[int, int], None] = lambda agents, games: None,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
    on_news: Callable[[str], None] = lambda words: None,
    on_stop: Callable[[Standings], None] = lambda finished: None,
) -> Standings:
    """Play `games` games (1,000 by default) or `hands` single hands between every two agents.

    `out` is a league's folder, and only what it lacks is played. With `keep_going`, an agent that
    fails is listed in the result, and the rest are rated. If an error or Ctrl-C cuts it short,
    `on_stop` first gets the finished pairings, if any. docs/arena.md has the rest.
    """
    if games is None and hands is None:
        games = DEFAULT_GAMES
    given = 0 if seed is None else seed
    match = match_of(games=games, hands=hands, rules=rules, seed=given, adjust=adjust)
    workers, entries = count_workers(workers), entries_of(agents)
    if (total := match.size * math.comb(len(entries), 2)) > MAX_GAMES:
        raise InputError(f"That makes {total:,} games in all, and the limit is {MAX_GAMES:,}.")
    typed = {each.name: each.typed for each in entries}
    forgotten = [typed[one_of("entrant", name, typed)] for name in again]
    move_seconds()  # A bad limit is no entrant's fault.

    field = Field(entries, match, on_news, keep_going=keep_going, kept=out is not None)
    with contextlib.ExitStack() as stack:
        league = None
        if out is not None:
            from agents.arena.league import opened  # Pydantic is slow to import.

            path = Path(out).expanduser()
            league = stack.enter_context(opened(path, match, has_seed=seed is not None))
        on_start(len(entries), total)
        if league:
            field.join(league, forgotten)
        try:
            field.play(workers, on_progress)
            field.publish(standings := field.standings())
        except BaseException:
            if any((standings := field.standings()).matches.values()) or standings.failed:
                with contextlib.suppress(OSError):
                    field.publish(standings)
                on_stop(standings)
            raise
    return standings


class Field:
    """A tournament under way: its entrants, and the outcome of each pairing that has one."""

    def __init__(
        self,
        entries: Sequence[Entry],
        match: Match,
        tell: Callable[[str], None],
        *,
        keep_going: bool,
        kept: bool,
    ) -> None:
        self._match, self._tell, self._keep_going = match, tell, keep_going
        self._names: list[str] = []  # Of those who can play. A pairing is two places in this.
        self._players: list[Player] = []
        self._files: list[Files] = []
        self._unfit: dict[str, str] = {}  # The others, with the cause.
        for entry in entries:
            try:
                player = admit(entry, match.rules, hosted=keep_going)
            except AgentError as error:
                if not keep_going:
                    raise
                self._unfit[entry.name] = str(error)
                tell(f"{entry.name} is out: {error}")
                continue
            self._names.append(entry.name)
            self._players.append(player)
            if kept:
                self._files.append(Files(entry, player))
        self._pairings = list(itertools.combinations(range(len(self._players)), 2))
        self._outcomes: dict[Pairing, Outcome] = {}
        self._league: LeagueFolder | None = None
        self._review()

    def join(self, league: "LeagueFolder", forgotten: Iterable[str]) -> None:
        """Take up what the league has stored, and store all that follows."""
        self._league, self._match = league, league.match
        for agent in forgotten:
            league.forget(agent)
        changed: set[str] = set()
        for pairing in self._pairings:
            sides = {self._players[each].name: self._files[each].digests for each in pairing}
            outcome, stale = league.recall(sides)
            changed.update(stale)
            if isinstance(outcome, Tally) or (outcome and self._keep_going):
                self._outcomes[pairing] = outcome
        self._review()
        for place, name in enumerate(self._names):
            if self._players[place].name in changed:
                self._tell(f"{name} has changed, and plays its pairings again.")
            if place in self._out:
                self._tell(f"{name} is still out: {self._out[place]}")
        if self._outcomes:
            self._tell(f"Going on from {league.path}. Pairings to play: {len(self._missing):,}.")

    def play(self, workers: int, on_progress: Callable[[int, int], None]) -> None:
        def on_tally(pairing: Pairing) -> None:
            if schedule.is_finished(pairing):
                self._settle(pairing, Tally.joined(schedule.tallies(pairing)))

        def on_failure(pairing: Pairing, error: AgentError) -> None:
            # A shutdown may reach an entrant before us, and must not put it out for good.
            lasts = not isinstance(error, StoppedError)
            self._settle(pairing, self._failure(pairing, error), lasts=lasts)

        while self._missing:  # Twice only if a failure turns out not to count.
            schedule = Schedule(
                self._players,
                sorted(self._missing),
                self._match,
                on_progress,
                on_tally,
                on_failure if self._keep_going else None,
                lambda pairing: pairing in self._missing,
            )
            schedule.play(workers, at_once=True)

    def standings(self) -> Standings:
        names, out = self._names, self._out
        tallies = {
            (names[a], names[b]): outcome
            for a, b in self._pairings
            if isinstance(outcome := self._outcomes.get((a, b)), Tally) and not {a, b} & out.keys()
        }
        left = [name for place, name in enumerate(names) if place not in out]
        failed = self._unfit | {names[place]: out[place] for place in sorted(out)}
        return standings_of(left, tallies, str(self._match.rules), failed)

    def publish(self, standings: Standings) -> None:
        if self._league:
            self._league.publish(standings)

    def _review(self) -> None:
        """Who is out, and what is left, as if the pairings had been played one by one in order.

        So a failure against one who went out earlier does not count, however the workers ran.
        """
        out: dict[int, str] = {}
        missing = set()
        for pairing in self._pairings:
            if out.keys().isdisjoint(pairing):
                if (outcome := self._outcomes.get(pairing)) is None:
                    missing.add(pairing)
                elif isinstance(outcome, Failure):
                    out[pairing[outcome.side]] = outcome.cause
        self._out, self._missing = out, missing

    def _settle(self, pairing: Pairing, outcome: Outcome, *, lasts: bool = True) -> None:
        sides = {}
        if self._league and lasts:
            try:
                sides = {self._players[n].name: self._files[n].unchanged() for n in pairing}
            except AgentError as error:  # Not stored, so the next run takes the new file.
                if not self._keep_going:
                    raise
                outcome = self._failure(pairing, error)
        self._outcomes[pairing] = outcome
        self._missing.discard(pairing)
        if isinstance(outcome, Failure):
            was_out = pairing[outcome.side] in self._out
            self._review()
            if not was_out:
                self._tell(f"{self._names[pairing[outcome.side]]} failed: {outcome.cause}")
        if self._league and sides:
            self._league.store(sides, outcome)

    def _failure(self, pairing: Pairing, error: AgentError) -> Failure:
        names = [self._players[each].name for each in pairing]
        if (culprit := vars(error).get("player", error.agent)) not in names:
            raise error
        return Failure(names.index(culprit), str(error))
