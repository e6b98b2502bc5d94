from agents.gym.features import FEATURES as FEATURES  # MOVED
from agents.gym.features import features_at as features_at  # MOVED
from agents.gym.features import features_v0 as features_v0  # MOVED
