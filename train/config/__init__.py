"""A run's settings. schema.py lists them, and reading.py reads them from a file and `--set`."""
