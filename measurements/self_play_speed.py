"""The champion's self-play beside another checkout's, by turns on the same deals.

python -m measurements.self_play_speed OTHER_CHECKOUT [ROUNDS]
"""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

GAMES = 1000
WORKER = f"""
import inspect, sys, time, agents
name = "champion-1" if "champion-1" in agents.loading.built_in_names() else "champion"
plain = dict(adjust="off") if "adjust" in inspect.signature(agents.evaluate).parameters else dict()
for line in sys.stdin:
    start = time.process_time()
    result = agents.evaluate(name, name, games={GAMES} if int(line) else 2, seed=int(line), **plain)
    print(time.process_time() - start, result.hands, result.points_per_hand, flush=True)
"""


def start(checkout: Path) -> subprocess.Popen[str]:
    settings = os.environ | {"PYTHONPATH": str(checkout), "OMP_NUM_THREADS": "1"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    command = [sys.executable, "-c", WORKER]
    return subprocess.Popen(command, cwd=checkout, env=settings, text=True, bufsize=1, **pipes)


def play(worker: subprocess.Popen[str], seed: int) -> list[float]:
    print(seed, file=worker.stdin)
    return [float(word) for word in worker.stdout.readline().split()]


if __name__ == "__main__":
    rounds, totals, same = int(sys.argv[2]) if sys.argv[2:] else 20, np.zeros(2), 0
    with start(Path(__file__).parent.parent) as ours, start(Path(sys.argv[1]).resolve()) as other:
        play(ours, 0), play(other, 0)  # Compiles.
        for seed in range(1, rounds + 1):
            results = np.array([play(ours, seed), play(other, seed)])
            totals += results[:, 0]
            same += (results[0, 1:] == results[1, 1:]).all()
            print(
                f"{totals[1] / totals[0]:.2f} times as fast over {seed} matches, "
                f"{same} of them with the same hands and points",
                flush=True,
            )
