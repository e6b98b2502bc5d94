"""What `gin bench` measures: the engine beside OpenSpiel, search, the trainer and whole jobs.

docs/results.md has the figures. A workload is a generator: each `next` does a few milliseconds of
work, and yields how many decisions, hands or other units that was.
"""

import contextlib
import http.client
import importlib.util
import itertools
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import gymnasium
import numpy as np
import psutil
from numpy.typing import NDArray

import agents
import gin_env
from agents.arena.matches import BATCH, Match, play_batch
from agents.loading import find_player
from agents.scripted.levels import Scripted
from agents.search.rollouts import Simulator
from gin_env.common.errors import InputError, one_of, whole_number
from gin_env.core.actions import ACTIONS
from gin_env.core.cards import count, first
from gin_env.core.chance import derive
from gin_env.core.engine import new_games, start_game
from gin_env.envs.observation import Mask
from gin_env.jit import Ints, kernel

if TYPE_CHECKING:
    import train

Workload: TypeAlias = Iterator[int]
Times: TypeAlias = NDArray[np.float64]  # Seconds by the wall clock, and of CPU time.

HALF = ACTIONS // 2
TABLES = 512
VECTOR_ENVS = WORLDS = 1024
MAX_SECONDS = 600
ROUNDS = 10  # The workloads take turns, so that a busy moment slows them all alike.
UNTIMED_UPDATES = 12  # A new network's hands are far longer than those of one that has learned.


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
    """How long a job took, as a mean over the rounds."""

    name: str
    seconds: float  # By the wall clock.
    cpu_seconds: float  # Over all cores.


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
    }
    workloads = {name: workload for name, (_, workload) in ours.items()}
    if importlib.util.find_spec("pyspiel"):
        workloads |= {"decisions": _open_spiel_random(), "hands": _open_spiel_simple_bots()}
    rates = _rates(workloads, seconds)
    large = {f"threads-{n}": _vector_env(16 * VECTOR_ENVS, n) for n in (1, 2)}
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
    """Time a network's moves and each step of search, as the engine is timed."""
    _check_seconds(seconds)
    work = {
        "champion": ("decisions", _self_play()),
        "worlds": ("worlds", (len(agents.sample_worlds(each, WORLDS)) for each in _positions())),
        "rollouts": ("rollouts", _rollouts()),
        "analyses": ("analyses", _analyses()),
    }
    rates = _rates({name: workload for name, (_, workload) in work.items()}, seconds)
    return [
        SearchRow(name=name, unit=unit, per_second=rates[name]) for name, (unit, _) in work.items()
    ]


def measure_trainer(seconds: float = 10.0) -> list[TrainerRow]:
    """Train the `quick` config for `seconds` on one rank, and then on two."""
    _check_seconds(seconds)
    rows: list[TrainerRow] = []
    for ranks in (1, 2):
        start, end = _train_for(seconds, ranks)
        elapsed = end.seconds - start.seconds
        rate = (end.steps - start.steps) / elapsed
        shares = {
            task: (spent - start.seconds_by_task.get(task, 0)) / elapsed
            for task, spent in end.seconds_by_task.items()
        }
        ratio = rate / rows[0].per_second if rows else 1.0
        rows.append(TrainerRow(ranks=ranks, per_second=rate, ratio=ratio, shares=shares))
    return rows


def measure_waits(names: Iterable[str] = (), *, rounds: int = 1) -> Iterator[WaitRow]:
    """Time each of `WAITS`, or those named. Each round has its own seed and an empty folder."""
    jobs = [one_of("wait", name, WAITS) for name in names]
    whole_number("rounds", rounds, 1)
    for name in jobs or WAITS:
        times = []
        for seed in range(rounds):
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
                times.append(WAITS[name](_Trial(Path(folder), seed)))
        wall, cpu = np.mean(times, axis=0).tolist()
        yield WaitRow(name=name, seconds=wall, cpu_seconds=cpu)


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


# The engine's workloads.


def _aec_env() -> Workload:
    """Single hands through `agent_iter`, `last` and `step`, with each move chosen in Python."""
    env, choose = gin_env.env(episode="hand"), random.Random(0).choice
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


def _batched_engine() -> Workload:
    """A whole observation and mask for each decision, in arrays that the caller may keep."""
    tables, actions = gin_env.Tables(TABLES, episode="hand"), np.empty(TABLES, np.int64)
    for key in itertools.count(step=20):
        for step in range(20):
            _, _, masks = tables.observe()
            choose_at_random(masks, key + step, actions)
            tables.step(actions)
        yield 20 * TABLES


