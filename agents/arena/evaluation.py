"""One agent against another: `evaluate` plays a set number of games, and `compare` stops early."""

import contextlib
import dataclasses
import numbers
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from agents.arena.intervals import anytime_interval, without_luck
from agents.arena.matches import Match, MatchResult, Tally, match_of, play_batch, summarise
from agents.arena.recording import Recorder
from agents.arena.schedule import Schedule
from agents.loading import AgentName, find_player
from agents.players import Player
from gin_env.common.errors import InputError, brief
from gin_env.common.files import PathLike
from gin_env.common.processes import count_workers
from gin_env.common.stopping import uninterrupted
from gin_env.core.rules import Rules

A_STRONGER, B_STRONGER = "A is stronger", "B is stronger"
WITHIN, UNDECIDED = "within the margin", "undecided"
DEFAULT_CAP = 50_000
MARGIN = 0.02
FEWEST = 100  # Games before any verdict, since the test needs to know their variance.


def evaluate(
    agent: AgentName,
    opponent: AgentName,
    *,
    games: int | None = None,
    hands: int | None = None,
    rules: Rules | str = "birch-cove",
    seed: int = 0,
    workers: int | None = 1,
    adjust: str = "auto",
    record: PathLike | None = None,
    overwrite: bool = False,
) -> MatchResult:
    """Play `games` games (4,000 by default) or `hands` single hands, and report on `agent`.

    `adjust` is the effort spent on the luck-adjusted win rate: "auto", "full", "quick" or "off".
    `record` is a file for the games. It replaces only an earlier such file, unless `overwrite`.
    """
    match = match_of(games=games, hands=hands, rules=rules, seed=seed, adjust=adjust)
    recorder = None if record is None else Recorder(record, overwrite=overwrite)
    results: list[MatchResult] = []
    play_each(find_player(agent), [find_player(opponent)], match, workers, results, recorder)
    return results[0]


def play_each(
    agent: Player,
    opponents: Sequence[Player],
    match: Match,
    workers: int | None,
    results: list[MatchResult],
    recorder: Recorder | None = None,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> None:
    """Play `agent` against each opponent, and add each match's result to `results`.

    After an error or Ctrl-C, `results` and the record both have the games that were finished.
    """
    workers, pairings = count_workers(workers), [(agent, opponent) for opponent in opponents]
    if recorder:  # In one process, the games are recorded in the order in which they are counted.
        workers = 1
    play = recorder.play_batch if recorder else play_batch
    schedule = Schedule(pairings, match, on_progress, play_batch=play)
    try:
        schedule.play(workers)
    finally:
        with uninterrupted():
            for number, opponent in enumerate(opponents):
                if tallies := schedule.tallies(number):
                    results.append(summarise(opponent.name, tallies))
            if recorder:
                recorder.save(sum(result.played for result in results))


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """How A has fared against B. docs/arena.md defines each field."""

    verdict: str
    played: int
    wins: int
    losses: int
    score: float
    ci95: tuple[float, float]
    margin: float
    rules: str


class _DecidedError(Exception):
    """Stops the games that are left."""


def compare(
    a: AgentName,
    b: AgentName,
    *,
    margin: float = MARGIN,
    games: int | None = None,
    hands: int | None = None,
    rules: Rules | str = "birch-cove",
    seed: int = 0,
    workers: int | None = 1,
    adjust: str = "auto",
    on_progress: Callable[[Comparison], None] = lambda so_far: None,
) -> Comparison:
    """Play until there is a verdict, or `games` games (50,000 by default) or `hands` single hands.

    The result is the same for any number of `workers`.
    """
    if not (isinstance(margin, numbers.Real) and 0 <= margin < 0.5):
        raise InputError(
            f"The margin is a share from 0 to below 0.5, such as 0.02 for two points, "
            f"not {brief(margin)}."
        )
    if games is None and hands is None:
        games = DEFAULT_CAP
    match = match_of(games=games, hands=hands, rules=rules, seed=seed, adjust=adjust)
    players = find_player(a), find_player(b)
    size = 200 if all(player.batches_well for player in players) else 20
    match = dataclasses.replace(match, batch_size=max(size, 2 * (match.size // 10_000)))
    looks: list[Comparison] = []

    def look(number: int) -> None:
        """Judge after each batch in order, whichever order the workers finish them in."""
        tallies = schedule.tallies(number)
        while len(looks) < len(tallies):
            looks.append(judge(tallies[: len(looks) + 1], float(margin), str(match.rules)))
            on_progress(looks[-1])
            if looks[-1].verdict != UNDECIDED:
                raise _DecidedError

    schedule = Schedule([players], match, on_tally=look)
    with contextlib.suppress(_DecidedError):
        schedule.play(count_workers(workers), may_end_early=True)
    return looks[-1]


def judge(tallies: list[Tally], margin: float, rules: str) -> Comparison:
    """The verdict on the games so far."""
    whole = Tally.joined(tallies)
    results, scores = whole.results, (1 + whole.results) / 2
    if whole.luck is not None:
        scores = without_luck(scores, whole.luck)
    low, high = anytime_interval(scores) if len(scores) >= FEWEST else (0.0, 1.0)
    verdict = UNDECIDED
    if low > 0.5 or high < 0.5:
        verdict = A_STRONGER if low > 0.5 else B_STRONGER
    elif 0.5 - margin <= low and high <= 0.5 + margin:
        verdict = WITHIN
    return Comparison(
        verdict=verdict,
        played=len(results),
        wins=int((results > 0).sum()),
        losses=int((results < 0).sum()),
        score=float(np.clip(scores.mean(), 0, 1)),
        ci95=(low, high),
        margin=margin,
        rules=rules,
    )
