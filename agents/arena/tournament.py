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
from agents.arena.schedule import Pairing, Schedule
from agents.external.boundary import AgentError, move_seconds
from agents.loading import AgentName
from agents.players import Player
from gin_env.common.errors import InputError, find_name, unknown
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
    on_start: Callable[[int, int], None] = lambda agents, games: None,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
    on_news: Callable[[str], None] = lambda words: None,
    on_stop: Callable[[Standings], None] = lambda finished: None,
) -> Standings:
    """Play `games` games (1,000 by default) or `hands` single hands between every two agents.

    The default `seed` is 0, or a secret one if a class or a program is entered or `out` is given.
    `out` is a league's folder, and only the pairings that it lacks are played. With `keep_going`,
    an agent that fails is listed in the result, and the rest are rated. If an error or Ctrl-C cuts
    the tournament short, `on_stop` first gets the finished pairings, if there are any.
    """
    if games is None and hands is None:
        games = DEFAULT_GAMES
    entrants, has_seed = entrants_of(agents), seed is not None
    if seed is None:  # 53 bits, since a reader of JSON may hold every number as a double.
        seed = secrets.randbits(53) if any(each.is_external for each in entrants) else 0
    match = match_of(games=games, hands=hands, rules=rules, seed=seed, adjust=adjust)
    match = dataclasses.replace(match, process_per_seat=True)
    if (total := match.size * math.comb(len(entrants), 2)) > MAX_GAMES:
        raise InputError(f"That makes {total:,} games in all, and the limit is {MAX_GAMES:,}.")
    workers, replayed = count_workers(workers), {_find_entrant(name, entrants) for name in again}
    move_seconds()  # A bad time limit is refused here, so that no entrant is blamed for it.

    tournament = Tournament(entrants, match, on_news, keep_going=keep_going)
    with contextlib.ExitStack() as stack:
        league = None
        if out is not None:
            from agents.arena.league import open_league  # Pydantic is slow to import.

            league = stack.enter_context(open_league(out, match, on_news, has_seed=has_seed))
        on_start(len(entrants), total)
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


def _find_entrant(name: str, entrants: Sequence[Entrant]) -> str:
    names = [each.name for each in entrants]
    if (found := find_name(name, names)) is None:
        raise unknown("entrant", name, names)
    return found


class _Failure(NamedTuple):
    culprit: int  # An index into the players.
    error: AgentError


class Tournament:
    """A round robin under way: who is still in it, and the outcome of each finished pairing."""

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
        self._names: list[str] = []  # Of the entrants that could be loaded, as `_players` are.
        self._players: list[Player] = []
        self._excluded: dict[str, AgentError] = {}  # Those that failed outside any pairing.
        for entrant in entrants:
            with self._excluding_on_failure(entrant.name):
                self._players.append(entrant.load())
                self._names.append(entrant.name)
        self._pairings = list(itertools.combinations(range(len(self._players)), 2))
        self._outcomes: dict[Pairing, Tally | _Failure] = {}
        self._review()

    def join(self, league: "League", again: Collection[str]) -> None:
        """Take up the league's results, except those of the entrants named in `again`."""
        self._league, self._match = league, league.match
        league.read([player.name for player in self._players])
        for name, player in zip(self._names, self._players, strict=True):
            with self._excluding_on_failure(name):
                league.enter(name, player, again=name in again)
        self._review()
        for pairing in sorted(self._missing):
            try:
                if pairing in self._missing and (tally := league.recall(*self._two(pairing))):
                    self._outcomes[pairing] = tally
            except AgentError as error:
                self._fail(pairing, error)
        self._review()
        if self._outcomes:
            self._tell(f"Going on from {league.path}. Pairings to play: {len(self._missing):,}.")

    def play(self, workers: int, on_progress: Callable[[int, int], None]) -> None:
        def on_tally(pairing: Pairing) -> None:
            if schedule.is_finished(pairing):
                self._finish(pairing, Tally.joined(schedule.tallies(pairing)))

        while self._missing:  # More than once only if a failure turns out not to count.
            schedule = Schedule(
                self._players,
                sorted(self._missing),
                self._match,
                on_progress,
                on_tally,
                on_failure=self._fail if self._keep_going else None,
                is_wanted=lambda pairing: pairing in self._missing,
            )
            schedule.play(workers, at_once=True)
            if self._league:
                self._exclude_those_that_changed(self._league)

    def standings(self) -> Standings:
        self._review()  # An error may have cut the last change short.
        names, failed = self._names, self._failed
        tallies = {
            (names[a], names[b]): outcome
            for a, b in self._pairings
            if isinstance(outcome := self._outcomes.get((a, b)), Tally)
            and failed.keys().isdisjoint((names[a], names[b]))
        }
        return dataclasses.replace(
            standings_of([name for name in names if name not in failed], tallies),
            rules=str(self._match.rules),
            failed={name: str(error) for name, error in failed.items()},
            seed=None if self._league else self._match.seed,
        )

    def publish(self) -> None:
        if self._league:
            standings = self.standings()
            faults = {name: error.fault for name, error in self._failed.items()}
            self._league.publish(leaderboard(standings, self._match, faults))

    def _finish(self, pairing: Pairing, tally: Tally) -> None:
        self._outcomes[pairing] = tally
        self._missing.discard(pairing)
        if self._league:
            self._league.store(*self._two(pairing), tally)

    def _fail(self, pairing: Pairing, error: AgentError) -> None:
        """A failure is never stored, so a league tries the entrant again on its next run."""
        by_name = {self._players[each].name: each for each in pairing}
        # A model's error names the model, and `players.ask` adds the player that it belongs to.
        culprit = by_name.get(vars(error).get("player", error.agent))
        if culprit is None or not self._keep_going:
            raise error
        if self._names[culprit] not in self._failed:
            self._tell(f"{self._names[culprit]} failed: {error}")
        self._outcomes[pairing] = _Failure(culprit, error)
        self._review()

    def _exclude_those_that_changed(self, league: "League") -> None:
        for name, player in zip(self._names, self._players, strict=True):
            if name not in self._failed:
                with self._excluding_on_failure(name):
                    league.require_unchanged(player)
        self._review()

    @contextlib.contextmanager
    def _excluding_on_failure(self, name: str) -> Iterator[None]:
        try:
            yield
        except AgentError as error:
            self._excluded[name] = error
            if not self._keep_going:
                raise
            self._tell(f"{name} failed: {error}")

    def _review(self) -> None:
        """Work out who has failed and what is left, as if the pairings were played in order.

        So a failure against an entrant that failed earlier does not count, and the result is the
        same whichever worker finished first.
        """
        failed, missing = dict(self._excluded), set[Pairing]()
        for pairing in self._pairings:
            if failed.keys().isdisjoint(self._names[each] for each in pairing):
                if (outcome := self._outcomes.get(pairing)) is None:
                    missing.add(pairing)
                elif isinstance(outcome, _Failure):
                    failed[self._names[outcome.culprit]] = outcome.error
        self._failed, self._missing = failed, missing

    def _two(self, pairing: Pairing) -> tuple[Player, Player]:
        return self._players[pairing[0]], self._players[pairing[1]]
