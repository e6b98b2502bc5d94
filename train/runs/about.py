"""What a checkpoint says of itself: as a run writes it, and as `gin info` reads it."""

import hashlib
import importlib.metadata
from typing import Any

import tomli_w

from agents.networks.checkpoint import Checkpoint
from agents.networks.registry import OPTIONS
from gin_env.common.errors import InputError
from train.config.schema import Config


def provenance(config: Config) -> dict[str, Any]:
    """For a checkpoint's header. A config holds names as they were typed, not where they led."""
    parent = config.start_from
    digest = parent and hashlib.sha256(config.file(parent).read_bytes()).hexdigest()
    return {
        "config": config.model_dump(exclude_none=True),
        "parent": parent,
        "parent_sha256": digest,
        "release": importlib.metadata.version("gin-rummy-lab"),
    }


def describe(checkpoint: Checkpoint) -> dict[str, Any]:
    """The JSON of `gin info`. What a file does not record is None."""
    header = checkpoint.header
    is_whole = isinstance(header.get("config"), dict)
    config = header["config"] if is_whole else _part_of_the_config(checkpoint)
    return {
        "model": checkpoint.design.model_dump(),
        "module": header.get("module"),
        "weights": sum(array.size for array in checkpoint.policy_weights.values()),
        **{key: header.get(key) for key in ("steps", "seconds", "parent", "parent_sha256")},
        "version": header.get("release"),
        "win_rates": header.get("win_rates"),
        "win_chance": checkpoint.knows_win_chance,
        "values": checkpoint.knows_values,
        "objective": config.get("objective", {"name": "ppo"} if "steps" in header else None),
        "reward": config.get("reward", {"name": "win"} if "steps" in header else None),
        "config": config,
        "config_is_whole": is_whole,
    }


def config_text(checkpoint: Checkpoint) -> str:
    """Its config, as `gin train` reads one."""
    about = describe(checkpoint)
    warning = (
        "# This file records only part of its config: not its opponents, ranks, evaluation or\n"
        "# start_from, for which defaults will stand. The steps are those that it had had.\n"
    )
    try:
        return warning * (not about["config_is_whole"]) + tomli_w.dumps(about["config"])
    except TypeError:
        raise InputError(f"{checkpoint.path} is damaged: its config has a blank in it.") from None


def _part_of_the_config(checkpoint: Checkpoint) -> dict[str, Any]:
    """All that release 0.1 stored, or that `save_model` does."""
    header, design = checkpoint.header, checkpoint.design
    config = {key: value for key, value in header.items() if key in ("seed", "rules", "ppo")}
    if design.name == OPTIONS:
        config["network"] = design.shape.model_dump()
    else:
        config["model"] = design.model_dump()
    return {"steps": header.get("steps") or 1, **config}
