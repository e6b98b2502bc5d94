"""Runs that are over in a moment."""

import os
import signal
import subprocess
import sys

import torch
from safetensors.torch import load_file

import train

SETTINGS = [
    "steps=3000",
    "ranks=1",
    "device=cpu",
    "save_seconds=0",
    "opponents={self=2, past=1, gentle=1}",
    "network={reader=2, table=[8], option=[8], critic=[8]}",
    "ppo.tables=8",
    "ppo.minibatch=128",
    "evaluation={opponents=['beginner'], every=1000, games=4, final_games=4}",
]


def config(*overrides):
    return train.load_config("quick", [*SETTINGS, *overrides])


def with_model(name, *overrides):
    settings = [each for each in SETTINGS if not each.startswith("network")]
    return train.load_config("quick", [*settings, f"model={name}", *overrides])


def card_net(*overrides):
    return with_model("card-net", "model={width=8, table=8, critic=[8]}", *overrides)


def flags(*overrides):
    return [word for setting in (*SETTINGS, *overrides) for word in ("--set", setting)]


def signal_after(steps, number=signal.SIGTERM):
    """A watcher that signals this process at every report after `steps`."""
    return lambda progress: progress.steps > steps and os.kill(os.getpid(), number)


def start(*arguments, launcher=()):
    """`gin train` as a process of its own."""
    command = [sys.executable, *launcher, "-m", "gin_app", "train", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def wait_for_evaluations(process, number):
    while number:
        line = process.stderr.readline()
        assert line, "the run ended early"
        number -= " steps " in line


def same_tensors(first, second):
    first, second = load_file(first), load_file(second)
    return first.keys() == second.keys() and all(torch.equal(first[k], second[k]) for k in first)


def same_runs(first, second):
    """Whether two folders hold the same checkpoints, snapshots and state."""
    names = [
        sorted(p.relative_to(run) for p in run.rglob("*.safetensors")) for run in (first, second)
    ]
    return names[0] == names[1] and all(same_tensors(first / n, second / n) for n in names[0])
