"""The game in a person's words: moves, prompts, score cards and rules, for both tables."""
