"""What a checkpoint says of itself: as a run writes it, and as `gin info` reads it."""

import hashlib
import importlib.metadata
from typing import Any

import tomli_w

from agents.loading import SUFFIX
from agents.networks.checkpoint import Checkpoint
from agents.shipped import shipped
from gin_env.common.errors import InputError
from train import migrations
from train.config.schema import Config, with_model

_IN_PART = """\
# This file records only part of its config. Its opponents, ranks, evaluation and start_from are not
# known, so the defaults stand for them. The steps are those that it had when it was saved.
"""
_WITHOUT_ITS_PARENT = """\
# This checkpoint went on from one that is not shipped. The config below has the same settings, but
# starts from random weights. `make champion` runs every stage, as docs/champion.md explains.
"""


def provenance(config: Config) -> dict[str, Any]:
    """For a checkpoint's header. A config holds names as they were typed, not where they led."""
    parent = config.start_from
    digest = parent and hashlib.sha256(config.file(parent).read_bytes()).hexdigest()
    return {
        "config": config.as_in_a_file(),
        "parent": parent,
        "parent_sha256": digest,
        "release": importlib.metadata.version("gin-rummy-lab"),
    }


def describe(checkpoint: Checkpoint) -> dict[str, Any]:
    """The JSON of `gin info`. What a file does not record is None."""
    header = checkpoint.header
    is_whole = isinstance(header.get("config"), dict)
    config = header["config"] if is_whole else _part_of_the_config(checkpoint)
    was_trained = "steps" in header
    return {
        "model": checkpoint.model_config.model_dump(),
        "module": header.get("module"),
        "weights": sum(array.size for array in checkpoint.policy_weights.values()),
        **{key: header.get(key) for key in ("steps", "seconds", "parent", "parent_sha256")},
        "version": header.get("release"),
        "win_rates": header.get("win_rates"),
        "win_chance": checkpoint.knows_win_chance,
        "values": checkpoint.knows_values,
        "objective": config.get("objective", {"name": "ppo"} if was_trained else None),
        "reward": config.get("reward", {"name": "win"} if was_trained else None),
        "config": config,
        "config_is_whole": is_whole,
    }


def config_text(checkpoint: Checkpoint) -> str:
    """A config file that trains this checkpoint again, with the values that it had."""
    about, files = describe(checkpoint), shipped("checkpoints", SUFFIX)
    values, comment = dict(about["config"]), ""
    if not about["config_is_whole"]:
        comment = _IN_PART
        if "ppo" in values:
            values["ppo"] = migrations.stored_config(values)["ppo"]
    else:
        values = migrations.stored_config(values)
    if checkpoint.path in files.values() and values.get("start_from") not in (None, *files):
        del values["start_from"]
        comment = _WITHOUT_ITS_PARENT
        values = with_model(values, checkpoint.model_config.model_dump())
    try:
        return comment + tomli_w.dumps(values)
    except TypeError:
        raise InputError(f"{checkpoint.path} is damaged: its config has a blank in it.") from None


def _part_of_the_config(checkpoint: Checkpoint) -> dict[str, Any]:
    """All that `save_model` stores, or that release 0.1 did."""
    header = checkpoint.header
    values = {key: value for key, value in header.items() if key in ("seed", "rules", "ppo")}
    values = {"steps": header.get("steps") or 1, **values}
    return with_model(values, checkpoint.model_config.model_dump())
