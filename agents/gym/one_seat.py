from agents.gym.envs import OneSeatEnv as OneSeatEnv  # MOVED
