"""A run's settings, and how they are read."""
