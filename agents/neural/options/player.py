"""A checkpoint of the built-in network as a player. It needs no torch."""

import itertools

from agents.neural.checkpoint import Checkpoint
from agents.neural.options import belief
from agents.neural.options.forward import Forward
from agents.neural.options.versions import FEATURES
from agents.neural.policy import Policy, Weighing
from agents.neural.shape import Shape
from gin_env.jit import Ints, Records


class OptionsPolicy(Policy):
    def __init__(self, name: str, checkpoint: Checkpoint) -> None:
        super().__init__(name, knows_win_chance=checkpoint.knows_win_chance)
        shape, weights = checkpoint.design.shape, checkpoint.policy_weights
        if {name: array.shape for name, array in weights.items()} != _sizes(shape):
            raise checkpoint.misfit()  # Kernels check no bounds.
        weights = {name: array.astype("float32") for name, array in weights.items()}
        self.forward = Forward(weights, FEATURES[shape.features])

    def weigh(self, sights: Records, tables: Ints) -> Weighing:
        features = self.forward.describe(sights, tables)
        log_probs, win_logits = self.forward.weigh(features)
        return Weighing(log_probs, features.actions, win_logits)

    def best_actions(self, sights: Records, tables: Ints) -> Ints:
        return self.forward.best_actions(sights, tables)


def _sizes(shape: Shape) -> dict[str, tuple[int, ...]]:
    """Of each array that `network.Network` stores."""
    features = FEATURES[shape.features]
    layers = {  # Inputs and outputs.
        "reader.head": (shape.reader, belief.GUESSES),
        "option": (features.option_size, shape.option[0]),
        "win_chance": (shape.table[-1], 1),
    }
    for stack, widths in (
        ("table", [features.position_size, *shape.table]),
        ("deeper", shape.option),
    ):
        layers |= {f"{stack}.{2 * n}": pair for n, pair in enumerate(itertools.pairwise(widths))}
    return {
        "reader.table": (belief.ROWS, shape.reader),
        "context.weight": (shape.option[0], shape.table[-1]),
        "score.weight": (1, shape.option[-1]),
        **{f"{name}.weight": (outputs, inputs) for name, (inputs, outputs) in layers.items()},
        **{f"{name}.bias": (outputs,) for name, (_, outputs) in layers.items()},
    }
