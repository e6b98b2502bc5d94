"""Networks as players, and their checkpoints."""
