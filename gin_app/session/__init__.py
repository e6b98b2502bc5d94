"""A person's game against a bot, without any front end. docs/play.md shows its use from Python."""

from gin_app.coach.hints import Hint
from gin_app.coach.reviews import Step
from gin_app.session.bot import BotError
from gin_app.session.position import Position
from gin_app.session.session import Session
from gin_app.session.settings import Settings

__all__ = ["BotError", "Hint", "Position", "Session", "Settings", "Step"]
