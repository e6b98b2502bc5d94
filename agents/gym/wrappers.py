from agents.gym.features import solver_features_v0 as solver_features_v0  # MOVED
