"""Playing several matches over several cores. The results are the same for any number."""

import contextlib
import dataclasses
import itertools
import pickle
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeAlias

import cloudpickle

from agents.arena.matches import Match, Tally, play_batch, playing
from agents.external.boundary import AgentError, guarded
from agents.external.player import ExternalPlayer
from agents.external.process import ProcessPlayer
from agents.players import Player
from gin_env.common.errors import InputError
from gin_env.common.processes import report, run_all
from gin_env.common.stopping import uninterrupted

WORTH_SHARING = 5.0  # Seconds of work left, at which workers repay the time they take to start.

Pairing: TypeAlias = tuple[Player, Player]
PlayBatch: TypeAlias = Callable[[Player, Player, Match, range], Tally]
_Played: TypeAlias = tuple[int, range, Tally]


class _Job(NamedTuple):
    """Some batches of one match, which one process plays."""

    number: int  # Of its pairing.
    match: Match
    batches: list[range]
    play_batch: PlayBatch
    may_fail: bool

    def run(self, one: Player, other: Player, keep: Callable[[_Played], None]) -> AgentError | None:
        """If the job `may_fail`, an agent's failure is returned, so that other jobs go on."""
        try:
            with playing(one, other):
                for batch in self.batches:
                    keep((self.number, batch, self.play_batch(one, other, self.match, batch)))
        except Exception as error:
            if self.may_fail and isinstance(error, AgentError):
                return error
            if not isinstance(error, OSError):
                error.add_note(f"In the match of {one.name} against {other.name}.")
            raise
        return None

    def run_in_a_worker(self, *loaders: Callable[[], Player]) -> AgentError | None:
        one, other = (load() for load in loaders)
        return self.run(one, other, report)


@dataclass
class Schedule:
    """A match for each pairing, and what has been played of them. Each goes by its index."""

    pairings: Sequence[Pairing]
    match: Match
    on_progress: Callable[[int, int], None] = lambda done, total: None  # In batches.
    on_tally: Callable[[int], None] = lambda number: None  # After each batch.
    on_failure: Callable[[int, AgentError], None] | None = None  # If None, it is raised.
    is_wanted: Callable[[int], bool] = lambda number: True  # Asked again as each job starts.
    play_batch: PlayBatch = play_batch

    def __post_init__(self) -> None:
        self._jobs: list[_Job] = []
        self._tallies: dict[int, dict[range, Tally | None]] = {}  # None until it is played.
        for number in filter(self.is_wanted, range(len(self.pairings))):
            match = self.match.between(*self.pairings[number])
            batches, may_fail = list(match.batches()), self.on_failure is not None
            self._tallies[number] = dict.fromkeys(batches)
            # A match is one job if its agents' processes would have to start again for each.
            whole = any(isinstance(each, ProcessPlayer) for each in self.pairings[number])
            for part in [batches] if whole else ([batch] for batch in batches):
                self._jobs.append(_Job(number, match, part, self.play_batch, may_fail))
        self._done, self._total = 0, sum(map(len, self._tallies.values()))

    def tallies(self, number: int) -> list[Tally]:
        """A match's batches in order, as far as the first that is not played yet."""
        return list(filter(None, itertools.takewhile(bool, self._tallies[number].values())))

    def is_finished(self, number: int) -> bool:
        return all(self._tallies[number].values())

    def play(self, workers: int, *, at_once: bool = False, may_end_early: bool = False) -> None:
        """Begin in this process, and start workers if the work proves long, or else `at_once`."""
        times = [time.monotonic()]
        for place, job in enumerate(self._jobs):
            left = len(self._jobs) - place
            # The first job also loads the kernels, so it says little about the pace.
            pace = (times[-1] - times[1]) / (place - 1) if place > 1 and not may_end_early else 0
            is_long = max(pace * left, times[-1] - times[0]) > WORTH_SHARING
            if (at_once or is_long) and min(workers, left) > 1:
                try:
                    self._share(self._jobs[place:], workers)
                    return
                except _UnpicklableError:
                    if at_once:
                        raise
                    workers = 1  # The caller did not insist on workers, so do without them.
            if self._begins(job):
                self._end(job, job.run(*self.pairings[job.number], self._keep))
            times.append(time.monotonic())

    def _share(self, jobs: Sequence[_Job], workers: int) -> None:
        """Workers get the players as loaded here, so a file that changes meanwhile does no harm."""
        pairings = [self.pairings[job.number] for job in jobs]
        loaders = {player: _loader(player) for player in set(itertools.chain(*pairings))}
        hand = dataclasses.replace(jobs[0].match, single_hands=True)
        for player in {type(player): player for player in loaders}.values():
            # One hand here compiles its kernels, which each worker would otherwise compile again.
            if not isinstance(player, ExternalPlayer):
                with contextlib.suppress(AgentError):  # It will fail in its own match too.
                    play_batch(player, player, hand, range(1))
        run_all(
            [
                partial(job.run_in_a_worker, loaders[one], loaders[other])
                for job, (one, other) in zip(jobs, pairings, strict=True)
            ],
            workers,
            lambda index, failure: self._end(jobs[index], failure),
            self._keep,
            lambda index: self._begins(jobs[index]),
        )

    def _begins(self, job: _Job) -> bool:
        if not (wanted := self.is_wanted(job.number)):
            self._total -= len(job.batches)
        return wanted

    def _keep(self, played: _Played) -> None:
        number, batch, tally = played
        with uninterrupted():  # A league stores the pairing here, and must report what it stored.
            self._tallies[number][batch] = tally
            self.on_tally(number)
        self._done += 1
        self.on_progress(self._done, self._total)

    def _end(self, job: _Job, failure: AgentError | None) -> None:
        if failure and self.on_failure:
            self.on_failure(job.number, failure)


class _UnpicklableError(InputError):
    """A player cannot be sent to a worker."""


def _loader(player: Player) -> Callable[[], Player]:
    """A function that makes a copy of the player in a worker."""
    try:
        name, pickled = player.name, cloudpickle.dumps(player)
    except (pickle.PicklingError, TypeError) as error:
        raise _UnpicklableError(
            f"{player.name} cannot be sent to a worker: {error}. "
            "Define it at the top level of a module that can be imported, or use one worker."
        ) from error

    def load() -> Player:
        with guarded(name, f"Cannot import {name} in a worker"):  # It imports a user's module.
            return pickle.loads(pickled)  # type: ignore[no-any-return]

    return load
