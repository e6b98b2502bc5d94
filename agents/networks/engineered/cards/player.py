"""A checkpoint of `cards` as a player.

Rounding decides between two throws that are alike but for their suits. Torch rounds differently,
and would change about three moves in 100,000, so checkpoints keep their moves by playing here.
"""

import numpy as np

from agents.networks.checkpoint import POLICY, Checkpoint, require_finite
from agents.networks.engineered.cards import features
from agents.networks.engineered.cards.forward import BLOCKS, ArrayLibrary, forward, layers_of
from agents.networks.engineered.dense import Dense, Linear, arrays_of
from agents.networks.policy import Policy, Prediction, masked_prediction
from gin_env.core.actions import ACTIONS
from gin_env.jit import Floats, Ints, Records

_BATCH = 128  # Decisions whose cards stay in the cache.
_NUMPY = ArrayLibrary(
    np,
    relu=lambda x: np.maximum(x, 0, out=x),
    sigmoid=lambda x: (np.tanh(x / 2) + 1) / 2,  # With no overflow.
    detach=lambda x: x,
)


class CardsPolicy(Policy):
    def __init__(self, name: str, checkpoint: Checkpoint) -> None:
        super().__init__(name)
        self.knows_values = checkpoint.knows_values
        weights, settings = checkpoint.under(f"{POLICY}module."), checkpoint.model_config.settings
        self._blocks = settings.get("blocks", BLOCKS)
        try:
            self._sizes = layers_of(**settings) if self._blocks < len(weights) else {}
        except TypeError:
            raise checkpoint.misfit() from None
        if not weights or {n: x.shape for n, x in weights.items()} != arrays_of(self._sizes):
            raise checkpoint.misfit()  # Kernels check no bounds.
        require_finite(weights, checkpoint.path)
        self._layers = {
            n: Dense.of([Linear(weights[f"{n}.weight"], weights.get(f"{n}.bias"), relu=False)])
            for n in self._sizes
        }

    def predict(self, sights: Records, tables: Ints) -> Prediction:
        logits, values = np.empty((2, len(tables), ACTIONS), np.float32)
        for some in (slice(at, at + _BATCH) for at in range(0, len(tables), _BATCH)):
            rows = features.describe(sights, tables[some])
            outputs = forward(rows, self._apply, self._blocks, _NUMPY)
            logits[some], values[some] = outputs["logits"], outputs["values"]
        return masked_prediction(sights, tables, logits, values)

    def _apply(self, name: str, inputs: Floats) -> Floats:
        rows = np.ascontiguousarray(inputs).reshape(-1, inputs.shape[-1])
        outputs = self._layers[name].in_turn(rows).reshape(*inputs.shape[:-1], -1)
        return outputs[..., : self._sizes[name].outputs]
