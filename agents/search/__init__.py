"""Worlds that agree with a view, rollouts in them, the value of each move, and a player by it."""
