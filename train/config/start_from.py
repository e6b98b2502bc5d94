"""What `start_from` means, wherever it is written.

The checkpoint brings its own model, and the schedules become gentle, since the usual ones are for
random weights and would undo what it has learned. A value that the user gave always stands.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from agents.loading import is_onnx, names_a_class, read_checkpoint
from agents.scripted.levels import LEVELS
from gin_env.common.errors import InputError
from train.config.manifest import Manifest
from train.config.opponents import find_file
from train.config.schema import Config

LEARNING_RATE = 1e-4
SCHEDULES = ("learning_rate", "final_learning_rate", "entropy")  # The keys of [ppo] that it lowers.


def find_parent(name: str, manifest: Manifest | None) -> Path:
    """The file of the checkpoint to start from."""
    if name in LEVELS or names_a_class(name) or is_onnx(name):
        raise InputError(
            f"start_from needs a checkpoint, and {name} is not one. To learn from its moves "
            f"instead: --set objective=imitate --set objective.teacher={name}"
        )
    return manifest.find(name) if manifest and name in manifest.inputs else find_file(name)


def model_of_parent(said: Mapping[str, Any], parent: Path) -> dict[str, Any]:
    """Where a config describes the parent's model in part, the rest is as the parent has it."""
    its_model = read_checkpoint(str(parent)).model_config.model_dump() if said else {}
    is_the_same = said.get("name") in (None, its_model.get("name"))
    return its_model | dict(said) if is_the_same else dict(said)


def with_gentle_schedules(config: Config) -> Config:
    ppo = config.ppo
    gentle = {
        "learning_rate": min(ppo.learning_rate, LEARNING_RATE),
        "final_learning_rate": min(ppo.final_learning_rate, LEARNING_RATE),
        "entropy": min(ppo.entropy, ppo.final_entropy),
    }
    lowered = {key: value for key, value in gentle.items() if key in config.sources.left_to_us}
    return config.model_copy(update={"ppo": ppo.model_copy(update=lowered)})
