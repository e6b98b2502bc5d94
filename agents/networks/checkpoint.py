"""Checkpoint files: safetensors, with a JSON header. Reading one runs no code, nor needs torch."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from pydantic import ValidationError
from safetensors import SafetensorError, safe_open

from agents.networks.config import FEATURE_VERSIONS, ModelConfig, OptionsConfig
from agents.networks.registry import MODELS, OPTIONS
from gin_env.common.errors import InputError, brief
from gin_env.common.files import check_format, write_atomically

Arrays: TypeAlias = Mapping[str, NDArray[Any]]

FORMAT = "gin-checkpoint"
VERSION = 1
MAX_BYTES = 1 << 30
POLICY = "network."  # Begins the names of the weights that play. The rest are for more training.


def save_arrays(path: Path, arrays: Arrays, header: Mapping[str, Any]) -> None:
    packed = {name: np.array(array, order="C") for name, array in arrays.items()}
    write_atomically(path, safetensors.numpy.save(packed, metadata={"gin": json.dumps(header)}))


def load_arrays(path: Path, kind: str, version: int) -> tuple[Arrays, dict[str, Any]]:
    """A file's arrays and header, if it is whole and is of this `kind` of format."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES >> 20} MB, so it is not a {kind} file.")
    try:
        with safe_open(os.fspath(path), "np") as file:
            header = json.loads((file.metadata() or {}).get("gin", "{}"))
            check_format(header, path, kind, version)
            names = file.keys()
            return {name: file.get_tensor(name).copy() for name in names}, header
    except (SafetensorError, json.JSONDecodeError, RecursionError, TypeError) as error:
        raise InputError(f"{path} is cut off, or is not a {kind} file.") from error


def save_checkpoint(
    path: Path, arrays: Arrays, model_config: ModelConfig, notes: Mapping[str, Any]
) -> None:
    if model_config.name == OPTIONS:
        shape = model_config.options.model_dump()
        model = {"features": shape.pop("features"), "shape": shape}
    else:
        model = {"model": model_config.model_dump(), "module": MODELS.home_of(model_config.name)}
    save_arrays(path, arrays, {"format": FORMAT, "version": VERSION, **model, **notes})


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    header: dict[str, Any]
    model_config: ModelConfig
    arrays: Arrays  # By the names that the file has for them.

    @classmethod
    def read(cls, path: Path) -> Self:
        arrays, header = load_arrays(path, FORMAT, VERSION)
        try:
            model_config = _model_config(header, path)
        except (ValidationError, TypeError):
            raise InputError(f"{path} is damaged: it does not give the network's shape.") from None
        # Another model's buffers may hold anything, such as a mask of infinities.
        if model_config.name == OPTIONS:
            require_finite(arrays, path)
        return cls(path, header, model_config, arrays)

    def under(self, prefix: str) -> Arrays:
        return {k.removeprefix(prefix): v for k, v in self.arrays.items() if k.startswith(prefix)}

    @property
    def policy_weights(self) -> Arrays:
        return self.under(POLICY)

    def require_model(self) -> None:
        try:
            MODELS.find(self.model_config.name, self.header.get("module"))
        except InputError as error:
            error.args = (f"{self.path}: {error}",)
            raise

    def misfit(self) -> InputError:
        if self.model_config.name == OPTIONS:
            return InputError(f"{self.path} is damaged: its weights do not fit its network.")
        return InputError(
            f"The weights in {self.path} do not fit the model {self.model_config.name!r}. "
            "Has its code changed since it was trained?"
        )

    @property
    def knows_values(self) -> bool:
        """Whether it was trained to give each move's chance of winning."""
        return self.header.get("values") is True

    @property
    def knows_win_chance(self) -> bool:
        """Whether its chance of winning was trained."""
        if "win_chance" in self.header:
            return self.header["win_chance"] is True
        # Release 0.1 did not say. The head starts within this bound, and only self-play moves it.
        head = self.policy_weights.get("win_chance.weight", np.zeros(1))
        return bool(np.abs(head).max(initial=0) ** 2 * head.size > 1) and self._met_itself()

    @property
    def is_untrained(self) -> bool:
        """Whether it holds the random weights with which a run began."""
        has_a_parent = self.header.get("parent") or self._config_of_run().get("start_from")
        return self.header.get("steps") == 0 and not has_a_parent

    def _met_itself(self) -> bool:
        config = self._config_of_run()
        return bool(config["opponents"].get("self")) if config else True

    def _config_of_run(self) -> dict[str, Any]:
        """Release 0.1 kept most of it only in the run's folder. It is empty if that is gone."""
        folder = self.path.parents[1] if self.path.parent.name == "snapshots" else self.path.parent
        with suppress(OSError, ValueError, LookupError, TypeError):
            config: dict[str, Any] = json.loads((folder / "run.json").read_bytes())["config"]
            if config["ppo"] == self.header["ppo"] and isinstance(config["opponents"], dict):
                return config
        return {}


def require_finite(arrays: Arrays, path: Path) -> None:
    if not all(array.dtype.kind == "f" and np.isfinite(array).all() for array in arrays.values()):
        raise InputError(f"{path} is damaged: it has weights that are not finite numbers.")


def _model_config(header: dict[str, Any], path: Path) -> ModelConfig:
    if "model" in header:
        return ModelConfig.model_validate(header["model"])
    if (features := header.get("features")) not in FEATURE_VERSIONS:
        raise InputError(
            f"{path} needs version {brief(features)} of the network's features, and this "
            f"release has up to version {max(FEATURE_VERSIONS)}. Upgrade gin-rummy-lab."
        )
    shape: Any = header.get("shape")
    return ModelConfig.of(OptionsConfig.model_validate({**shape, "features": features}))
