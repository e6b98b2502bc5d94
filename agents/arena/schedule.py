"""Playing several matches over several cores. The results are the same for any number."""

import contextlib
import dataclasses
import pickle
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeAlias

import cloudpickle

from agents.arena.matches import Match, Tally, play_batch
from agents.external.boundary import AgentError, alarm, guarded
from agents.external.player import ExternalPlayer
from agents.external.process import ProcessPlayer
from agents.players import Player
from gin_env.common.errors import InputError
from gin_env.common.processes import report, run_all, torch_on_one_thread
from gin_env.common.stopping import uninterrupted

WORTH_SHARING = 5.0  # Seconds of work left, at which workers repay the time they take to start.

Pairing: TypeAlias = tuple[int, int]  # Two indices into a list of players.
PlayBatch: TypeAlias = Callable[[Player, Player, Match, range], Tally]
_Played: TypeAlias = tuple[Pairing, range, Tally]


class _Job(NamedTuple):
    """Some batches of one match, which one process plays."""

    pairing: Pairing
    match: Match
    batches: list[range]
    play_batch: PlayBatch
    may_fail: bool

    def run(self, one: Player, other: Player, keep: Callable[[_Played], None]) -> AgentError | None:
        """If the job `may_fail`, an agent's failure is returned, so that other jobs go on."""
        try:
            with alarm.armed(), one.closing(), other.closing():
                for batch in self.batches:
                    with torch_on_one_thread():
                        keep((self.pairing, batch, self.play_batch(one, other, self.match, batch)))
        except Exception as error:
            if self.may_fail and isinstance(error, AgentError):
                return error
            if not isinstance(error, OSError):
                error.add_note(f"In the match of {one.name} against {other.name}.")
            raise
        return None

    def run_in_a_worker(self, one: "_PickledPlayer", other: "_PickledPlayer") -> AgentError | None:
        return self.run(one.load(), other.load(), report)


@dataclass
class Schedule:
    """A match for each pairing of `players`, and what has been played of them."""

    players: Sequence[Player]
    pairings: Sequence[Pairing]
    match: Match
    on_progress: Callable[[int, int], None] = lambda done, total: None  # In batches.
    on_tally: Callable[[Pairing], None] = lambda pairing: None  # After each batch.
    on_failure: Callable[[Pairing, AgentError], None] | None = None  # If None, it is raised.
    is_wanted: Callable[[Pairing], bool] = lambda pairing: True  # Asked as each job starts.
    play_batch: PlayBatch = play_batch

    def __post_init__(self) -> None:
        self._matches = {
            (a, b): self.match.between(self.players[a], self.players[b]) for a, b in self.pairings
        }
        self._batches = {pairing: list(each.batches()) for pairing, each in self._matches.items()}
        self._tallies: dict[tuple[Pairing, range], Tally] = {}
        self._total = sum(map(len, self._batches.values()))

    def tallies(self, pairing: Pairing) -> list[Tally]:
        """A match's batches in order, as far as the first that is not played yet."""
        found = []
        for batch in self._batches[pairing]:
            if (pairing, batch) not in self._tallies:
                break
            found.append(self._tallies[pairing, batch])
        return found

    def is_finished(self, pairing: Pairing) -> bool:
        return all((pairing, batch) in self._tallies for batch in self._batches[pairing])

    def play(self, workers: int, *, at_once: bool = False, may_end_early: bool = False) -> None:
        """Begin in this process, and start workers if the work proves long, or else `at_once`."""
        jobs, times = list(self._jobs()), [time.monotonic()]
        for place, job in enumerate(jobs):
            left = len(jobs) - place
            # The first job also loads the kernels, so it says little about the pace.
            pace = (times[-1] - times[1]) / (place - 1) if place > 1 and not may_end_early else 0
            is_long = max(pace * left, times[-1] - times[0]) > WORTH_SHARING
            if (at_once or is_long) and min(workers, left) > 1:
                try:
                    sent = [_pickled(player) for player in self.players]
                except InputError:
                    if at_once:
                        raise
                    workers = 1  # The caller did not insist on workers, so do without them.
                else:
                    self._share(jobs[place:], sent, workers)
                    return
            if self._begins(job):
                one, other = (self.players[index] for index in job.pairing)
                self._end(job, job.run(one, other, self._keep))
            times.append(time.monotonic())

    def _jobs(self) -> Iterator[_Job]:
        for pairing, batches in self._batches.items():
            # A match is one job if its agents' processes would have to start again for each.
            whole = any(isinstance(self.players[index], ProcessPlayer) for index in pairing)
            for part in [batches] if whole else ([batch] for batch in batches):
                may_fail = self.on_failure is not None
                yield _Job(pairing, self._matches[pairing], part, self.play_batch, may_fail)

    def _share(self, jobs: Sequence[_Job], sent: Sequence["_PickledPlayer"], workers: int) -> None:
        """Workers get the players as loaded here, so a file that changes meanwhile does no harm."""
        hand = dataclasses.replace(jobs[0].match, single_hands=True)
        for player in {type(player): player for player in self.players}.values():
            # One hand here compiles its kernels, which each worker would otherwise compile again.
            if not isinstance(player, ExternalPlayer):
                with contextlib.suppress(AgentError):  # It will fail in its own match too.
                    play_batch(player, player, hand, range(1))
        run_all(
            [partial(job.run_in_a_worker, *(sent[each] for each in job.pairing)) for job in jobs],
            workers,
            lambda index, failure: self._end(jobs[index], failure),
            self._keep,
            lambda index: self._begins(jobs[index]),
        )

    def _begins(self, job: _Job) -> bool:
        if not (wanted := self.is_wanted(job.pairing)):
            self._total -= len(job.batches)
        return wanted

    def _keep(self, played: _Played) -> None:
        pairing, batch, tally = played
        with uninterrupted():  # A league stores the pairing here, and must report what it stored.
            self._tallies[pairing, batch] = tally
            self.on_tally(pairing)
        self.on_progress(len(self._tallies), self._total)

    def _end(self, job: _Job, failure: AgentError | None) -> None:
        if failure and self.on_failure:
            self._total -= sum((job.pairing, batch) not in self._tallies for batch in job.batches)
            self.on_failure(job.pairing, failure)


class _PickledPlayer(NamedTuple):
    name: str
    data: bytes

    def load(self) -> Player:
        """In a worker, this imports a user's module again."""
        with guarded(self.name, f"Cannot import {self.name} in a worker"):
            player: Player = pickle.loads(self.data)
        return player


def _pickled(player: Player) -> _PickledPlayer:
    try:
        return _PickledPlayer(player.name, cloudpickle.dumps(player))
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(
            f"{player.name} cannot be sent to a worker: {error}. "
            "Define it at the top level of a module that can be imported, or use one worker."
        ) from error
