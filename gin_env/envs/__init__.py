"""The envs in which the caller moves for both seats, and what a seat or a spectator sees."""
