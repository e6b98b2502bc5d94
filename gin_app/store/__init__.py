"""The data folder: saves with their settings, and statistics."""