def _vector_env(size: int = VECTOR_ENVS, threads: int = 1) -> Workload:
    """Only the caller's decisions count, although the opponent makes as many."""
    envs = gymnasium.make_vec("gin/GinRummy-v1", size, opponent="beginner", threads=threads)
    actions = np.empty(size, np.int64)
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
        start, rest = 0, low
        if skip >= count(low):
            start, rest, skip = HALF, high, skip - count(low)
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


# Search's workloads. They use numbered champions, so that any two releases can be compared.


def _positions(seed: int = 0) -> Iterator[dict[str, Any]]:
    """The decisions of one game, repeated for ever, and shuffled so that any few are typical."""
    env, player, seen = gin_env.env(), agents.load("level-8"), []
    env.reset(seed=seed)
    while not env.terminations[env.agent_selection]:
        seen.append(env.observe(env.agent_selection))
        env.step(player.act(seen[-1]))
    return itertools.cycle(seen[at] for at in np.random.default_rng(0).permutation(len(seen)))


def _self_play() -> Workload:
    champion, games = find_player("champion-1"), new_games(WORLDS, gin_env.Rules())
    for number, game in enumerate(games):
        start_game(game, number)
    while True:
        hands, decisions = Simulator(games.copy(), champion), 0
        while len(hands.tables):
            decisions += len(hands.tables)
            hands.play(hands.tables, hands.choose())
        yield decisions


def _rollouts() -> Workload:
    """To the end of the hand, each in a world drawn for it."""
    for observation in _positions():
        yield len(agents.sample_worlds(observation, WORLDS).roll_out(agent="champion-2").points)


def _analyses() -> Workload:
    for observation in _positions():
        agents.analyse(observation)
        yield 1


# The trainer.


class _TimeIsUpError(Exception):
    """Raised by a watcher, to end a run that has been timed for long enough."""


def _train(
    config: str, changes: str, folder: Path, watch: "Callable[[train.Progress], None]"
) -> None:
    import train  # The other rows do without torch.

    settings = f"{changes} evaluation.games=2 evaluation.final_games=0".split()
    train.run(train.load_config(config, settings), folder / "run", watcher=watch)


def _train_for(seconds: float, ranks: int) -> "tuple[train.Progress, train.Progress]":
    """A run's progress after its untimed updates, and again `seconds` later."""
    updates: list[train.Progress] = []

    def watch(progress: "train.Progress") -> None:
        if progress.steps > (updates[-1].steps if updates else 0):
            updates.append(progress)
        timed = updates[UNTIMED_UPDATES - 1 :]
        if timed and timed[-1].seconds - timed[0].seconds >= seconds:
            raise _TimeIsUpError

    with tempfile.TemporaryDirectory() as folder, contextlib.suppress(_TimeIsUpError):
        _train("quick", f"ranks={ranks} minutes=60 device=cpu", Path(folder), watch)
    return updates[UNTIMED_UPDATES - 1], updates[-1]


# The waits: whole jobs, as a person runs them.

_HANDS = "eval sharp --vs steady --adjust off --workers 1 --hands"
_SELF_PLAY = "eval champion-1 --vs champion-1 --adjust off --workers 1 --games"
_FIRST_RUN = """
import agents, gin_env
env = gin_env.env()
env.reset(seed=0)
agents.evaluate("champion", "sharp", games=2)
agents.analyse(env.observe(env.agent_selection))
"""


class _Trial:
    """One round of a job. Its programs run in an empty folder, away from the user's own data."""

    def __init__(self, folder: Path, seed: int) -> None:
        self.folder, self.seed = folder, seed
        self.env = os.environ | {"GIN_HOME": str(folder / "home")}

    def empty_the_cache(self) -> None:
        self.env["NUMBA_CACHE_DIR"] = str(self.folder / "cache")

    def python(self, *arguments: str) -> None:
        command = [sys.executable, *arguments]
        done = subprocess.run(command, cwd=self.folder, env=self.env, capture_output=True)
        if done.returncode:
            raise InputError(f"The job failed:\n{done.stderr.decode(errors='replace')}")

    def gin(self, line: str) -> None:
        self.python("-m", "gin_app", *line.split())


