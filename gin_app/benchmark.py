"""How fast the engine runs, beside OpenSpiel doing the same work; search; the trainer; waits.

docs/results.md has figures. A workload is a generator: each `next` does a few milliseconds of
work, and says how many of its units that was.
"""

import importlib.util
import itertools
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

import gymnasium
import numpy as np

import gin_env
from agents.arena.matches import BATCH, Match, play_batch
from agents.scripted.levels import Scripted
from gin_app import wait_benchmark
from gin_app.search_benchmark import SEARCH_WORK
from gin_env.common.errors import InputError, one_of, whole_number
from gin_env.core.actions import ACTIONS
from gin_env.core.cards import count, first
from gin_env.core.chance import derive
from gin_env.envs.observation import Mask
from gin_env.jit import Ints, kernel

Workload: TypeAlias = Iterator[int]

HALF = ACTIONS // 2
TABLES = 512
VECTOR_ENVS = 1024
MAX_SECONDS = 600
ROUNDS = 10  # The workloads take turns, so that a busy moment slows them all alike.


@dataclass(frozen=True, kw_only=True)
class EngineRow:
    """One kind of work. `open_spiel` and `ratio` are None where OpenSpiel is not installed."""

    name: str
    unit: str  # "decisions" or "hands".
    per_second: float
    open_spiel: float | None
    ratio: float | None


@dataclass(frozen=True, kw_only=True)
class SearchRow:
    name: str
    unit: str
    per_second: float


@dataclass(frozen=True, kw_only=True)
class TrainerRow:
    ranks: int
    per_second: float  # Learner decisions, by the wall clock.
    ratio: float  # To one rank.
    shares: dict[str, float]  # Of the time, by task.


@dataclass(frozen=True, kw_only=True)
class WaitRow:
    """Means over the rounds. The last three are None without another checkout."""

    name: str
    seconds: float  # By the wall clock.
    cpu_seconds: float  # Over all cores.
    beside_seconds: float | None = None
    beside_cpu_seconds: float | None = None
    ratio: float | None = None  # How many times as fast, by the wall clock.


def measure_engine(seconds: float = 2.0) -> list[EngineRow]:
    """Give each workload `seconds` of CPU time, after a turn that is not timed.

    The last two rows go by the wall clock, to show what a second thread adds.
    """
    _check_seconds(seconds)
    ours = {
        "aec": ("decisions", _aec_env()),
        "batched": ("decisions", _batched_engine()),
        "vector": ("decisions", _vector_env()),
        "beginner": ("hands", _against_itself("beginner")),
        "sharp": ("hands", _against_itself("sharp")),
        "aec-v1": ("decisions", _aec_env(version=1)),
        "batched-v1": ("decisions", _batched_engine(version=1)),
        "vector-v1": ("decisions", _vector_env(version=1)),
    }
    workloads = {name: workload for name, (_, workload) in ours.items()}
    if importlib.util.find_spec("pyspiel"):
        workloads |= {"decisions": _open_spiel_random(), "hands": _open_spiel_simple_bots()}
    rates = _rates(workloads, seconds)
    large = {f"threads-{count}": _vector_env(1, 16 * VECTOR_ENVS, count) for count in (1, 2)}
    rates |= _rates(large, seconds, wall_clock=True)
    ours |= {name: ("decisions", workload) for name, workload in large.items()}
    return [
        EngineRow(
            name=name,
            unit=unit,
            per_second=rates[name],
            open_spiel=rates.get(unit),
            ratio=rates[name] / rates[unit] if unit in rates else None,
        )
        for name, (unit, _) in ours.items()
    ]


def measure_search(seconds: float = 2.0) -> list[SearchRow]:
    """The network's moves, and what search makes of them, timed as the engine is."""
    _check_seconds(seconds)
    rates = _rates({name: work() for name, (_, work) in SEARCH_WORK.items()}, seconds)
    return [
        SearchRow(name=name, unit=unit, per_second=rates[name])
        for name, (unit, _) in SEARCH_WORK.items()
    ]


def measure_trainer(seconds: float = 10.0) -> list[TrainerRow]:
    """Train a small network for `seconds` on one rank and on two, by turns."""
    _check_seconds(seconds)
    from train.runs.speed import measure  # The engine's rows do without torch.

    speeds = measure(seconds)
    return [
        TrainerRow(
            ranks=ranks,
            per_second=speed.decisions_per_second,
            ratio=speed.decisions_per_second / speeds[1].decisions_per_second,
            shares=speed.shares,
        )
        for ranks, speed in speeds.items()
    ]


def measure_waits(
    names: Iterable[str] = (), *, beside: str | os.PathLike[str] | None = None, rounds: int = 1
) -> Iterator[WaitRow]:
    """Time each job, or those named: by turns with the checkout `beside`, on the same deals."""
    jobs = [one_of("wait", name, wait_benchmark.JOBS) for name in names]
    whole_number("rounds", rounds, 1)
    checkouts = [wait_benchmark.CHECKOUT, *([] if beside is None else [Path(beside).resolve()])]
    if not (checkouts[-1] / "gin_app/cli.py").is_file():
        raise InputError(f"{beside} is not a checkout of this project.")
    for name in jobs or wait_benchmark.JOBS:
        times = [[_time_job(name, each, seed) for each in checkouts] for seed in range(rounds)]
        (wall, cpu), *others = np.mean(times, axis=0).tolist()
        row = WaitRow(name=name, seconds=wall, cpu_seconds=cpu)
        for its_wall, its_cpu in others:
            row = replace(
                row, beside_seconds=its_wall, beside_cpu_seconds=its_cpu, ratio=its_wall / wall
            )
        yield row


