"""Compile every kernel ahead of time: `python -m gin_app.warm_up`, which `make setup` runs.

Numba compiles a kernel when it is first called, for the types of that call. So the sure way to
compile what the product needs is to use it: this does a little of each job, in a temporary folder.
"""

import contextlib
import inspect
import io
import os
import sys
import tempfile
from collections.abc import Iterator
from types import CodeType
from typing import Any

import gymnasium
import numba

import agents
import gin_env
from gin_app.cli import app
from gin_app.console import tell
from gin_app.session import Session
from gin_app.session.warm_up import warm_up
from gin_env.core.engine import GAME, Game
from gin_env.core.rules import PACKED_RULES, PackedRules
from gin_env.core.sight import SIGHT, Sight
from gin_env.jit.cache import globals_read
from gin_env.jit.compiler import Kernel
from gin_env.reconstruction import observation_after

PACKAGES = ("gin_env", "agents", "train", "gin_app")
_NUMBA_TYPES = {
    int: numba.int64,
    bool: numba.boolean,
    Game: numba.from_dtype(GAME),
    Sight: numba.from_dtype(SIGHT),
    PackedRules: numba.from_dtype(PACKED_RULES),
}
_TINY_RUN = (
    "--set steps=300 --set ranks=1 --set ppo.tables=8 "
    "--set evaluation.games=2 --set evaluation.final_games=2"
)


def main() -> None:
    jobs = {
        "the envs": _step_the_envs,
        "evaluating and exporting": _evaluate_and_export,
        "search and the coach": _search,
        "the table": _play,
        "training": _train,
        "the rest": _compile_by_annotations,
    }
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.environ["GIN_HOME"] = "home"  # Away from the user's own games and statistics.
        for name, job in jobs.items():
            tell(f"Preparing {name}.")
            job()


def _gin(line: str) -> None:
    output = io.StringIO()
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
        status = app(line.split(), standalone_mode=False)
    if status:  # Ctrl-C too ends only the command, with a status.
        sys.exit(f"{output.getvalue()}The warm-up stopped at: gin {line}")


class _Copycat:
    """A user's class, since those are shown their games by kernels of their own."""

    def __init__(self, seed: int) -> None:
        self.act = agents.load("sharp", seed).act

    def end_hand(self, end: agents.HandEnd) -> None:
        """Having this method is enough to be told how each hand ended."""


def _step_the_envs() -> None:
    env, sharp = gin_env.env(layoffs="manual", deadwood_reward=0.1), agents.load("sharp")
    env.reset(seed=0, options={"earlier_hands": [("wall", None, 31, 0, None)]})
    for _ in env.agent_iter():
        observation, _, terminated, truncated, _ = env.last()
        agents.features_v0(observation)
        gin_env.View.from_observation(observation)
        env.step(None if terminated or truncated else sharp.act(observation))
    _ = env.last_hand, env.final_count
    hand = "As 2s 3s 7c 7d 7h 4d 5d 6d 9c"  # As `gin serve` is told of a position.
    observation_after([], hand=hand, first_upcard="Kc", i_dealt=False, rules=env.rules)

    tables = gin_env.Tables(2)
    tables.step(tables.observe()[2].argmax(axis=1))

    envs = gymnasium.make_vec("gin/GinRummy-v1", 4, opponent=["champion", _Copycat])
    _, infos = envs.reset(seed=0)
    for _ in range(4):
        *_, infos = envs.step(infos["action_mask"].argmax(axis=1))
    envs.close()


def _evaluate_and_export() -> None:
    _gin("eval champion --vs sharp,level-4,champion-1,champion-3 --games 2 --workers 1")
    _gin("eval sharp --vs steady --games 2 --workers 1 --record games.gin")
    _gin("eval sharp --vs steady --hands 2 --workers 1 --record hands.gin")
    _gin("export games.gin --out games.npz")


def _search() -> None:
    env = gin_env.env()
    env.reset(seed=0)
    observation = env.observe(env.agent_selection)
    agents.analyse(observation, budget=100)
    agents.sample_worlds(observation, 2).roll_out(agent="sharp")
    _gin("replay hands.gin --game 1 --review")


def _play() -> None:
    with Session("level-4", seed=2, target=1, reveal=True) as session:
        warm_up(session)
        while not session.position().score_card:
            if session.bot_to_move:
                session.bot_move()
            else:
                session.play(session.hint().move.action)
        session.review()


def _train() -> None:
    recipes = [
        "quick",
        "mlp",
        "card-net --set objective=imitate --set move_values.erratic=0.5",
        "card-net --set objective=move-values",
    ]
    for number, recipe in enumerate(recipes):
        _gin(f"train {recipe} --out run-{number} {_TINY_RUN}")


def _compile_by_annotations() -> None:
    """Some kernels are called only in rare positions, which the jobs above may not reach.

    An array's annotation leaves its type open, so this can compile only kernels that take none.
    """
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] not in PACKAGES:
            continue
        for kernel in kernels_called_from_python(module):
            parameters = inspect.signature(kernel.py_func).parameters.values()
            types = tuple(_NUMBA_TYPES.get(each.annotation) for each in parameters)
            if None not in types:
                kernel.compile(types)


def kernels_called_from_python(module: Any) -> Iterator[Kernel]:
    """The kernels that a module's classes and plain functions name."""
    names = vars(module)
    for code in module.__loader__.get_code(module.__name__).co_consts:
        if isinstance(code, CodeType) and not isinstance(names.get(code.co_name), Kernel):
            yield from (each for each in globals_read(code, names) if isinstance(each, Kernel))


if __name__ == "__main__":
    main()
