"""What an agent's name means. Every command and function finds its players here."""

import copy
import functools
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from agents.external.classes import ClassPlayer, import_class
from agents.external.programs import PREFIX, ProgramPlayer
from agents.networks.levels import NETWORK, NUMBERED, STRONGEST, TEMPERATURES, Level
from agents.networks.registry import OPTIONS
from agents.players import Agent, Player
from agents.scripted.levels import LEVELS, Scripted
from agents.search.player import with_search
from agents.shipped import shipped
from gin_env.common.errors import InputError, find_name, unknown
from gin_env.common.files import user_path

if TYPE_CHECKING:
    from agents.networks.checkpoint import Checkpoint
    from agents.networks.policy import Policy

AgentName: TypeAlias = str | os.PathLike[str] | type[Agent]

SUFFIX, ONNX_SUFFIX = ".safetensors", ".onnx"


def built_in_names() -> list[str]:
    return [*LEVELS, *shipped("checkpoints", SUFFIX), *NUMBERED]


def names_a_class(name: str) -> bool:
    """Whether loading `name` would run a class or a program. Never load one from a stored file."""
    return name.startswith(PREFIX) or re.fullmatch(r"[\w.]+:\w+", name) is not None


def without_search(name: str) -> str:
    """The network's name, in one such as champion+search@1000."""
    return re.sub(r"(?<=.)\+search(@[^/\\]*)?$", "", name)


def is_onnx(name: str) -> bool:
    return name.lower().endswith(ONNX_SUFFIX)


def looks_like_a_path(name: str) -> bool:
    return any(mark in name for mark in "./\\")


def find_player(agent: AgentName) -> Player:
    if isinstance(agent, type):
        return ClassPlayer(f"{agent.__module__}:{agent.__qualname__}", agent)
    if not isinstance(agent, str | os.PathLike):
        raise InputError(f"An agent is a name, a checkpoint's path or a class, not {agent!r}.")
    name = canonical_name(os.fspath(agent))
    if name in LEVELS:
        return Scripted(name)
    if name in TEMPERATURES:
        return Level(name, _policy(NETWORK), TEMPERATURES[name])
    if name in STRONGEST:
        player = find_player(STRONGEST[name])
        player.name = name
        return player
    if isinstance(agent, str) and names_a_class(name):
        return ProgramPlayer(name) if name.startswith(PREFIX) else import_class(name)
    return with_search(name, _policy) or _policy(name)


def canonical_name(name: str) -> str:
    """A name such as "Level 3" is level-3, unless there is a file or a folder of that name."""
    network = without_search(name)
    meant = find_name(network, built_in_names())
    return meant + name.removeprefix(network) if meant and not Path(network).exists() else name


def _policy(name: str) -> "Policy":
    if name in shipped("checkpoints", SUFFIX):
        return copy.copy(_shipped_policy(name))  # A caller may rename its own.
    return _load_policy(name)


@functools.cache
def _shipped_policy(name: str) -> "Policy":
    """Each is loaded once. The champion plays from its ONNX file, which needs no torch."""
    policy = _load_policy(str(shipped("checkpoints", ONNX_SUFFIX).get(name, name)))
    policy.name = name
    return policy


def _load_policy(name: str) -> "Policy":
    if is_onnx(name):
        from agents.networks.onnx_policy import OnnxPolicy

        return OnnxPolicy(name, find_checkpoint(name))
    checkpoint = read_checkpoint(name)
    if checkpoint.model_config.name == OPTIONS:
        from agents.networks.engineered.options.player import OptionsPolicy

        return OptionsPolicy(name, checkpoint)
    if checkpoint.model_config.name == "cards":
        from agents.networks.engineered.cards.player import CardsPolicy

        return CardsPolicy(name, checkpoint)
    checkpoint.require_model()  # Before the wait for torch, which only these models need.
    from agents.networks.building import StoredPolicy

    return StoredPolicy(name, checkpoint)


def read_checkpoint(name: str) -> "Checkpoint":
    from agents.networks.checkpoint import Checkpoint  # Pydantic is slow to import.

    if (name := canonical_name(name)) in LEVELS:
        raise InputError(f"{name} is a script, not a checkpoint.")
    if name in TEMPERATURES:
        raise InputError(f"{name} is {NETWORK} made to err, and has no checkpoint of its own.")
    if name in STRONGEST:
        raise InputError(f"{name} is {STRONGEST[name]}, and has no checkpoint of its own.")
    if is_onnx(name):
        raise InputError(
            f"{name} is an ONNX file, which plays but is not a checkpoint. To train on from it, "
            "make it the teacher of the objective imitate."
        )
    if not _starts_as_a_checkpoint(path := find_checkpoint(name)):
        raise InputError(f"{path} is not a gin-checkpoint file. {_what_an_agent_is()}")
    return Checkpoint.read(path)


def find_checkpoint(name: str) -> Path:
    """A shipped checkpoint, a file, or the best checkpoint in a run's folder."""
    path = shipped("checkpoints", SUFFIX).get(name) or user_path(name)
    if path.is_file():
        return path
    if name and path.is_dir():
        return _best_of_run(path)
    if looks_like_a_path(name):
        if is_onnx(name):
            raise InputError(f"There is no file at {path}.")
        hint = "" if path.suffix in ("", SUFFIX) else f" {_what_an_agent_is()}"
        raise InputError(f"There is no checkpoint at {path}.{hint}")
    raise unknown("agent", name, built_in_names())


def _best_of_run(folder: Path) -> Path:
    """Random weights never stand for a run, though releases up to 0.3 kept them as its best."""
    from agents.networks.checkpoint import Checkpoint

    files = [folder / f"best{SUFFIX}", folder / f"last{SUFFIX}"]
    for file in files:
        if file.exists() and not Checkpoint.read(file).is_untrained:
            return file
    if any(file.exists() for file in (*files, folder / "run.json")):
        raise InputError(
            f"The run in {folder} has saved nothing that it learned. "
            f"To go on with it: gin train --resume {folder}"
        )
    raise InputError(f"{folder} is a folder with no best{SUFFIX} in it.")


def _starts_as_a_checkpoint(path: Path) -> bool:
    """Safetensors has 8 bytes of length, then JSON. A checkpoint may have any name, or be cut."""
    with path.open("rb") as file:
        start = file.read(9)
    return start.endswith(b"\0{") if len(start) == 9 else path.suffix == SUFFIX


def _what_an_agent_is() -> str:
    return (
        f"An agent is a built-in name ({', '.join(built_in_names())}), a {SUFFIX} checkpoint or a "
        "run's folder from `gin train`, an .onnx file, a Python class named as my_module:MyAgent, "
        "or a program named as exec=COMMAND. agents.to_onnx converts a torch or SB3 model."
    )
