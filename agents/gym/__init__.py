"""One seat against an opponent: the Gymnasium, vector and SB3 envs, and solver features."""
