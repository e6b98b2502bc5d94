"""The optimizer, which is Adam or Adam with Muon, and the flat weights that it works on."""

from collections.abc import Callable, Collection, Mapping, Sequence

import torch
from torch import Tensor, nn

BETAS = (0.9, 0.99)
NARROWEST = 8  # A layer with a few inputs or outputs is left to Adam.
ADAMS_SIZE = 0.3  # Roughly the root mean square of its steps, in learning rates.


class Optimizer:
    """Works on the weights laid end to end, so that one all-reduce and one Adam step serve all.

    They are copied there and back, since a module may move its own, as an RNN does on a GPU.
    Muon (Jordan et al. 2024) steps each of the `hidden` layers by Adam's momentum, made orthogonal.
    """

    def __init__(
        self,
        module: nn.Module,
        hidden: Collection[nn.Linear] = (),
        average: Callable[[Tensor], Tensor] = lambda gradient: gradient,
        clip: float = 0,
        in_bfloat16: bool = False,
    ) -> None:
        self._parts, self._weights = trained(module), flat(module)
        self._adam = torch.optim.Adam([self._weights], betas=BETAS, fused=True)
        self._average, self._clip = average, clip
        self._precision = torch.bfloat16 if in_bfloat16 else torch.float32  # Of Muon's products.
        matrices, self._matrices, start = {layer.weight for layer in hidden}, [], 0
        for part in self._parts:
            if part in matrices and min(part.shape) >= NARROWEST:
                self._matrices.append((slice(start, start + part.numel()), part.shape))
            start += part.numel()

    def gradient(self, loss: Tensor) -> Tensor:
        """Laid out like the weights. It is 0 for any that went unused."""
        parts = torch.autograd.grad(loss, self._parts, materialize_grads=True)
        return torch.cat([part.to_dense().flatten() for part in parts])

    def sit_out(self) -> None:
        """Answer the other ranks, which wait for a gradient at each step."""
        self._average(torch.zeros_like(self._weights))

    @torch.no_grad()
    def step(self, gradient: Tensor, rate: float) -> None:
        weights, before = self._weights, torch.cat([part.flatten() for part in self._parts])
        weights.copy_(before).grad = gradient = self._average(gradient)
        if self._clip:
            nn.utils.clip_grad_norm_(weights, self._clip)
        self._adam.param_groups[0]["lr"] = rate
        self._adam.step()
        ahead = gradient.lerp(self._adam.state[weights]["exp_avg"], BETAS[0])  # Nesterov's.
        for place, shape in self._matrices:
            step = orthogonal(ahead[place].view(shape).to(self._precision))
            size = ADAMS_SIZE * max(shape) ** 0.5
            torch.sub(before[place], step.flatten(), alpha=rate * size, out=weights[place])
        load_flat(self._parts, weights)

    def state(self) -> dict[str, Tensor]:
        return dict(self._adam.state[self._weights])

    def restore(self, state: Mapping[str, Tensor]) -> None:
        if state:
            self._adam.load_state_dict(self._adam.state_dict() | {"state": {0: dict(state)}})


def hidden_layers(module: nn.Module, outputs: Collection[nn.Module]) -> list[nn.Linear]:
    """Its linear layers, but for `outputs` and any tied to one."""
    spared = {layer.weight for layer in outputs}
    layers = (layer for layer in module.modules() if isinstance(layer, nn.Linear))
    return [layer for layer in layers if layer.weight not in spared]


def orthogonal(matrix: Tensor) -> Tensor:
    """Newton-Schulz steps, which bring each singular value near to 1.

    Torch's own Muon always takes them in bfloat16, which most processors do slowly.
    """
    if matrix.shape[0] > matrix.shape[1]:  # The smaller Gram matrix is less work.
        return orthogonal(matrix.T).T
    x: Tensor = matrix / (matrix.norm() + 1e-9)
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x


def trained(module: nn.Module) -> list[nn.Parameter]:
    """The weights that gradients change. Those that are tied come once."""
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
    """A copy of the state that gradients do not change, frozen weights included."""
    state = module.state_dict(keep_vars=True)
    return {
        name: each.detach().cpu().clone(memory_format=torch.contiguous_format)
        for name, each in state.items()
        if not (isinstance(each, nn.Parameter) and each.requires_grad)
    }


def load_buffers(module: nn.Module, saved: Mapping[str, Tensor]) -> None:
    if saved:
        module.load_state_dict(saved, strict=False)
