"""The envs in which the caller moves for both seats, and their observations."""
