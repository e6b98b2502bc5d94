"""The built-in opponents, each with a few words and its rating. docs/champion.md explains those."""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from gin_app.text.names import title_of

CLASSIC_LEVELS = ("gentle", "steady", "sharp")

MEASURED = Path(__file__).with_name("ratings.json")  # `measurements.levels` and `.skill` write it.
_measured = json.loads(MEASURED.read_bytes())
RATINGS: dict[str, int] = _measured["ratings"]
POINTS_LOST: dict[str, float] = _measured["points_lost"]  # On a decision, by level.

_WORDS = {
    "random": "throws any card",
    "beginner": "throws his highest loose card, and knocks at once",
    "gentle": "careless with his throws, and slow to knock",
    "steady": "plays his own hand well, and ignores yours",
    "sharp": "counts the cards, and holds back what you want",
    "patient": "knocks early, or else waits for gin",
    "eaai-simple": "a research baseline that goes for low deadwood",
    "champion": "the latest trained network, at its best",
    "champion-1": "the first champion, which forgets earlier hands",
    "champion-2": "the second champion, on which levels 1 to 8 are built",
    "champion-3": "the third champion, the last to use hand-made features",
    "level-1": "keeps its melds, and little more",
    "level-2": "often throws the wrong loose card",
    "level-3": "a casual player",
    "level-4": "sound when the choice is plain",
    "level-5": "a club regular",
    "level-6": "slips only in close decisions",
    "level-7": "seldom slips",
    "level-8": "the second champion, at its best",
    "level-9": "the champion, at its best",
    "level-10": "the champion, checking its moves by search",
}


@dataclass(frozen=True)
class Opponent:
    name: str
    title: str
    rating: int | None
    words: str
    offered: bool  # Whether a menu lists it at once, and not only under "More".


def described(name: str) -> Opponent:
    offered = name in CLASSIC_LEVELS or name.startswith("level-")
    return Opponent(name, title_of(name), RATINGS.get(name), _WORDS.get(name, "not rated"), offered)


def by_rating(names: Iterable[str]) -> list[Opponent]:
    """The weakest first, and any without a rating last."""
    return sorted(map(described, names), key=lambda each: each.rating or math.inf)
