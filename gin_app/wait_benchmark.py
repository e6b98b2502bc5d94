"""The jobs of `gin bench --only waits`: what a person waits for, from start to end.

Each runs in a process and an empty folder of its own: `python -P wait_benchmark.py NAME SEED`.
They use only what release 0.2 made public, so PYTHONPATH may name any checkout since.
"""

import http.client
import itertools
import json
import os
import re
import runpy
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import psutil
from numpy.typing import NDArray

import agents
import gin_env

Times: TypeAlias = NDArray[np.float64]  # Seconds by the wall clock, and of the processor.

GIN = (sys.executable, "-m", "gin_app")
CHECKOUT = Path(gin_env.__file__).parent.parent
TRANSFORMER = CHECKOUT / "examples/transformer.py"  # A wheel has no examples.
ANALYSES = 40
FIRST_RUN = """
import agents, gin_env
env = gin_env.env(version=1)
env.reset(seed=0)
agents.evaluate("champion", "sharp", games=2)
agents.analyse(env.observe(env.agent_selection))
"""
HANDS = "eval sharp --vs steady --adjust off --workers 1 --hands"
SELF_PLAY = "eval champion-1 --vs champion-1 --adjust off --workers 1 --games"


def _clocks() -> Times:
    """The processor's time is that of this process and all that it started."""
    family = [psutil.Process(), *psutil.Process().children(recursive=True)]
    return np.array([time.perf_counter(), sum(sum(each.cpu_times()[:4]) for each in family)])


def _timed(work: Callable[..., object], *arguments: Any) -> Times:
    start = _clocks()
    work(*arguments)
    return _clocks() - start


def _gin(line: str) -> None:
    subprocess.run([*GIN, *line.split()], stdout=subprocess.DEVNULL, check=True)


def _first_run(_seed: int) -> Times:
    os.environ["NUMBA_CACHE_DIR"] = str(Path("cache").resolve())
    return _timed(subprocess.check_call, [sys.executable, "-c", FIRST_RUN])


def _first_table(seed: int) -> Times:
    """Until the table has answered the person's first move."""
    os.environ["NUMBA_CACHE_DIR"] = str(Path("cache").resolve())
    start, line = _clocks(), f"play --web --no-browser --port 0 --seed {seed}"
    with subprocess.Popen([*GIN, *line.split()], stdout=subprocess.PIPE, text=True) as table:
        try:
            address = next(m for x in table.stdout or () if (m := re.search("http://(.*)/", x)))
            ask = partial(_ask, http.client.HTTPConnection(address[1]))
            state = ask("GET", "/api/state")
            while state["bot_to_move"]:
                state = ask("POST", "/api/command", do="bot_move", revision=state["revision"])
            action = state["choices"][0]["action"]
            ask("POST", "/api/command", do="play", action=action, revision=state["revision"])
            return _clocks() - start
        finally:
            for process in psutil.Process().children(recursive=True):  # It may still be compiling.
                process.kill()


def _ask(table: http.client.HTTPConnection, method: str, path: str, **body: object) -> Any:
    table.request(method, path, json.dumps(body), {"content-type": "application/json"})
    if (reply := table.getresponse()).status != 200:
        raise RuntimeError(f"The table answered {reply.status}: {reply.read()!r}")
    return json.load(reply)


def positions(seed: int = 0, version: int = 0) -> Iterator[dict[str, Any]]:
    """The decisions of one game between champions, mixed so that any few are typical."""
    env, champion, seen = gin_env.env(version=version), agents.load("level-8"), []
    env.reset(seed=seed)
    while not env.terminations[env.agent_selection]:
        seen.append(env.observe(env.agent_selection))
        env.step(champion.act(seen[-1]))
    return itertools.cycle(seen[at] for at in np.random.default_rng(0).permutation(len(seen)))


def _analysis(seed: int) -> Times:
    seen = list(itertools.islice(positions(seed, version=1), ANALYSES))
    for observation in seen[:5]:  # Compiles, or loads from the cache.
        agents.analyse(observation, seed=1)
    return _timed(lambda: list(map(agents.analyse, seen))) / ANALYSES


def _review(seed: int, *, again: bool = False) -> Times:
    """Both seats' moves. A hand goes first, to compile."""
    for name, size in (("hand", "--hands"), ("game", "--games")):
        _gin(f"eval sharp --vs steady {size} 2 --adjust off --seed {seed} --record {name}.gin")
    _gin(f"replay {'game' if again else 'hand'}.gin --game 1 --review")
    if not again:
        os.environ["GIN_HOME"] += "-empty"
    return _timed(_gin, "replay game.gin --game 1 --review")


def _training(config: str, steps: int, seed: int) -> Times:
    """On one rank, scaled to `steps` decisions. The first update compiles, and is left out."""
    import train

    marks: dict[int, Times] = {}

    def watch(progress: train.Progress) -> None:
        marks.setdefault(progress.steps, _clocks())

    changes = f"steps={steps} seed={seed} ranks=1 evaluation.games=2 evaluation.final_games=0"
    train.run(train.load_config(config, changes.split()), "run", watcher=watch)
    first, *_, last = filter(None, marks)
    return (marks[last] - marks[first]) * (steps / (last - first))


def _transformer(seed: int) -> Times:
    runpy.run_path(str(TRANSFORMER))
    return _training(str(TRANSFORMER.with_suffix(".toml")), 100_000, seed)


def _match(line: str, size: int, seed: int) -> Times:
    _gin(f"{line} 20")  # Compiles.
    return _timed(_gin, f"{line} {size} --seed {seed}")


def _export(seed: int) -> Times:
    _gin(f"{HANDS} 10000 --seed {seed} --record hands.gin")
    _gin(f"{HANDS} 20 --record few.gin")
    _gin("export few.gin --out few.npz")
    return _timed(_gin, "export hands.gin --out hands.npz")


JOBS: dict[str, Callable[[int], Times]] = {
    "first-run": _first_run,
    "first-table": _first_table,
    "analysis": _analysis,
    "review": _review,
    "review-again": partial(_review, again=True),
    "mlp": partial(_training, "mlp", 500_000),
    **({"transformer": _transformer} if TRANSFORMER.is_file() else {}),
    "self-play": partial(_match, SELF_PLAY, 1000),
    "play": partial(_match, HANDS, 10_000),
    "export": _export,
}

if __name__ == "__main__":
    os.environ["GIN_HOME"] = str(Path("home").resolve())
    print(json.dumps(JOBS[sys.argv[1]](int(sys.argv[2])).tolist()))
