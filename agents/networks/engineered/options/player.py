"""A checkpoint of `options` as a player, in kernels, so that levels and rollouts need no torch.

`network` trains the same layers in torch, and a test holds the two equal. The position's row goes
through the `table` MLP. `context` adds the result to the first layer of each option, `deeper` and
`score` make that a logit, and `reader` is the belief net.
"""

import itertools

import numpy as np

from agents.networks.checkpoint import Checkpoint
from agents.networks.config import OptionsConfig
from agents.networks.engineered.dense import Dense, Layer, Linear, apply_each, arrays_of
from agents.networks.engineered.options import belief
from agents.networks.engineered.options.features import DRAWING_COLUMN, MAX_OPTIONS, Features
from agents.networks.engineered.options.versions import FEATURES
from agents.networks.engineered.simd import (
    SIMD_WIDTH,
    add_up,
    aligned_copy,
    aligned_empty,
    load,
    repeat,
    store,
)
from agents.networks.policy import IMPOSSIBLE, Policy, Prediction
from gin_env.jit import Floats, Ints, Records, kernel

_BATCH = 384  # Decisions whose features are worked out together, and stay in the cache.
_CHUNK = 24  # Of those, how many go through the layers together.


def layers_of(config: OptionsConfig) -> dict[str, Layer]:
    """Each linear layer, by the name that a checkpoint has for it."""
    features = FEATURES[config.features]
    return {
        "reader.head": Layer(config.reader, belief.GUESSES),
        **_stack("table", [features.position_size, *config.table]),
        "context": Layer(config.table[-1], config.option[0], has_bias=False),
        "option": Layer(features.option_size, config.option[0]),
        **_stack("deeper", config.option),
        "score": Layer(config.option[-1], 1, has_bias=False),
        "win_chance": Layer(config.table[-1], 1),
    }


def _array_shapes(config: OptionsConfig) -> dict[str, tuple[int, ...]]:
    """The shape of each array that a checkpoint stores."""
    return {"reader.table": (belief.ROWS, config.reader), **arrays_of(layers_of(config))}


def _stack(name: str, widths: list[int]) -> dict[str, Layer]:
    """Numbered as in a `Sequential`, where a ReLU follows each."""
    return {f"{name}.{2 * n}": Layer(*pair) for n, pair in enumerate(itertools.pairwise(widths))}


class OptionsPolicy(Policy):
    def __init__(self, name: str, checkpoint: Checkpoint) -> None:
        super().__init__(name)
        self.knows_win_chance = checkpoint.knows_win_chance
        config = checkpoint.model_config.options
        weights = {key: each.astype(np.float32) for key, each in checkpoint.policy_weights.items()}
        if {key: each.shape for key, each in weights.items()} != _array_shapes(config):
            raise checkpoint.misfit()  # Kernels check no bounds.

        def stack(prefix: str, *, relu: bool = True) -> list[Linear]:
            names = (name for name in layers_of(config) if name.startswith(prefix))
            return [Linear(weights[f"{n}.weight"], weights.get(f"{n}.bias"), relu) for n in names]

        parts = ("table", "head.weight", "head.bias")
        self._features = FEATURES[config.features]
        self._belief = belief.arrange_weights(*(weights[f"reader.{part}"] for part in parts))
        # The context stands in for the biases of an option's first layer, so it carries them.
        context = Linear(weights["context.weight"], weights["option.bias"], relu=False)
        self._context = Dense.of([*stack("table"), context])
        self._option = Dense.of([*stack("option"), *stack("deeper")])
        self._score = aligned_copy(weights["score.weight"])
        self._win_chance = Dense.of([*stack("table"), *stack("win_chance", relu=False)])
        self._widest = max(self._context.widest, self._option.widest)

    def describe(self, sights: Records, tables: Ints, workings: Records | None = None) -> Features:
        out = self._features.empty(len(tables))
        return self._features.describe(sights, tables, self._belief, out, workings)

    def predict(self, sights: Records, tables: Ints) -> Prediction:
        features = self.describe(sights, tables)
        win_logits = self._win_chance.in_turn(features.position)[:, 0]
        return Prediction(self.log_probs(features), features.actions, win_logits)

    def choose_in_play(self, sights: Records, tables: Ints, keys: Ints) -> Ints:
        actions = np.empty_like(tables)
        for start in range(0, len(tables), _BATCH):
            features = self.describe(sights, tables[start : start + _BATCH])
            actions[start : start + _BATCH] = features.actions_for(self._logits(features).argmax(1))
        return actions

    def log_probs(self, features: Features) -> Floats:
        """[rows, MAX_OPTIONS]."""
        logits = self._logits(features)
        log_probs: Floats = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
        return log_probs

    def _logits(self, features: Features) -> Floats:
        logits = np.empty((len(features.counts), MAX_OPTIONS), np.float32)
        scratch = aligned_empty(4 * _CHUNK * MAX_OPTIONS, self._widest).reshape(4, -1, self._widest)
        context, option = self._context, self._option
        _forward(
            context.weights, context.plan, option.weights, option.plan, self._score,
            features.position, features.options, features.counts, scratch, logits,
        )  # fmt: skip
        return logits


@kernel
def _forward(
    context_weights: Floats,
    context_plan: Ints,
    option_weights: Floats,
    option_plan: Ints,
    score: Floats,
    positions: Floats,
    options: Floats,
    counts: Ints,
    scratch: Floats,
    logits: Floats,
) -> None:
    for start in range(0, len(counts), _CHUNK):
        chunk = slice(start, start + _CHUNK)
        last = apply_each(context_weights, context_plan, positions[chunk], scratch[2:], False)
        size = _one_for_each_option(scratch[2 + last], counts[chunk], option_plan[0, 2], scratch[0])
        last = apply_each(option_weights, option_plan, options[:size], scratch, True)
        _score_options(scratch[last], score, positions[chunk], counts[chunk], logits[chunk])
        options = options[size:]


@kernel
def _one_for_each_option(context: Floats, counts: Ints, width: int, out: Floats) -> int:
    used = 0
    for row in range(len(counts)):
        for column in range(0, width, SIMD_WIDTH):
            for option in range(counts[row]):
                store(out, used + option, column, load(context, row, column))
        used += counts[row]
    return used


@kernel
def _score_options(
    hidden: Floats, weights: Floats, positions: Floats, counts: Ints, logits: Floats
) -> None:
    """Taking the upcard is one move, and is as good as the best throw that could follow."""
    at = 0
    for row in range(len(counts)):
        for option in range(MAX_OPTIONS):
            logits[row, option] = IMPOSSIBLE
        for option in range(counts[row]):
            products = repeat(0)
            for column in range(0, weights.shape[1], SIMD_WIDTH):
                products = products + load(hidden, at, column) * load(weights, 0, column)
            place = min(option, 1) if positions[row, DRAWING_COLUMN] > 0 else option
            logits[row, place] = max(logits[row, place], add_up(products))
            at += 1
