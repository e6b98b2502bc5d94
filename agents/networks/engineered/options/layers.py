"""The built-in network, described once. `network` trains it in torch, and `forward` plays it.

The position's row goes through the `table` MLP. `context` adds the result to the first layer of
each option, `deeper` and `score` make that a logit, and `reader` is the belief net.
"""

import itertools

from agents.networks.config import OptionsConfig
from agents.networks.engineered.dense import Layer, arrays_of
from agents.networks.engineered.options import belief
from agents.networks.engineered.options.versions import FEATURES


def layers_of(shape: OptionsConfig) -> dict[str, Layer]:
    """Each linear layer, by the name that a checkpoint has for it."""
    features = FEATURES[shape.features]
    return {
        "reader.head": Layer(shape.reader, belief.GUESSES),
        **_stack("table", [features.position_size, *shape.table]),
        "context": Layer(shape.table[-1], shape.option[0], has_bias=False),
        "option": Layer(features.option_size, shape.option[0]),
        **_stack("deeper", shape.option),
        "score": Layer(shape.option[-1], 1, has_bias=False),
        "win_chance": Layer(shape.table[-1], 1),
    }


def sizes_of(shape: OptionsConfig) -> dict[str, tuple[int, ...]]:
    """Of each array that a checkpoint stores."""
    return {"reader.table": (belief.ROWS, shape.reader), **arrays_of(layers_of(shape))}


def _stack(name: str, widths: list[int]) -> dict[str, Layer]:
    """Numbered as in a `Sequential`, where a ReLU follows each."""
    return {f"{name}.{2 * n}": Layer(*pair) for n, pair in enumerate(itertools.pairwise(widths))}
