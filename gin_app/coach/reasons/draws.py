"""Ideas about the upcard: taking it, against drawing or passing."""

from collections.abc import Iterator

from gin_app.coach.reasons.facts import (
    Habit,
    Idea,
    Pair,
    any_of,
    bit,
    by_regrouping,
    meld_with,
    outs_of,
    value,
)
from gin_app.text.choices import one_draw_left, turns_left, with_upcard
from gin_env.core.cards import Cards, count
from gin_env.core.melds import completing, deadwood
from gin_env.core.notation import each, names

LITTLE = 4  # Saving so little deadwood is not worth showing a card for.


def ideas(pair: Pair) -> Iterator[Idea]:
    kept = with_upcard(pair.view)
    side = _for_taking if pair.move.kind == "take" else _for_leaving
    yield from side(pair, kept, deadwood(kept))


def _for_taking(pair: Pair, kept: Cards, left: int) -> Iterator[Idea]:
    """`kept` is the best hand that the upcard can leave, and `left` is its deadwood."""
    view, card, (thrown,) = pair.view, pair.view.upcard, names(pair.hand & ~kept)
    meld, may_knock = " ".join(meld_with(card, kept)), left <= view.knock_limit
    cuts = f"cuts $your deadwood from {view.deadwood} to {left}"
    if may_knock and view.deadwood > view.knock_limit:
        cuts += ", low enough to knock"

    if not left:
        how = f", melding as {meld}" if meld else ""
        yield Idea(f"The {card} gives $you gin{how}.", Habit.LEAVES_MELDS, 50, "gin")
    elif meld and left < view.deadwood:
        yield Idea(f"The {card} melds as {meld}, and {cuts}.", Habit.LEAVES_MELDS, 10)
    elif meld:
        yield Idea(f"The {card} melds as {meld}.", Habit.LEAVES_MELDS, 1)
    elif left < view.deadwood:
        text = f"Taking the {card} and throwing the {thrown} {cuts}."
        yield Idea(text, Habit.LEAVES_UPCARDS, 0.4 * (view.deadwood - left) + 3 * may_knock)

    if one_draw_left(view) and turns_left(view):
        yield Idea(
            f"A draw would make this the last turn, while taking the {card} keeps the hand going.",
            Habit.LEAVES_UPCARDS,
            0.5 if may_knock else 4,
        )
    elif turns_left(view) >= 2 and (outs := outs_of(card, pair.hand | bit(card), pair.unseen)):
        text = f"The {card} fits $your hand: {any_of(outs)} would then meld it"
        yield Idea(f"{text}{by_regrouping(card, outs)}.", Habit.LEAVES_UPCARDS, 1.2 * count(outs))


def _for_leaving(pair: Pair, kept: Cards, left: int) -> Iterator[Idea]:
    view, card, habit = pair.view, pair.view.upcard, Habit.TAKES_UPCARDS
    if not left:  # Nothing in view speaks against gin.
        return
    drawing = pair.move.kind == "draw"
    cost = "shows $them one of $your cards"
    if drawing and (outs := pair.unseen & _melding(pair.hand)):
        cost += f", and gives up the chance to draw {any_of(outs)} for a meld"
    if found := _fault_of_the_upcard(pair, kept, view.deadwood - left):
        fault, weight = found
        yield Idea(f"The {card} {fault}. Taking it {cost}.", habit, weight)
    else:
        yield Idea(f"Taking the {card} {cost}.", habit, 0.1)
    if not drawing:
        return

    if gin := pair.leaving(pair.hand, 0):
        text = f"Drawing {any_of(gin)} would give $you gin, and the {card} would not."
        yield Idea(text, habit, 4 + count(gin), "gin")
    elif left > view.knock_limit and (knock := pair.leaving(pair.hand, view.knock_limit)):
        text = f"Drawing {any_of(knock)} would let $you knock, and the {card} would not."
        yield Idea(text, habit, 1 + 0.4 * count(knock))
    if one_draw_left(view) and turns_left(view):
        text = f"A draw makes this the last turn, while taking the {card} could give $them another."
        yield Idea(text, habit, 4.5)


def _fault_of_the_upcard(pair: Pair, kept: Cards, saves: int) -> tuple[str, float] | None:
    """Words that follow the card's name, and their weight."""
    card = pair.view.upcard
    if not bit(card) & completing(pair.hand):
        if saves > LITTLE:
            return "makes no meld", 3
        return f"makes no meld and saves {f'only {saves}' if saves > 0 else 'no'} deadwood", 3
    if saves <= 0:
        return "would not lower $your deadwood", 3
    if deadwood(pair.hand | bit(card)) == pair.view.deadwood + value(card):
        return "makes no meld without breaking one", 3
    meld = meld_with(card, kept)
    if len(meld) > 3 and card in (meld[0], meld[-1]):
        return "only lengthens a meld that is already made", 1
    return None


def _melding(hand: Cards) -> Cards:
    """The cards that would go straight into a meld, and leave no more deadwood than there is."""
    draws = (1 << card for card in each(completing(hand)))
    return sum(card for card in draws if deadwood(hand | card) <= deadwood(hand))
