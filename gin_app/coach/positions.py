"""A position given from memory. Search needs the moves that led to it, so they are made up."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from gin_app.coach.contrasts import spoken
from gin_app.coach.hidden import Whereabouts, whereabouts
from gin_app.coach.prices import Appraisal, Option
from gin_app.display.names import YOU
from gin_app.display.words import counted, pretty
from gin_env.core.cards import DECK, Card, holds
from gin_env.core.engine import WALL_SIZE
from gin_env.core.melds import completing
from gin_env.core.notation import NAMES, CardText, each, parse_cards, parse_sequence
from gin_env.core.rules import Rules, as_rules
from gin_env.errors import InputError, brief, whole_number
from gin_env.records import Move, Record
from gin_env.records.game import RecordedGame
from gin_env.records.model import UNKNOWN, UPCARD_PLACE, dealt_places

ME, THEM = 0, 1
POINTS_A_HAND = 25


@dataclass(frozen=True, kw_only=True)
class PricedPosition:
    in_points: bool
    moves: tuple[Option, ...]  # Best first.
    reason: str
    assumed: tuple[str, ...]
    cards: tuple[Whereabouts, ...]


def analyse_position(
    hand: CardText,
    pile: CardText = "",
    *,
    they_took: CardText = "",
    stock: int | None = None,
    scores: Sequence[int] | None = None,
    rules: Rules | str = "birch-cove",
    single_hand: bool = False,
    budget: int | None = None,
    seed: int = 0,
) -> PricedPosition:
    """Eleven cards ask for a throw, and ten for a draw. `pile` is bottom first."""
    mine, thrown, taken = _distinct(hand, pile, they_took)
    heading = _heading(as_rules(rules), scores, single_hand)
    forgotten = _forgotten(mine, thrown, taken, stock)
    under = int(len(thrown) > 1)  # The bottom card may set the knock limit.
    whole_pile = [*thrown[:under], *forgotten, *thrown[under:]]
    observation = _observation(heading, mine, whole_pile, taken)
    found = Appraisal(observation, budget, seed)

    view, assumed = found.view, []
    if len(mine) == 11:
        assumed.append(f"You have just {_past(view.events[-1].move)} the {view.drawn}, named last.")
    if forgotten:
        assumed.append(
            f"The pile also holds {counted(len(forgotten), 'card')} of little use to you: "
            f"{' '.join(NAMES[card] for card in forgotten)}."
        )
    if stock is None:
        assumed.append(f"The stock has {view.stock} cards, which is what the pile leaves.")
    if theirs := [str(e.card) for e in view.events if e[:2] == (False, "discard")]:
        assumed.append(f"They threw {' '.join(theirs)}, and you took nothing that they threw.")
        assumed.append("Their pickups came last." if taken else "They took nothing from the pile.")
    else:
        assumed.append("It is the first turn of the hand, and they dealt.")
    if heading.rules.oklahoma or heading.rules.spades_double:
        assumed.append(f"The first upcard was the {view.first_upcard}.")
    if not single_hand:
        (a, b), (won, lost) = heading.scores, heading.hands_won
        assumed.append(
            f"The score is {a}-{b} in a game to {view.rules.target}, in hands {won}-{lost}."
        )
    assumed.append("From here, both of you play like the champion.")
    return PricedPosition(
        in_points=single_hand,
        moves=found.options,
        reason=spoken(found.why_best(), YOU),
        assumed=tuple(map(pretty, assumed)),
        cards=whereabouts(observation),
    )


def _past(move: str) -> str:
    return "taken" if move == "take" else "drawn"


def _distinct(*texts: CardText) -> list[list[Card]]:
    mine, thrown, taken = groups = [parse_sequence(text) for text in texts]
    parse_sequence(NAMES[card] for cards in groups for card in cards)  # No card is in two places.
    if len(mine) not in (10, 11):
        raise InputError(f"A hand has 10 cards for a draw or 11 for a throw, not {len(mine)}.")
    if len(mine) == 10 and not thrown:
        raise InputError("Ten cards ask for a draw, so give the pile, or at least its top card.")
    if len(taken) > 10:
        raise InputError(f"They hold 10 cards, so they cannot hold {len(taken)} that they took.")
    return groups


def _heading(rules: Rules, scores: Sequence[int] | None, single_hand: bool) -> Record:
    if scores is None:
        return Record(rules=rules, single_hand=single_hand)
    if single_hand:
        raise InputError("A single hand has no scores.")
    if not isinstance(scores, Sequence) or len(scores) != 2:
        raise InputError(f"The scores are two numbers, yours first, not {brief(scores)}.")
    a, b = (whole_number("A score", score, 0, rules.target - 1) for score in scores)
    won = math.ceil(a / POINTS_A_HAND), math.ceil(b / POINTS_A_HAND)
    return Record(rules=rules, scores=(a, b), hands_won=won)


def _forgotten(
    mine: list[Card], thrown: list[Card], taken: list[Card], stock: int | None
) -> list[Card]:
    """Cards that the pile must also hold. A player forgets those that are of no use to them."""
    outside = 42 - len(mine)  # The pile and the stock together.
    least_stock = WALL_SIZE + (len(mine) == 10)
    if len(thrown) > outside - least_stock:
        raise InputError(f"The hand is over before the pile has {len(thrown)} cards.")
    least_pile = max(len(thrown), len(taken))  # They threw a card for each that they took.
    if stock is None:
        stock = outside - max(least_pile, 1)
    elif whole_number("The stock", stock, least_stock, 31) > outside - least_pile:
        raise InputError(f"With those cards the stock has at most {outside - least_pile}.")

    held = parse_cards(NAMES[card] for card in mine)

    def use(card: Card) -> tuple[bool, int, int]:
        near = sum(
            card % 13 == other % 13 or (card // 13 == other // 13 and abs(card - other) <= 2)
            for other in (*mine, *taken)
        )
        return holds(completing(held), card), near, -(card % 13)

    free = [card for card in each(DECK & ~held) if card not in (*thrown, *taken)]
    return sorted(free, key=use)[: outside - stock - len(thrown)]


def _observation(
    heading: Record, mine: list[Card], pile: list[Card], taken: list[Card]
) -> dict[str, Any]:
    hand, thrown, took = ([NAMES[card] for card in cards] for cards in (mine, pile, taken))
    upcard, moves = _history(thrown, took) if thrown else (hand[10], [])
    if len(hand) == 11:
        moves.append(Move(ME, "draw" if thrown else "take", hand[10]))
    opener = moves[0].seat if moves else ME
    if moves and moves[0].kind == "draw":
        moves[:0] = Move(opener, "pass"), Move(1 - opener, "pass")

    deck = [UNKNOWN] * 52
    deck[dealt_places(ME, 1 - opener)], deck[UPCARD_PLACE] = hand[:10], upcard
    game = RecordedGame(heading)
    game.deal(deck, 1 - opener)
    for move in moves:
        game.play(move)
    return game.observe(ME)


def _history(pile: list[str], taken: list[str]) -> tuple[str, list[Move]]:
    """The first upcard, and turns that leave this pile and my move. They are found last first."""
    turns: list[tuple[int, str, str | None, str]] = []  # Seat, pickup, its card, and the throw.
    seat = THEM
    while len(pile) > 1:
        thrown = pile.pop()
        if seat == THEM and taken:
            card = taken.pop()
            turns += [(THEM, "take", card, thrown), (ME, "draw", card, card)]
        else:
            turns.append((seat, "draw", thrown if seat == ME else None, thrown))
            seat = 1 - seat
    if taken:
        turns.append((THEM, "take", taken[0], pile[0]))
    moves = [
        move
        for seat, pickup, card, thrown in reversed(turns)
        for move in (Move(seat, pickup, card), Move(seat, "discard", thrown))
    ]
    return (taken or pile)[0], moves
