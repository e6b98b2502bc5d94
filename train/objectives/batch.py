"""What passes from the tables to an objective."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from agents.networks.model import as_planes
from agents.networks.policy import IMPOSSIBLE
from gin_env.jit import Floats, Ints


@dataclass(frozen=True, kw_only=True)
class Decisions:
    """A row for each decision of a rollout. A choice is a column of the model's answer."""

    log_probs: Floats  # [rows, choices]
    actions: Ints  # [rows, choices]
    chosen: Ints
    advantages: Floats
    returns: Floats
    opponent_hands: Ints
    # [rows, choices], for the runs that ask for them.
    move_values: Floats | None = None
    teacher_probs: Floats | None = None
    teacher_values: Floats | None = None


class Batch:
    """Some of those rows, as tensors. Each is made when it is first read."""

    def __init__(self, all_: Decisions, rows: Ints, device: torch.device, progress: float) -> None:
        self._all, self._rows, self._device = all_, rows, device
        self.progress = progress  # From 0 to 1 over the run's budget.

    def __len__(self) -> int:
        return len(self._rows)

    @cached_property
    def old_log_probs(self) -> Tensor:
        """[batch, choices]: the policy's answer as it played."""
        return self._tensor(self._all.log_probs)

    @cached_property
    def legal(self) -> Tensor:
        """[batch, choices]"""
        return self.old_log_probs > IMPOSSIBLE / 2

    @cached_property
    def actions(self) -> Tensor:
        """[batch, choices]: the action id of each legal choice."""
        return self._tensor(self._all.actions).long()

    @cached_property
    def chosen(self) -> Tensor:
        """[batch]"""
        return self._tensor(self._all.chosen)

    @cached_property
    def advantages(self) -> Tensor:
        """[batch]: by GAE, and scaled to a mean of 0 and a spread of 1 over the rollout."""
        return self._tensor(self._all.advantages)

    @cached_property
    def returns(self) -> Tensor:
        """[batch]: what the critic is taught, in the reward's units."""
        return self._tensor(self._all.returns)

    @cached_property
    def move_values(self) -> Tensor:
        """[batch, choices]: the mover's chance of winning after each choice, or NaN."""
        return self._tensor_or_nan(self._all.move_values)

    @cached_property
    def teacher_probs(self) -> Tensor:
        """[batch, choices]: the teacher's probability of each choice, or NaN with no teacher."""
        return self._tensor_or_nan(self._all.teacher_probs)

    @cached_property
    def teacher_values(self) -> Tensor:
        """[batch, choices]: the teacher's chance of winning after each choice, or NaN."""
        return self._tensor_or_nan(self._all.teacher_values)

    @cached_property
    def opponent_hand(self) -> Tensor:
        """[batch, 52]: 1 for each card that they held."""
        return torch.from_numpy(as_planes(self._all.opponent_hands[self._rows])).to(self._device)

    def _tensor_or_nan(self, column: Floats | None) -> Tensor:
        if column is None:
            return torch.full_like(self.old_log_probs, torch.nan)
        return self._tensor(column)

    def _tensor(self, column: NDArray[np.generic]) -> Tensor:
        return torch.from_numpy(column.take(self._rows, axis=0)).to(self._device)
