"""A round robin. Every pairing plays the same mirrored deals."""

import collections
import itertools
import math
import os
import pickle
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from agents.arena.matches import (
    MAX_GAMES,
    Match,
    MatchResult,
    Tally,
    match_of,
    play_batch,
    summarise,
)
from agents.arena.ratings import rate
from agents.loading import SUFFIX, AgentName, built_in_names, find_player
from agents.outside.boundary import guarded
from agents.outside.classes import Custom
from agents.players import Player
from agents.workers import run_all, torch_on_one_thread
from gin_env.core.rules import Rules
from gin_env.errors import InputError, whole_number

DEFAULT_GAMES = 1000
MAX_AGENTS = 100
MAX_WORKERS = 256
JOB_SIZE = 500  # Games. The same for any number of workers, as a network's sums depend on it.

Pairing: TypeAlias = tuple[int, int]


@dataclass(frozen=True, kw_only=True)
class Rating:
    agent: str
    rating: float
    ci95: tuple[float, float]


@dataclass(frozen=True, kw_only=True)
class Standings:
    """A tournament's result, with the agents in the order entered."""

    ratings: list[Rating]  # Empty unless every pairing was finished.
    cross_table: list[list[float | None]]  # The row's win rate against the column.
    matches: dict[str, list[MatchResult]]  # By agent, against each one entered after it.


def round_robin(
    agents: Iterable[AgentName],
    *,
    games: int | None = None,
    hands: int | None = None,
    rules: Rules | str = "birch-cove",
    seed: int = 0,
    workers: int = 1,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
    on_stop: Callable[[Standings], None] = lambda finished: None,
) -> Standings:
    """Play `games` games (1,000 by default) or `hands` single hands between every two agents.

    A run's folder stands for its snapshots. The result is the same for any number of `workers`.
    If an error or Ctrl-C cuts it short, `on_stop` first gets the finished pairings, if any.
    """
    if games is None and hands is None:
        games = DEFAULT_GAMES
    match = match_of(games=games, hands=hands, rules=rules, seed=seed)
    workers = whole_number("workers", workers, 1, MAX_WORKERS)
    players = _entrants(agents, match)
    pairings = list(itertools.combinations(range(len(players)), 2))
    batches = list(match.batches(JOB_SIZE))

    # Workers get the players as loaded here, so a file that changes meanwhile makes no difference.
    sent = [_packed(player) if workers > 1 else player for player in players]
    jobs = [
        partial(_play, sent[a], sent[b], match, batch) for a, b in pairings for batch in batches
    ]
    names = [player.name for player in players]
    tallies: dict[int, Tally] = {}

    def note(job: int, tally: Tally) -> None:
        tallies[job] = tally
        on_progress(len(tallies), len(jobs))

    _compile_for(players)
    try:
        run_all(jobs, workers, note)
    except BaseException:
        if finished := _finished(pairings, len(batches), tallies):
            on_stop(_standings(names, finished))
        raise
    return _standings(names, _finished(pairings, len(batches), tallies))


def _finished(
    pairings: list[Pairing], batches: int, tallies: dict[int, Tally]
) -> dict[Pairing, list[Tally]]:
    """The pairings that have a tally for each of their jobs."""
    jobs = {each: range(at * batches, (at + 1) * batches) for at, each in enumerate(pairings)}
    return {
        pairing: [tallies[job] for job in its_jobs]
        for pairing, its_jobs in jobs.items()
        if all(job in tallies for job in its_jobs)
    }


def _entrants(agents: Iterable[AgentName], match: Match) -> list[Player]:
    if isinstance(agents, str) or not isinstance(agents, Iterable):
        raise InputError(f"Give a list of agents, not {agents!r}.")
    names = [each for agent in agents for each in _snapshots(agent) or [agent]]
    if len(names) > MAX_AGENTS:
        raise InputError(f"A tournament takes at most {MAX_AGENTS} agents, not {len(names)}.")
    if (total := match.size * len(names) * (len(names) - 1) // 2) > MAX_GAMES:
        raise InputError(f"That makes {total:,} games in all, and the limit is {MAX_GAMES:,}.")
    players = [find_player(name) for name in names]
    if len(players) < 2:
        raise InputError(f"A tournament needs at least two agents, not {len(players)}.")
    [(name, times)] = collections.Counter(player.name for player in players).most_common(1)
    if times > 1:
        raise InputError(f"{name} is entered more than once.")
    return players


def _snapshots(agent: AgentName) -> Sequence[AgentName]:
    """A run's snapshots, oldest first. A built-in name is never taken for a folder."""
    if not isinstance(agent, str | os.PathLike) or agent in ("", *built_in_names()):
        return []
    return sorted((Path(agent).expanduser() / "snapshots").glob(f"[!.]*{SUFFIX}"))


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


def _compile_for(players: list[Player]) -> None:
    """Play a hand here, so that the workers need not each compile the same kernels."""
    match = Match(size=1, rules=Rules(), single_hands=True)
    for player in {type(player): player for player in players}.values():
        if not isinstance(player, Custom):
            _play(player, player, match, range(1))


def _play(agent: Player | _Packed, opponent: Player | _Packed, match: Match, batch: range) -> Tally:
    one, other = (p.unpack() if isinstance(p, _Packed) else p for p in (agent, opponent))
    try:
        with torch_on_one_thread():
            return play_batch(one, other, match, batch)
    except Exception as error:
        error.add_note(f"In the match of {one.name} against {other.name}.")
        raise


def _standings(names: list[str], tallies: dict[Pairing, list[Tally]]) -> Standings:
    cross_table: list[list[float | None]] = [[None] * len(names) for _ in names]
    matches: dict[str, list[MatchResult]] = {name: [] for name in names}
    results = {}
    for (one, other), batches in tallies.items():
        result = summarise(names[other], batches)
        matches[names[one]].append(result)
        cross_table[one][other] = result.win_rate
        cross_table[other][one] = result.losses / result.played
        results[one, other] = np.concatenate([batch.results for batch in batches])
    if len(results) < math.comb(len(names), 2):
        return Standings(ratings=[], cross_table=cross_table, matches=matches)
    ratings, intervals = (each.tolist() for each in rate(len(names), results))
    return Standings(
        ratings=[
            Rating(agent=name, rating=rating, ci95=(low, high))
            for name, rating, (low, high) in zip(names, ratings, intervals, strict=True)
        ],
        cross_table=cross_table,
        matches=matches,
    )
