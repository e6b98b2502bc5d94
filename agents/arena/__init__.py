"""Matches, tournaments, ratings and intervals."""
