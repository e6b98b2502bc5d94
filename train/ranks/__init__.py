"""The processes of a run. Nothing here knows what they learn."""
