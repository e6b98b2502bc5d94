"""The coach from Python: any position, any game, and a person's own. See docs/coach.md."""

from gin_app.coach.positions import analyse_position
from gin_app.coach.reports import review_game
from gin_app.session.tutor import Tutor

__all__ = ["Tutor", "analyse_position", "review_game"]
