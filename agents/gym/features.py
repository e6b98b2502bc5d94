from agents.features import FEATURES as FEATURES  # MOVED
from agents.features import features_v0 as features_v0  # MOVED
from agents.gym.wrappers import masks_of as masks_of  # MOVED
from agents.gym.wrappers import solver_features_v0 as solver_features_v0  # MOVED
