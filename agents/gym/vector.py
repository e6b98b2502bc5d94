from agents.gym.envs import OneSeatVectorEnv as OneSeatVectorEnv  # MOVED
