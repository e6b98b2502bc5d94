"""A checkpoint of the built-in network as a player. It needs no torch."""

from agents.networks.checkpoint import Checkpoint
from agents.networks.engineered.options.forward import Forward
from agents.networks.engineered.options.layers import sizes_of
from agents.networks.policy import Policy, Prediction
from gin_env.jit import Ints, Records


class OptionsPolicy(Policy):
    def __init__(self, name: str, checkpoint: Checkpoint) -> None:
        super().__init__(name)
        self.knows_win_chance = checkpoint.knows_win_chance
        shape, weights = checkpoint.design.shape, checkpoint.policy_weights
        if {name: array.shape for name, array in weights.items()} != sizes_of(shape):
            raise checkpoint.misfit()  # Kernels check no bounds.
        self.forward = Forward({k: array.astype("float32") for k, array in weights.items()}, shape)

    def predict(self, sights: Records, tables: Ints) -> Prediction:
        forward, features = self.forward, self.forward.describe(sights, tables)
        return Prediction(
            forward.log_probs(features), features.actions, forward.win_logits(features)
        )

    def best_actions(self, sights: Records, tables: Ints) -> Ints:
        return self.forward.best_actions(sights, tables)
