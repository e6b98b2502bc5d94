"""A round robin. Every pairing plays the same mirrored deals."""

import contextlib
import dataclasses
import itertools
import math
import secrets
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from agents.arena.entrants import Entrant, entrants_of
from agents.arena.leaderboard import leaderboard
from agents.arena.matches import MAX_GAMES, Match, Tally, match_of
from agents.arena.ratings import Standings, standings_of
from agents.arena.schedule import Schedule
from agents.external.boundary import AgentError, move_seconds
from agents.loading import AgentName
from agents.players import Player
from gin_env.common.errors import InputError, find_name, one_of
from gin_env.common.files import PathLike
from gin_env.common.processes import count_workers
from gin_env.common.stopping import uninterrupted
from gin_env.core.rules import Rules

if TYPE_CHECKING:
    from agents.arena.league import League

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
    out: PathLike | None = None,
    again: Iterable[str] = (),
    keep_going: bool = False,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
    on_news: Callable[[str], None] = lambda words: None,
    on_stop: Callable[[Standings], None] = lambda finished: None,
) -> Standings:
    """Play `games` games (1,000 by default) or `hands` single hands between every two agents.

    The default `seed` is 0, or a secret one if a class or a program is entered or `out` is given.
    `out` is a league's folder, and only the pairings that it lacks are played. With `keep_going`,
    an agent that fails is listed in the result, and the rest are rated. If an error or Ctrl-C cuts
    the tournament short, `on_stop` first gets the finished pairings, if there are any. `on_news`
    gets the notices that the command prints.
    """
    if games is None and hands is None:
        games = DEFAULT_GAMES
    entrants, has_seed = entrants_of(agents), seed is not None
    if seed is None:  # 53 bits, since a reader of JSON may hold every number as a double.
        seed = secrets.randbits(53) if any(each.is_external for each in entrants) else 0
    match = match_of(games=games, hands=hands, rules=rules, seed=seed, adjust=adjust)
    match = dataclasses.replace(match, process_per_seat=True)
    pairings = math.comb(len(entrants), 2)
    if (total := match.size * pairings) > MAX_GAMES:
        raise InputError(f"That makes {total:,} games in all, and the limit is {MAX_GAMES:,}.")
    workers, names = count_workers(workers), [each.name for each in entrants]
    replayed = {one_of("entrant", find_name(name, names) or name, names) for name in again}
    move_seconds()  # A bad time limit is refused here, so that no entrant is blamed for it.

    tournament = Tournament(entrants, match, on_news, keep_going=keep_going)
    with contextlib.ExitStack() as stack:
        league = None
        if out is not None:
            from agents.arena.league import open_league  # Pydantic is slow to import.

            league = stack.enter_context(open_league(out, match, on_news, has_seed=has_seed))
        noun = "pairing" if pairings == 1 else "pairings"
        work = f"{pairings:,} {noun} of {match.size:,} {match.unit}: {total:,} {match.unit} in all"
        on_news(f"{len(entrants)} agents, {work}.")
        try:
            if league:
                tournament.join(league, replayed)
            tournament.play(workers, on_progress)
            tournament.publish()
        except BaseException:
            with uninterrupted():
                if any((standings := tournament.standings()).matches.values()) or standings.failed:
                    with contextlib.suppress(OSError):
                        tournament.publish()
                    on_stop(standings)
            raise
    return tournament.standings()


class _Failure(NamedTuple):
    number: int  # Of the pairing in which it came, or -1 if it came outside any.
    entrant: str
    error: AgentError


