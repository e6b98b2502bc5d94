"""The 52 cards as one seat has them: where each is, or is likely to be."""

from collections.abc import Sequence
from dataclasses import dataclass

from gin_app.coach.situations import Situation
from gin_app.coach.worlds import worlds
from gin_app.text.names import YOU, spoken
from gin_app.text.words import called
from gin_env.core.notation import NAMES
from gin_env.records.model import UNKNOWN

CAPTIONS = {"hand": "yours", "pile": "pile", "opponent": "theirs"}
WORLDS = 2048
FORGETFUL_WORLDS = 1024  # Each costs far more.


@dataclass(frozen=True)
class Whereabouts:
    card: str
    place: str  # "hand", "pile", "opponent" or "unseen".
    opponent_holds: float  # The chance.


@dataclass(frozen=True)
class Grid:
    cards: tuple[Whereabouts, ...]  # By suit and then rank.
    captions: dict[str, str]  # For each place but "unseen".
    note: str


def grid_of(situation: Situation, names: Sequence[str] = (YOU, "")) -> Grid:
    """`names` are by seat."""
    view, mover, other = situation.view, names[situation.seat], names[1 - situation.seat]
    hands = worlds(situation, FORGETFUL_WORLDS if situation.forgetful else WORLDS)["hands"][:, 1]
    laid_down = (*view.knock_loose, *(card for meld in view.knock_melds for card in meld))
    # After a knock, a pickup that is nowhere to be seen is the card that went face down.
    pickups = (str(event.card) for event in view.events if event[:2] == (False, "take"))
    seen = {
        "pile": (*view.pile, *(pickups if laid_down else ())),
        "opponent": (*view.opponent_holds, *laid_down),
        "hand": view.hand,
    }
    places = {card: place for place, cards in seen.items() for card in cards}
    cards = tuple(
        Whereabouts(name, places.get(name, "unseen"), float((hands >> card & 1).mean()))
        for card, name in enumerate(NAMES)
    )
    in_pile = sum(each.place == "pile" for each in cards)
    face_down = bool(laid_down) and in_pile == len(view.pile) - view.pile.count(UNKNOWN)
    note = (
        "A percentage is the chance that the card is in $their hand, for all $you knew. If not, it "
        "is in the stock"
        + ", or among the forgotten cards of the pile" * (UNKNOWN in view.pile)
        + ", or is the one thrown face down for the knock" * face_down
    )
    captions = CAPTIONS
    if called(mover) != YOU:
        captions = {
            **captions,
            "hand": "own",
            "opponent": "yours" if called(other) == YOU else "other",
        }
    return Grid(cards, captions, spoken(f"{note}.", mover, other))