def _clocks() -> Times:
    """The CPU time is that of this process and all that it has started."""
    family = [psutil.Process(), *psutil.Process().children(recursive=True)]
    return np.array([time.perf_counter(), sum(sum(each.cpu_times()[:4]) for each in family)])


def _timed(work: Callable[..., object], *arguments: Any) -> Times:
    start = _clocks()
    work(*arguments)
    return _clocks() - start


def _first_run(trial: _Trial) -> Times:
    trial.empty_the_cache()
    return _timed(trial.python, "-c", _FIRST_RUN)


def _first_table(trial: _Trial) -> Times:
    """The time until the browser table has answered the person's first move."""
    trial.empty_the_cache()
    line = f"-m gin_app play --web --no-browser --port 0 --seed {trial.seed}"
    start, command = _clocks(), [sys.executable, *line.split()]
    with subprocess.Popen(command, env=trial.env, stdout=subprocess.PIPE, text=True) as table:
        try:
            links = (re.search(r"http://([^/]+)(\S*/)", each) for each in table.stdout or ())
            host, root = next(filter(None, links)).groups()
            ask = partial(_ask, http.client.HTTPConnection(host))
            state = ask("GET", f"{root}api/state")
            do = partial(ask, "POST", f"{root}api/command")
            while state["bot_to_move"]:
                state = do(do="bot_move", revision=state["revision"])
            do(do="attempt", move=state["choices"][0]["action"], revision=state["revision"])
            return _clocks() - start
        finally:
            for process in psutil.Process(table.pid).children(recursive=True):
                process.kill()
            table.kill()


def _ask(table: http.client.HTTPConnection, method: str, path: str, **body: object) -> Any:
    table.request(method, path, json.dumps(body), {"content-type": "application/json"})
    if (reply := table.getresponse()).status != 200:
        raise RuntimeError(f"The table answered {reply.status}: {reply.read()!r}")
    return json.load(reply)


def _analysis(trial: _Trial) -> Times:
    seen = list(itertools.islice(_positions(trial.seed), 40))
    for observation in seen[:5]:  # Compiles, or loads from the cache.
        agents.analyse(observation, seed=1)
    return _timed(lambda: list(map(agents.analyse, seen))) / len(seen)


def _review(trial: _Trial, *, again: bool = False) -> Times:
    """A review of both seats' moves. A hand is reviewed first, so that nothing compiles."""
    match = f"eval sharp --vs steady --adjust off --seed {trial.seed}"
    trial.gin(f"{match} --hands 2 --record hand.gin")
    trial.gin(f"{match} --games 2 --record game.gin")
    trial.gin(f"replay {'game' if again else 'hand'}.gin --game 1 --review")
    if not again:
        trial.env["GIN_HOME"] += "-empty"
    return _timed(trial.gin, "replay game.gin --game 1 --review")


def _training(config: str, steps: int, trial: _Trial) -> Times:
    """On one rank, scaled to `steps` decisions. The first update may compile, and is left out."""
    marks: dict[int, Times] = {}

    def watch(progress: "train.Progress") -> None:
        marks.setdefault(progress.steps, _clocks())

    _train(config, f"steps={steps} seed={trial.seed} ranks=1", trial.folder, watch)
    start, *_, end = filter(None, marks)
    return (marks[end] - marks[start]) * (steps / (end - start))


def _match(line: str, size: int, trial: _Trial) -> Times:
    trial.gin(f"{line} 20")  # Compiles, if it has to.
    return _timed(trial.gin, f"{line} {size} --seed {trial.seed}")


def _export(trial: _Trial) -> Times:
    trial.gin(f"{_HANDS} 10000 --seed {trial.seed} --record hands.gin")
    trial.gin(f"{_HANDS} 20 --record few.gin")
    trial.gin("export few.gin --out few.npz")
    return _timed(trial.gin, "export hands.gin --out hands.npz")


WAITS: dict[str, Callable[[_Trial], Times]] = {
    "first-run": _first_run,
    "first-table": _first_table,
    "analysis": _analysis,
    "review": _review,
    "review-again": partial(_review, again=True),
    "mlp": partial(_training, "mlp", 500_000),
    "card-net": partial(_training, "card-net", 500_000),
    "self-play": partial(_match, _SELF_PLAY, 1000),
    "play": partial(_match, _HANDS, 10_000),
    "export": _export,
}
