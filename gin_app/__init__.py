"""What a person touches: the `gin` command, and the tables to play at."""
