"""Setting up a position from memory, and making a game that plays on from any position."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from gin_app.coach.hidden_cards import worlds
from gin_app.coach.situations import Situation
from gin_app.text.names import PERSON
from gin_app.text.rulebook import idle_notices, rules_title
from gin_app.text.words import counted
from gin_env.common.errors import InputError, brief, whole_number
from gin_env.core.engine import STOCK_SIZE, WALL_SIZE
from gin_env.core.notation import NAMES, CardText, parse_card, parse_sequence
from gin_env.core.rules import Rules, as_rules
from gin_env.reconstruction import made_up_hand
from gin_env.records import Record
from gin_env.records.game import RecordedGame
from gin_env.records.model import UNKNOWN, hand_record

POINTS_A_HAND = 25  # To guess from a score how many hands have been won.


def set_up(
    hand: CardText,
    pile: CardText = "",
    they_took: CardText = "",
    stock: int | None = None,
    scores: Sequence[int] | None = None,
    rules: Rules | str = "birch-cove",
    single_hand: bool = False,
    first_upcard: str | None = None,
    took: bool = False,
) -> Situation:
    """The arguments are those of `analyse_position`.

    Search needs the moves that led to a position, so a legal series of them is made up.
    """
    mine, thrown, taken = _distinct(hand, pile, they_took)
    heading = _heading(as_rules(rules), scores, single_hand)
    first = None if first_upcard is None else NAMES[parse_card(first_upcard)]
    if took and len(mine) == 10:
        raise InputError("To say that the last card came from the pile, give all eleven cards.")
    if len(mine) == 11 and not thrown and stock == STOCK_SIZE:  # No card has been drawn.
        took = True
    if took:  # Go back to before the pickup.
        thrown.append(mine.pop())
    drawn = mine.pop() if len(mine) == 11 else None
    if first is not None and first == drawn:
        raise InputError(f"The {first} was the first upcard, so you cannot have just drawn it.")

    elsewhere = first is not None and first not in (*mine, *thrown, *taken)
    size = _size_of_pile(thrown, taken, first, stock, drawn is not None, elsewhere)
    if first and elsewhere:  # If it cannot be at the bottom of the pile, they have it.
        (thrown if size > len(thrown) else taken).insert(0, first)
    elif first is None and len(taken) >= size:
        first = taken[0]
    elif first is None and size > len(thrown) <= 1 and _upcard_matters(heading.rules):
        spare = (card for card in reversed(NAMES) if card not in (*mine, *thrown, *taken, drawn))
        thrown.insert(0, first := max(spare, key=lambda card: parse_card(card) % 13))
    # Forgotten cards go over the bottom one, which may set the knock limit, and under the upcard.
    under = int(len(thrown) > 1 or (thrown == [first] and drawn is not None))
    whole = [*thrown[:under], *[UNKNOWN] * (size - len(thrown)), *thrown[under:]]
    made_up = made_up_hand(mine, whole, taken, first or whole[0], drawn, took=took)
    situation = Situation.recalled(RecordedGame(heading), made_up, PERSON)
    return replace(situation, opponent=None, made_up=len(made_up.moves))


def _upcard_matters(rules: Rules) -> bool:
    return rules.oklahoma or rules.spades_double


def _distinct(*texts: CardText) -> list[list[str]]:
    mine, thrown, taken = groups = [[NAMES[c] for c in parse_sequence(text)] for text in texts]
    parse_sequence(card for cards in groups for card in cards)  # No card is in two places.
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


def _size_of_pile(
    thrown: list[str],
    taken: list[str],
    first: str | None,
    stock: int | None,
    drawn: bool,
    elsewhere: bool,
) -> int:
    """How many cards the pile had as this turn began."""
    outside = 32 - drawn  # The pile and the stock together.
    least_stock = WALL_SIZE + (not drawn)
    if len(thrown) > outside - least_stock:
        raise InputError(f"The hand is over before the pile has {len(thrown)} cards.")
    if stock is None:  # They threw a card for each that they took, over the first upcard.
        pickups = len(taken) + (first is not None and first not in taken)
        return min(max(len(thrown) + elsewhere, pickups, 1), outside - least_stock)
    most = outside - max(len(thrown), 1)
    if whole_number("The stock", stock, least_stock, STOCK_SIZE) > most:
        raise InputError(f"With those cards the stock has at most {most}.")
    return outside - stock


def assumptions(situation: Situation, *, stock_given: bool, upcard_given: bool) -> Iterator[str]:
    """What `set_up` had to assume, in sentences."""
    view = situation.view
    if view.drawn:
        how = "taken" if view.events[-1].move == "take" else "drawn"
        yield f"You have just {how} the {view.drawn}, the last card that you gave."
    if forgotten := view.pile.count(UNKNOWN):
        cards = counted(forgotten, "card")
        yield f"The pile also holds {cards}, which may be any that you have not named."
    if not stock_given:
        yield f"The stock has {view.stock} cards, going by the size of the pile."
    throws = [move.card for move in situation.hand.moves if move[:2] == (1 - PERSON, "discard")]
    if not throws:
        yield "It is the first turn of the hand, and your opponent dealt."
    else:
        if named := " ".join(filter(None, throws)):
            yield f"Your opponent threw {named}."
        if view.opponent_holds:
            yield "Your opponent took their cards from the pile on their latest turns."
        else:
            yield "Your opponent holds no card from the pile."
    if not upcard_given and _upcard_matters(view.rules):
        yield f"The first upcard was the {view.first_upcard}."
    yield f"The rules are {rules_title(view.rules)}."
    yield from idle_notices(view.rules)
    if not view.single_hand:
        (a, b), (won, lost) = view.scores, view.hands_won
        yield f"The score is {a}-{b} in a game to {view.rules.target}."
        yield f"You have won {counted(won, 'hand')}, and your opponent {lost}."
    yield "From here, both of you play like the champion."


def playable(situation: Situation, seed: int) -> Record:
    """A game that stands at this position, with its seat as A.

    It has the real cards if all are known, and otherwise one way that they may lie.
    """
    hand, view = situation.hand, situation.view
    if UNKNOWN in hand.deck:
        world = hand_record(worlds(situation, 1, seed)[0])
        hand = replace(world, melds=hand.melds, on_sets=hand.on_sets)
    elif situation.seat != PERSON:
        moves = tuple(move._replace(seat=1 - move.seat) for move in hand.moves)
        hand = replace(hand, dealer=1 - hand.dealer, moves=moves, shown=hand.shown[::-1])
    mine, theirs = (max(view.hands_won[at], min(view.scores[at], 1)) for at in range(2))
    return Record(
        rules=view.rules,
        single_hand=view.single_hand,
        scores=view.scores,
        hands_won=(mine, theirs),
        hands=(hand,),
    )
