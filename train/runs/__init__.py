"""One run, from its checks to its folder. Start at start.py, and then read loop.py."""
