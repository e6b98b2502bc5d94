"""How a run learns. Nothing here knows of folders or clocks.

Start with trainer.py. One update plays a hand at each of the tables (tables.py) against the
opponent pool (opponent_pool.py), turns the decisions into experience (rollouts.py), and takes
gradient steps on it (update.py).
"""
