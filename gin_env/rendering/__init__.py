"""A game as a spectator sees it, in text or as a picture."""
