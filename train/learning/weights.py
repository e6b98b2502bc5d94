"""A module's state in two parts: what gradients change, and the rest."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn


def trained(module: nn.Module) -> list[nn.Parameter]:
    """Weights that are tied come once."""
    return [part for part in module.parameters() if part.requires_grad]


def flat(module: nn.Module) -> Tensor:
    """A copy of the trained weights, end to end."""
    parts = [part.detach().flatten() for part in trained(module)]
    return torch.cat(parts) if parts else torch.zeros(0)


@torch.no_grad()
def load_flat(parts: Sequence[Tensor], weights: Tensor) -> None:
    """Undo `flat`."""
    for part, stored in zip(parts, weights.split([part.numel() for part in parts]), strict=True):
        part.copy_(stored.view_as(part))


def buffers(module: nn.Module) -> dict[str, Tensor]:
    """A copy of the rest of its state, frozen weights included."""
    state = module.state_dict(keep_vars=True)
    return {
        name: each.detach().cpu().clone(memory_format=torch.contiguous_format)
        for name, each in state.items()
        if not (isinstance(each, nn.Parameter) and each.requires_grad)
    }


def load_buffers(module: nn.Module, saved: Mapping[str, Tensor]) -> None:
    if saved:
        module.load_state_dict(saved, strict=False)
