"""Playing several matches over several cores. The results are the same for any number."""

import dataclasses
import pickle
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeAlias

from agents.arena.matches import Match, Tally, play_batch
from agents.outside.boundary import guarded
from agents.outside.guests import Guest
from agents.outside.programs import Program
from agents.players import Player
from agents.workers import report, run_all, torch_on_one_thread
from gin_env.errors import InputError

WORTH_SHARING = 5.0  # Seconds of work left, at which workers repay the time they take to start.

Pairing: TypeAlias = tuple[int, int]


class _Job(NamedTuple):
    pairing: Pairing
    match: Match
    batches: list[range]


@dataclass
class Schedule:
    """A match for each pairing of `players`, and what has been played of them."""

    players: Sequence[Player]
    pairings: Sequence[Pairing]
    match: Match
    on_progress: Callable[[int, int], None] = lambda done, total: None  # In batches.
    on_tally: Callable[[], None] = lambda: None

    def __post_init__(self) -> None:
        for player in self.players:
            player.check_rules(self.match.rules)
        self._terms = {
            (a, b): self.match.between(self.players[a], self.players[b]) for a, b in self.pairings
        }
        self._batches = {pairing: list(terms.batches()) for pairing, terms in self._terms.items()}
        self._tallies: dict[tuple[Pairing, range], Tally] = {}
        self._done, self._total = 0, sum(map(len, self._batches.values()))

    def tallies(self, pairing: Pairing) -> list[Tally]:
        """A match's batches in order, as far as the first that is not played yet."""
        found = []
        for batch in self._batches[pairing]:
            if (pairing, batch) not in self._tallies:
                break
            found.append(self._tallies[pairing, batch])
        return found

    def finished(self) -> dict[Pairing, list[Tally]]:
        so_far = {pairing: self.tallies(pairing) for pairing in self.pairings}
        return {p: each for p, each in so_far.items() if len(each) == len(self._batches[p])}

    def play(self, workers: int, *, at_once: bool = False, may_end_early: bool = False) -> None:
        """Unless told to share the work `at_once`, begin here and see if it is worth sharing."""
        jobs, times = list(self._jobs()), [time.monotonic()]
        for place, job in enumerate(jobs):
            left = len(jobs) - place
            # The first job also loads the kernels, so it says little about the pace.
            pace = (times[-1] - times[1]) / (place - 1) if place > 1 and not may_end_early else 0
            is_long = max(pace * left, times[-1] - times[0]) > WORTH_SHARING
            if (at_once or is_long) and min(workers, left) > 1:
                try:
                    sent = [_packed(player) for player in self.players]
                except InputError:
                    if at_once:
                        raise
                    workers = 1  # Sharing was our own idea, and is no reason to fail.
                else:
                    self._share(jobs[place:], sent, workers)
                    return
            one, other = (self.players[index] for index in job.pairing)
            with one.closing(), other.closing():
                for batch in job.batches:
                    self._keep(job.pairing, {batch: _play(one, other, job.match, batch)})
                    self._count()
            times.append(time.monotonic())

    def _jobs(self) -> Iterator[_Job]:
        for pairing, batches in self._batches.items():
            terms = self._terms[pairing]
            if any(isinstance(self.players[index], Program) for index in pairing):
                yield _Job(pairing, terms, batches)  # One process serves a whole match.
            else:
                yield from (_Job(pairing, terms, [batch]) for batch in batches)

    def _share(self, jobs: Sequence[_Job], sent: Sequence["_Packed"], workers: int) -> None:
        """Workers get the players as loaded here, so a file that changes meanwhile does no harm."""
        hand = dataclasses.replace(jobs[0].match, single_hands=True)
        for player in {type(player): player for player in self.players}.values():
            if not isinstance(player, Guest):  # Or each worker would compile the same kernels.
                _play(player, player, hand, range(1))
        run_all(
            [partial(_work, sent[a], sent[b], match, batches) for (a, b), match, batches in jobs],
            workers,
            lambda index, tallies: self._keep(jobs[index].pairing, tallies),
            lambda _: self._count(),
        )

    def _keep(self, pairing: Pairing, tallies: dict[range, Tally]) -> None:
        self._tallies |= {(pairing, batch): tally for batch, tally in tallies.items()}
        self.on_tally()

    def _count(self) -> None:
        self._done += 1
        self.on_progress(self._done, self._total)


class _Packed(NamedTuple):
    name: str
    data: bytes

    def unpack(self) -> Player:
        """In a worker, this imports a user's module again."""
        with guarded(self.name, f"Cannot import {self.name} in a worker"):
            player: Player = pickle.loads(self.data)
        return player


def _packed(player: Player) -> _Packed:
    try:
        return _Packed(player.name, pickle.dumps(player))
    except (pickle.PicklingError, AttributeError) as error:
        raise InputError(
            f"{player.name} cannot be sent to a worker. "
            "Define it at the top level of a module, or use one worker."
        ) from error


def _work(
    agent: _Packed, opponent: _Packed, match: Match, batches: Sequence[range]
) -> dict[range, Tally]:
    tallies = {}
    with agent.unpack().closing() as one, opponent.unpack().closing() as other:
        for batch in batches:
            tallies[batch] = _play(one, other, match, batch)
            report(None)
    return tallies


def _play(one: Player, other: Player, match: Match, batch: range) -> Tally:
    try:
        with torch_on_one_thread():
            return play_batch(one, other, match, batch)
    except Exception as error:
        error.add_note(f"In the match of {one.name} against {other.name}.")
        raise
