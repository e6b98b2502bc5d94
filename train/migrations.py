"""What earlier releases stored, brought up to date as it is read. Files on disk stay as they are.

A format's version says what its keys mean, and not what their defaults are. So a config file gets
today's default for a key that it leaves out, and a stored run or sweep gets the one of its own day.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from agents.loading import SUFFIX
from agents.networks.checkpoint import Checkpoint
from agents.shipped import shipped

CHAMPION = "champion"
# Release 0.1 kept no digests of a run's checkpoints. Its champion is today's champion-1.
INPUTS_OF_A_0_1_RUN = {CHAMPION: "062270b4d601198a"}

RENAMED_KEYS = {"understudy": "rollout_policy"}  # In [move_values], since release 0.4.

_DEFAULTS_UNTIL_0_3: dict[str, Any] = {
    "device": "auto",
    "bfloat16": False,
    "opponents": {"self": 1.0},
    "ppo": {
        "tables": 1024,
        "minibatch": 1024,
        "epochs": 1,
        "optimizer": "adam",
        "learning_rate": 2e-3,
        "final_learning_rate": 2e-5,
        "gradient_clip": 0,
        "gae_lambda": 0.7,
        "value_weight": 1,
        "win_chance_weight": 0.5,
        "privileged_critic": True,
        "luck_correction": True,
        "keep_obvious": 0.2,
        "clip": 0.2,
        "entropy": 0.05,
        "final_entropy": 0.005,
        "log_barrier": 0,
    },
}
_NETWORK_UNTIL_0_3 = {
    "features": 1,
    "reader": 16,
    "table": [64],
    "option": [48, 32],
    "critic": [64, 32],
}
_QUICK_IN_0_3: dict[str, Any] = {
    "minutes": 3,
    "device": "cpu",
    "opponents": {"self": 0.25, "sharp": 0.4, "varied": 0.2, "patient": 0.15},
    "network": {"features": 2, "reader": 16, "table": [48], "option": [32, 32], "critic": [48]},
    "ppo": {
        "tables": 2048,
        "minibatch": 2048,
        "optimizer": "muon",
        "learning_rate": 4e-3,
        "entropy": 0.03,
        "log_barrier": 0.05,
        "keep_obvious": 0.1,
    },
}


def stored_config(stored: Mapping[str, Any]) -> dict[str, Any]:
    """The config of a run, a sweep or a checkpoint, with every value that it ran with.

    Since release 0.4 they are stored whole, so only the defaults before that are needed.
    """
    optional = ("network", "model", "start_from", "steps", "minutes")
    values = _DEFAULTS_UNTIL_0_3 | {
        key: value for key, value in stored.items() if value is not None or key not in optional
    }
    if isinstance(values["ppo"], dict):
        values["ppo"] = _DEFAULTS_UNTIL_0_3["ppo"] | values["ppo"]
    if isinstance(table := values.get("move_values"), dict):
        values["move_values"] = {RENAMED_KEYS.get(key, key): value for key, value in table.items()}
    if isinstance(values.get("network"), dict):
        values["network"] = _NETWORK_UNTIL_0_3 | values["network"]
    elif not values.keys() & {"network", "model", "start_from"}:
        values["network"] = _NETWORK_UNTIL_0_3
    return values


def config_of_an_old_sweep(
    values: Mapping[str, Any], *, is_quick: bool, sets_start: bool
) -> dict[str, Any]:
    """A config file as release 0.3 read it, so that a sweep begun by then can go on.

    `sets_start` says that an override gives `start_from`, which then lowered any learning rate.
    """
    values = stored_config(_QUICK_IN_0_3 if is_quick else values)
    if sets_start and "start_from" not in values:
        ppo = values["ppo"]
        for key in ("learning_rate", "final_learning_rate"):
            ppo[key] = min(ppo[key], 1e-4)
        ppo["entropy"] = min(ppo["entropy"], ppo["final_entropy"])
    return values


def champion_that_fits(model: Mapping[str, Any]) -> str:
    """A file that starts from `champion` and describes its model means the newest such champion."""
    files = shipped("checkpoints", SUFFIX)
    numbered = [f"{CHAMPION}-{number}" for number in range(len(files) - 1, 0, -1)]
    for name in (CHAMPION, *numbered):
        its_model = Checkpoint.read(files[name]).model_config.model_dump()
        if all(its_model.get(key) == value for key, value in model.items()):
            return name
    return CHAMPION


def lap_of_a_0_1_save(
    seconds: float,
    counts: Sequence[int],
    minutes: float | None,
    every: int,
    snapshots: Collection[int],
) -> float:
    """Release 0.1 did not save how long an update took, which tells whether the minutes are over.

    They are if the save followed an evaluation that was not due, or one with next to no time left.
    """
    steps, updates, evaluated_at = counts
    if minutes is None or evaluated_at != steps or not steps:
        return 0
    previous = max((each for each in snapshots if each < steps), default=0)
    left = max(0, 60 * minutes - seconds)
    is_over = previous // every == steps // every or left <= 4 * seconds / updates
    return left if is_over else 0
