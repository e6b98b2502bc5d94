"""A network's linear layers, without torch.

They are a kernel and not calls to BLAS, which starts threads of its own, and rounds a row's sums
differently in batches of different sizes. Here a row's result depends on that row alone.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from agents.networks.engineered.simd import (
    SIMD_WIDTH,
    aligned_copy,
    aligned_empty,
    larger,
    load,
    padded,
    repeat,
    store,
)
from gin_env.jit import Floats, Ints, kernel

_AT_ONCE = 6  # Rows. Their sums fill 12 registers, and AVX2 has 16.
_CHUNK = 96  # Rows. Each layer's outputs are then still in the cache for the next.


class Layer(NamedTuple):
    """The arguments of torch's `Linear`."""

    inputs: int
    outputs: int
    has_bias: bool = True


def arrays_of(layers: Mapping[str, Layer]) -> dict[str, tuple[int, ...]]:
    """The shape of each array that a checkpoint stores for them."""
    return {
        **{f"{name}.weight": (each.outputs, each.inputs) for name, each in layers.items()},
        **{f"{name}.bias": (each.outputs,) for name, each in layers.items() if each.has_bias},
    }


class Linear(NamedTuple):
    """Torch's `Linear`, and by default a ReLU after it."""

    weight: Floats
    bias: Floats | None
    relu: bool = True


class Dense(NamedTuple):
    """Layers as `apply_each` reads them. Outputs end in zeros, to fill their last vector."""

    weights: Floats  # For each vector of a layer's outputs: the biases, then a row an input.
    plan: Ints  # By layer: its first row of weights, inputs, outputs, and whether it has a ReLU.
    widest: int

    @staticmethod
    def of(layers: Sequence[Linear]) -> "Dense":
        panels, plan, start = [], [], 0
        for weight, bias, relu in layers:
            biases = np.zeros(len(weight)) if bias is None else bias
            rows = aligned_copy(np.vstack([biases, weight.T]))
            panels += np.hsplit(rows, rows.shape[1] // SIMD_WIDTH)
            plan.append((start, weight.shape[1], padded(len(weight)), relu))
            start += rows.size // SIMD_WIDTH
        return Dense(aligned_copy(np.vstack(panels)), np.array(plan), max(row[2] for row in plan))

    def in_turn(self, inputs: Floats) -> Floats:
        """The last layer's outputs, where each layer reads the one before."""
        outputs = np.empty((len(inputs), self.plan[-1, 2]), np.float32)
        scratch = aligned_empty(2 * _CHUNK, self.widest).reshape(2, _CHUNK, -1)
        _in_turn(self.weights, self.plan, inputs, scratch, outputs)
        return outputs


@kernel
def _in_turn(weights: Floats, plan: Ints, inputs: Floats, scratch: Floats, outputs: Floats) -> None:
    for start in range(0, len(inputs), _CHUNK):
        chunk = inputs[start : start + _CHUNK]
        found = scratch[apply_each(weights, plan, chunk, scratch, False)]
        for row in range(len(chunk)):
            for column in range(0, outputs.shape[1], SIMD_WIDTH):
                store(outputs, start + row, column, load(found, row, column))


@kernel
def apply_each(weights: Floats, plan: Ints, inputs: Floats, outputs: Floats, adding: bool) -> int:
    """Apply the layers in turn, into `outputs[0]` and `[1]` by turns, and say which was last.

    If `adding`, what is in `outputs[0]` stands in for the first layer's biases.
    """
    for layer in range(len(plan)):
        into = outputs[layer & 1][: len(inputs)]
        _apply(weights, plan[layer], inputs, into, adding and layer == 0)
        inputs = into
    return (len(plan) - 1) & 1


@kernel
def _apply(weights: Floats, layer: Ints, inputs: Floats, outputs: Floats, adding: bool) -> None:
    last, width, least = len(inputs) - 1, layer[1], repeat(0.0 if layer[3] else -np.inf)
    for at in range(0, layer[2], SIMD_WIDTH):
        panel = weights[layer[0] + at // SIMD_WIDTH * (width + 1) :]
        for start in range(0, len(inputs), _AT_ONCE):
            # A block that is short of rows works on its last one again.
            a, b, c = start, min(start + 1, last), min(start + 2, last)
            d, e, f = min(start + 3, last), min(start + 4, last), min(start + 5, last)
            sum_a = sum_b = sum_c = sum_d = sum_e = sum_f = load(panel, 0, 0)
            if adding:
                sum_a, sum_b = load(outputs, a, at), load(outputs, b, at)
                sum_c, sum_d = load(outputs, c, at), load(outputs, d, at)
                sum_e, sum_f = load(outputs, e, at), load(outputs, f, at)
            for column in range(width):
                weight = load(panel, column + 1, 0)
                sum_a = sum_a + weight * repeat(inputs[a, column])
                sum_b = sum_b + weight * repeat(inputs[b, column])
                sum_c = sum_c + weight * repeat(inputs[c, column])
                sum_d = sum_d + weight * repeat(inputs[d, column])
                sum_e = sum_e + weight * repeat(inputs[e, column])
                sum_f = sum_f + weight * repeat(inputs[f, column])
            store(outputs, a, at, larger(sum_a, least))
            store(outputs, b, at, larger(sum_b, least))
            store(outputs, c, at, larger(sum_c, least))
            store(outputs, d, at, larger(sum_d, least))
            store(outputs, e, at, larger(sum_e, least))
            store(outputs, f, at, larger(sum_f, least))
