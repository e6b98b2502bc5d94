"""Taking the upcard, against drawing or passing."""

from collections.abc import Iterator

from gin_app.coach.reasons.facts import Idea, Pair, any_of, bit, meld_with, outs_of, value
from gin_app.text.choices import one_draw_left, turns_left, with_upcard
from gin_env.core.cards import Cards, count
from gin_env.core.melds import completing, deadwood
from gin_env.core.notation import each, names

LITTLE = 4  # Deadwood that is not worth showing a card for.


def ideas(pair: Pair) -> Iterator[Idea]:
    kept = with_upcard(pair.view)
    yield from (_taking if pair.move.kind == "take" else _leaving)(pair, kept, deadwood(kept))


def _taking(pair: Pair, kept: Cards, left: int) -> Iterator[Idea]:
    """`kept` is the best hand that the upcard can leave, and `left` its deadwood."""
    view, card, (thrown,) = pair.view, pair.view.upcard, names(pair.hand & ~kept)
    cuts = f"cuts $your deadwood from {view.deadwood} to {left}"
    cuts += ", low enough to knock" * (left <= view.knock_limit < view.deadwood)
    meld = " ".join(meld_with(card, kept))
    if not left:
        yield Idea(50, "gin", f"The {card} gives $you gin{f', melding as {meld}' * bool(meld)}.")
    elif meld:
        text = f"The {card} melds as {meld}{f', and {cuts}' * (left < view.deadwood)}."
        yield Idea(10 if left < view.deadwood else 1, "meld", text)
    elif left < view.deadwood:
        worth = 0.4 * (view.deadwood - left) + 3 * (left <= view.knock_limit)
        yield Idea(worth, "deadwood", f"Taking the {card} and throwing the {thrown} {cuts}.")
    if one_draw_left(view) and turns_left(view):
        text = (
            f"A draw would make this the last turn, while taking the {card} keeps the hand going."
        )
        yield Idea(0.5 if left <= view.knock_limit else 4, "stock", text)
    elif turns_left(view) >= 2 and (outs := outs_of(card, pair.hand | bit(card), pair.unseen)):
        text = f"The {card} fits $your hand: {any_of(outs)} would then meld it."
        yield Idea(1.2 * count(outs), "outs", text)


def _leaving(pair: Pair, kept: Cards, left: int) -> Iterator[Idea]:
    view, card, saves = pair.view, pair.view.upcard, pair.view.deadwood - left
    if not left:  # Nothing in view speaks against gin.
        return
    drawing, melds = pair.move.kind == "draw", meld_with(card, kept)
    outs = pair.unseen & _melding(pair.hand)
    cost = "Taking it shows $them one of $your cards"
    if drawing and outs:
        cost += f", and gives up the chance to draw {any_of(outs)} for a meld"
    fits = bit(card) & completing(pair.hand)
    if saves <= 0 and fits:
        yield Idea(3, "upcard", f"The {card} would not lower $your deadwood. {cost}.")
    elif not fits:
        little = f" and saves {f'only {saves}' if saves > 0 else 'no'} deadwood" * (saves <= LITTLE)
        yield Idea(3, "upcard", f"The {card} makes no meld{little}. {cost}.")
    elif deadwood(pair.hand | bit(card)) == view.deadwood + value(card):
        yield Idea(3, "upcard", f"The {card} makes no meld without breaking one. {cost}.")
    elif card in (*melds[:1], *melds[-1:]) and len(melds) > 3:
        yield Idea(1, "upcard", f"The {card} only lengthens a meld that is already made. {cost}.")
    else:
        yield Idea(0.1, "upcard", f"{cost.replace('Taking it', f'Taking the {card}')}.")
    if not drawing:
        return
    if gin := pair.leaving(pair.hand, 0):
        text = f"Drawing {any_of(gin)} would give $you gin, and the {card} would not."
        yield Idea(4 + count(gin), "gin", text)
    elif left > view.knock_limit and (knock := pair.leaving(pair.hand, view.knock_limit)):
        text = f"Drawing {any_of(knock)} would let $you knock, and the {card} would not."
        yield Idea(1 + 0.4 * count(knock), "reach", text)
    if one_draw_left(view) and turns_left(view):
        text = f"A draw makes this the last turn, while taking the {card} could give $them another."
        yield Idea(4.5, "stock", text)


def _melding(hand: Cards) -> Cards:
    """The cards that would go straight into a meld, and leave no more deadwood than there is."""
    draws = (1 << card for card in each(completing(hand)))
    return sum(card for card in draws if deadwood(hand | card) <= deadwood(hand))
