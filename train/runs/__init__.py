"""A run: its folder, its loop, its saves and its curves."""
