"""A config's objective and reward, called so that a fault in a user's code is named."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
import torch
from torch import Tensor

from agents.external.boundary import AgentError, guarded
from agents.networks.config import Named
from agents.networks.registry import Registry
from gin_env.common.errors import brief
from gin_env.jit import Floats
from train.config.schema import Config
from train.objectives.batch import Batch
from train.objectives.registry import OBJECTIVES, REWARDS, needs_of
from train.objectives.rewards import Hands


class _Function:
    def __init__(self, registry: Registry, named: Named, settings: Mapping[str, Any]) -> None:
        self._function = registry.find(named.name)
        self._settings = registry.settings(named.name).arguments({**settings, **named.settings})
        self._title = f"The {registry.kind} {named.name!r}"
        self.is_built_in = named.name in registry.built_in

    def _call(self, *arguments: object) -> Any:
        with nullcontext() if self.is_built_in else self.answering_for("failed"):
            return self._function(*arguments, **self._settings)

    def answering_for(self, failure: str) -> AbstractContextManager[None]:
        return guarded(self._function.__module__, f"{self._title} {failure}")

    def fault(self, problem: str) -> AgentError:
        code = getattr(self._function, "__code__", None)
        where = f" ({code.co_filename}, line {code.co_firstlineno})" if code else ""
        return AgentError(f"{self._title} {problem}{where}.", agent=self._function.__module__)


class ObjectiveFunction(_Function):
    def __init__(self, config: Config) -> None:
        super().__init__(OBJECTIVES, config.objective, config.ppo_settings)
        self.needs = needs_of(config.objective.name)

    def __call__(self, outputs: dict[str, Tensor], batch: Batch) -> dict[str, Tensor]:
        """Each named loss, for each decision."""
        losses = self._call(dict(outputs), batch)
        if not (isinstance(losses, Mapping) and losses):
            raise self.fault(f"should return a dict of named losses, not {_describe(losses)}")
        return {str(name): self._checked(name, loss, len(batch)) for name, loss in losses.items()}

    def _checked(self, name: object, loss: Any, size: int) -> Tensor:
        if isinstance(loss, int | float):
            loss = torch.tensor(float(loss))
        is_real = isinstance(loss, Tensor) and loss.is_floating_point()
        if not (is_real and loss.shape in ((size,), ())):
            wanted = f"floats of shape [{size}], or one number"
            raise self.fault(f"gave its loss {brief(name)} as {_describe(loss)}, not {wanted}")
        if not (self.is_built_in or loss.isfinite().all()):  # Ours fail only if the run diverges.
            found = "NaN" if loss.isnan().any() else "infinity"
            raise self.fault(f"gave {found} in its loss {brief(name)}")
        checked: Tensor = loss.float().expand(size)
        return checked


class RewardFunction(_Function):
    def __init__(self, config: Config) -> None:
        super().__init__(REWARDS, config.reward, {})

    def __call__(self, hands: Hands) -> Floats:
        answer, size = self._call(hands), len(hands.points)
        with self.answering_for("gave something that is no array"):
            rewards = np.asarray(answer)
        if rewards.shape != (size,) or rewards.dtype.kind not in "biuf":
            raise self.fault(f"gave {_describe(answer)}, not numbers of shape [{size}]")
        if not (self.is_built_in or np.isfinite(rewards).all()):
            raise self.fault(f"gave {'NaN' if np.isnan(rewards).any() else 'infinity'}")
        return rewards.astype(np.float32)


def _describe(value: object) -> str:
    if isinstance(value, Tensor | np.ndarray):
        return f"{value.dtype} {list(value.shape)}"
    return brief(value)