def _time_job(name: str, checkout: Path, seed: int) -> list[float]:
    command = [sys.executable, "-P", wait_benchmark.__file__, name, str(seed)]
    settings = os.environ | {"PYTHONPATH": str(checkout)}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        done = subprocess.run(command, cwd=folder, env=settings, capture_output=True)
    if done.returncode:
        raise InputError(f"{name} failed in {checkout}:\n{done.stderr.decode(errors='replace')}")
    return list(json.loads(done.stdout.splitlines()[-1]))


def _check_seconds(seconds: float) -> None:
    if not 0 < seconds <= MAX_SECONDS:
        raise InputError(f"seconds must be more than 0 and at most {MAX_SECONDS}, not {seconds}.")


def _rates(
    workloads: dict[str, Workload], seconds: float, *, wall_clock: bool = False
) -> dict[str, float]:
    clock = time.perf_counter if wall_clock else time.thread_time
    done, spent = dict.fromkeys(workloads, 0), dict.fromkeys(workloads, 0.0)
    for workload in workloads.values():
        next(workload)  # Compiles, or loads from the cache.
    for round_ in range(1, ROUNDS + 1):
        for name, workload in workloads.items():
            while spent[name] < seconds * round_ / ROUNDS:
                start = clock()
                done[name] += next(workload)
                spent[name] += clock() - start
    return {name: done[name] / spent[name] for name in workloads}


def _aec_env(version: int = 0) -> Workload:
    """Single hands through `agent_iter`, `last` and `step`, with each move chosen in Python."""
    env, choose = gin_env.env(episode="hand", version=version), random.Random(0).choice
    env.reset(seed=0)
    while True:
        decisions = 0
        for _ in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
            else:
                env.step(choose(observation["action_mask"].nonzero()[0]))
                decisions += 1
        env.reset()
        yield decisions


def _batched_engine(version: int = 0) -> Workload:
    """A whole observation and mask for each decision, in arrays that the caller may keep."""
    tables, actions = (
        gin_env.Tables(TABLES, episode="hand", version=version),
        np.empty(TABLES, np.int64),
    )
    for key in itertools.count(step=20):
        for step in range(20):
            _, _, masks = tables.observe()
            choose_at_random(masks, key + step, actions)
            tables.step(actions)
        yield 20 * TABLES


def _vector_env(version: int = 0, size: int = VECTOR_ENVS, threads: int = 1) -> Workload:
    """Only the caller's decisions count, although the opponent makes as many."""
    name, actions = f"gin/GinRummy-v{version}", np.empty(size, np.int64)
    envs = gymnasium.make_vec(name, num_envs=size, opponent="beginner", threads=threads)
    envs.reset(seed=0)
    for key in itertools.count(step=10):
        for step in range(10):
            masks = envs.action_masks()  # type: ignore[attr-defined]
            choose_at_random(masks.view(np.int8), key + step, actions)
            envs.step(actions)
        yield 10 * size


def _against_itself(level: str) -> Workload:
    """Whole games in the arena, counted by the hand."""
    player = Scripted(level)
    for seed in itertools.count():
        match = Match(size=BATCH, rules=gin_env.Rules(), seed=seed)
        yield int(play_batch(player, player, match, range(match.size)).endings.sum())


@kernel
def choose_at_random(masks: Mask, key: int, actions: Ints) -> None:
    """For each mask, one of the actions that it allows, each as likely as the next."""
    for row in range(len(masks)):
        low = high = 0  # The mask's two halves, as bits.
        for place in range(HALF):
            low |= masks[row, place] << place
            high |= masks[row, HALF + place] << place
        skip = (derive(key, row) >> 31) * (count(low) + count(high)) >> 32
        start, rest, skip = (0, low, skip) if skip < count(low) else (HALF, high, skip - count(low))
        for _ in range(skip):
            rest &= rest - 1
        actions[row] = start + first(rest)


def _open_spiel_random() -> Workload:
    """Random legal play. Dealing is not counted as a decision, here or in our own rows."""
    import pyspiel
    from open_spiel.python.observation import make_observation

    game, choose = pyspiel.load_game("gin_rummy"), random.Random(0).choice
    observation = make_observation(game)  # Its fastest from Python.
    while True:
        state, decisions = game.new_initial_state(), 0
        while (seat := state.current_player()) != pyspiel.PlayerId.TERMINAL:
            if seat >= 0:
                observation.set_from(state, seat)
                decisions += 1
            state.apply_action(choose(state.legal_actions()))
        yield decisions


def _open_spiel_simple_bots() -> Workload:
    """`evaluate_bots` restarts the bots and plays the whole hand in C++."""
    import pyspiel

    game = pyspiel.load_game("gin_rummy")
    bots = [pyspiel.make_simple_gin_rummy_bot(game.get_parameters(), seat) for seat in range(2)]
    for seed in itertools.count():
        pyspiel.evaluate_bots(game.new_initial_state(), bots, seed)
        yield 1
