"""Run as a program: kill a run twenty times, and compare it with one that was left alone.

Each attempt is a fork, which saves importing torch twenty times.
"""

import os
import random
import signal
import sys
import time
from pathlib import Path

import agents
import train
from tests.train import small


def main(root):
    config, broken = small.config("steps=40000", "evaluation.every=2000"), root / "broken"
    train.run(small.config(), root / "warm")
    started = time.monotonic()
    train.run(config, root / "whole")
    longest_wait = (time.monotonic() - started) / 16

    rng, kills = random.Random(0), 0
    while kills < 20:
        if not (child := os.fork()):
            train.resume(broken) if (broken / "run.json").exists() else train.run(config, broken)
            time.sleep(60)
        time.sleep(rng.uniform(0, longest_wait))
        os.kill(child, signal.SIGKILL)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
        kills += 1
        for checkpoint in (broken / "best.safetensors", broken / "last.safetensors"):
            if checkpoint.exists():
                agents.load(checkpoint)
    assert (broken / "resume.safetensors").exists(), "no attempt lived long enough to save"
    train.resume(broken)
    assert small.same_runs(root / "whole", broken)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
