"""Fitting the parts that search stands on, from a player's games against itself."""
