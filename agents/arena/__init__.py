"""Measuring agents against each other.

Start at matches.py. evaluation.py plays one agent against others, and tournament.py plays a round
robin, which league.py can keep in a folder.
"""
