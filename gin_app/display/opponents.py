"""The built-in opponents, each with its rating and a few words. docs/coach.md has the method."""

from dataclasses import dataclass

from gin_app.display.names import title_of

LEAST_DECISIONS = 20  # Fewer say next to nothing of a level.

_KNOWN = {  # The rating and the words.
    "random": (None, "throws any card"),
    "beginner": (1677, "throws his highest loose card, and knocks at once"),
    "gentle": (1380, "careless with his throws, and slow to knock"),
    "steady": (1761, "plays his own hand well, and ignores yours"),
    "sharp": (1786, "counts the cards, and holds back what you want"),
    "patient": (1799, "knocks early, or else waits for gin"),
    "eaai-simple": (1701, "a research baseline that goes for low deadwood"),
    "champion": (2000, "the trained network at its best"),
    "champion-1": (1989, "the first champion, which forgets earlier hands"),
    "level-1": (1387, "keeps its melds, and little more"),
    "level-2": (1474, "often throws the wrong loose card"),
    "level-3": (1570, "a casual player"),
    "level-4": (1653, "sound when the choice is plain"),
    "level-5": (1740, "a club regular"),
    "level-6": (1833, "slips only in close decisions"),
    "level-7": (1925, "seldom slips"),
    "level-8": (1999, "as strong as the champion"),
}
# The loss per real decision of levels 1 to 8, as `measurements.prices` fits it to the ratings.
LOSSES = (0.0093, 0.0076, 0.0061, 0.005, 0.0041, 0.0033, 0.0027, 0.0022)


@dataclass(frozen=True)
class Opponent:
    name: str
    title: str
    rating: int | None
    words: str


def described(name: str) -> Opponent:
    return Opponent(name, title_of(name), *_KNOWN.get(name, (None, "not rated")))


def played_like(loss_per_decision: float, decisions: int) -> str | None:
    """The level whose loss is nearest."""
    gaps = [abs(loss - loss_per_decision) for loss in LOSSES]
    return f"level-{gaps.index(min(gaps)) + 1}" if decisions >= LEAST_DECISIONS else None
