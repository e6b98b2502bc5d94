"""A round robin. Every pairing plays the same mirrored deals."""

import collections
import itertools
import math
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from agents.arena.matches import (
    MAX_GAMES,
    Match,
    MatchResult,
    Tally,
    match_of,
    summarise,
)
from agents.arena.ratings import rate
from agents.arena.schedule import Pairing, Schedule
from agents.loading import SUFFIX, AgentName, built_in_names, find_player
from agents.players import Player
from agents.workers import count_workers
from gin_env.core.rules import Rules
from gin_env.errors import InputError

DEFAULT_GAMES = 1000
MAX_AGENTS = 100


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
    rules: str = ""


def round_robin(
    agents: Iterable[AgentName],
    *,
    games: int | None = None,
    hands: int | None = None,
    rules: Rules | str = "birch-cove",
    seed: int = 0,
    workers: int | None = 1,
    adjust: str = "quick",
    on_start: Callable[[int, int], None] = lambda agents, games: None,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
    on_stop: Callable[[Standings], None] = lambda finished: None,
) -> Standings:
    """Play `games` games (1,000 by default) or `hands` single hands between every two agents.

    A run's folder stands for its snapshots. The result is the same for any number of `workers`.
    If an error or Ctrl-C cuts it short, `on_stop` first gets the finished pairings, if any.
    """
    if games is None and hands is None:
        games = DEFAULT_GAMES
    match = match_of(games=games, hands=hands, rules=rules, seed=seed, adjust=adjust)
    workers = count_workers(workers)
    players = _entrants(agents, match)
    pairings = list(itertools.combinations(range(len(players)), 2))
    schedule = Schedule(players, pairings, match, on_progress)
    names = [player.name for player in players]
    on_start(len(players), match.size * len(pairings))
    try:
        schedule.play(workers, at_once=True)
    except BaseException:
        if finished := schedule.finished():
            on_stop(_standings(names, finished, match))
        raise
    return _standings(names, schedule.finished(), match)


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


def _standings(names: list[str], tallies: dict[Pairing, list[Tally]], match: Match) -> Standings:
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
        return Standings(
            ratings=[], cross_table=cross_table, matches=matches, rules=str(match.rules)
        )
    ratings, intervals = (each.tolist() for each in rate(len(names), results))
    return Standings(
        ratings=[
            Rating(agent=name, rating=rating, ci95=(low, high))
            for name, rating, (low, high) in zip(names, ratings, intervals, strict=True)
        ],
        cross_table=cross_table,
        matches=matches,
        rules=str(match.rules),
    )