class Tournament:
    """A round robin under way: the result of each finished pairing, and the failures so far."""

    def __init__(
        self,
        entrants: Sequence[Entrant],
        match: Match,
        tell: Callable[[str], None],
        *,
        keep_going: bool,
    ) -> None:
        self._match, self._tell, self._keep_going = match, tell, keep_going
        self._league: League | None = None
        self._failures: list[_Failure] = []  # These are never stored, so a league tries again.
        self._tallies: dict[int, Tally] = {}  # By the pairing's index.
        self._names: dict[Player, str] = {}  # Of the entrants that could be loaded.
        for entrant in entrants:
            with self._noting_failure(entrant.name):
                self._names[entrant.load()] = entrant.name
        self._pairings = list(itertools.combinations(self._names, 2))

    def join(self, league: "League", again: Collection[str]) -> None:
        """Take up the league's results, except those of the entrants named in `again`."""
        self._league, self._match = league, league.match
        league.read(self._pairings)
        for player, name in self._names.items():
            with self._noting_failure(name):
                league.enter(name, player, again=name in again)
        for number in filter(self._is_missing, range(len(self._pairings))):
            try:
                if tally := league.recall(self._pairings[number]):
                    self._tallies[number] = tally
            except AgentError as error:
                self._fail_in_pairing(number, error)
        if self._tallies:
            self._tell(f"Going on from {league.path}. Pairings to play: {self._count_missing():,}.")

    def play(self, workers: int, on_progress: Callable[[int, int], None]) -> None:
        def on_tally(number: int) -> None:
            if schedule.is_finished(number):
                self._tallies[number] = tally = Tally.joined(schedule.tallies(number))
                if self._league:
                    self._league.store(self._pairings[number], tally)

        on_failure = self._fail_in_pairing if self._keep_going else None
        while self._count_missing():  # More than once only if a failure turns out not to count.
            schedule = Schedule(
                self._pairings, self._match, on_progress, on_tally, on_failure, self._is_missing
            )
            schedule.play(workers, at_once=True)
            for player, name in self._names.items():
                if self._league and name not in self._failed():
                    with self._noting_failure(name):
                        self._league.require_unchanged(player)

    def standings(self) -> Standings:
        failed = self._failed()
        tallies = {
            self._entrants_in(number): tally
            for number, tally in sorted(self._tallies.items())
            if failed.keys().isdisjoint(self._entrants_in(number))
        }
        return dataclasses.replace(
            standings_of([name for name in self._names.values() if name not in failed], tallies),
            rules=str(self._match.rules),
            failed={name: str(error) for name, error in failed.items()},
            seed=None if self._league else self._match.seed,
        )

    def publish(self) -> None:
        if self._league:
            faults = {name: error.fault for name, error in self._failed().items()}
            self._league.publish(leaderboard(self.standings(), self._match, faults))

    def _failed(self, up_to: float = math.inf) -> dict[str, AgentError]:
        """Who would have failed by the end of a pairing, if the pairings were played in order.

        So a failure against an entrant that failed earlier does not count, and the result is the
        same whichever worker finished first.
        """
        failed: dict[str, AgentError] = {}
        for number, entrant, error in sorted(self._failures, key=lambda each: each.number):
            present = self._entrants_in(number) if number >= 0 else ()
            if number <= up_to and failed.keys().isdisjoint(present):
                failed[entrant] = error
        return failed

    def _is_missing(self, number: int) -> bool:
        is_possible = self._failed(up_to=number).keys().isdisjoint(self._entrants_in(number))
        return is_possible and number not in self._tallies

    def _count_missing(self) -> int:
        return sum(map(self._is_missing, range(len(self._pairings))))

    def _entrants_in(self, number: int) -> tuple[str, str]:
        one, other = self._pairings[number]
        return self._names[one], self._names[other]

    def _fail_in_pairing(self, number: int, error: AgentError) -> None:
        # A model's error names the model, and `players.ask` adds the player that it belongs to.
        culprit = vars(error).get("player", error.agent)
        entrants = {player.name: self._names[player] for player in self._pairings[number]}
        if culprit not in entrants:
            raise error
        self._fail(_Failure(number, entrants[culprit], error))

    @contextlib.contextmanager
    def _noting_failure(self, entrant: str) -> Iterator[None]:
        try:
            yield
        except AgentError as error:
            self._fail(_Failure(-1, entrant, error))

    def _fail(self, failure: _Failure) -> None:
        if self._keep_going and failure.entrant not in self._failed():
            self._tell(f"{failure.entrant} failed: {failure.error}")
        self._failures.append(failure)
        if not self._keep_going:
            raise failure.error
