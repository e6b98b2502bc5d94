"""What a table shows, as data and words: positions, score cards and the rules."""
