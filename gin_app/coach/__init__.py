"""Hints and reviews, made from what a seat can see."""
