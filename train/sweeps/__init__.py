"""Experiments: many runs that differ in a few settings, compared over seeds."""
