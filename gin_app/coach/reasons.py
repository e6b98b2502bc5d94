"""Why a move makes sense, in facts that the person can check against the cards in view.

An adviser does not explain itself, so these sentences never claim to give its motive. Each states
only what it has just worked out from the view, and so is true of any legal move.
"""

from gin_app.display.position import Choice, arranged
from gin_app.display.words import counted, listed, pretty
from gin_env.core.cards import DECK, Cards, count
from gin_env.core.melds import best_layoffs, completing, deadwood, deadwood_after_throw
from gin_env.core.notation import each, names, parse_cards
from gin_env.view import View


def reason(view: View, move: Choice) -> str:
    explain = {
        "take": _take,
        "draw": _leave_upcard,
        "pass": _leave_upcard,
        "discard": _discard,
        "knock": _knock,
        "big_gin": _big_gin,
        "layoff": _lay_off,
        "done": _done,
    }[move.kind]
    return pretty(explain(view, move))


def _unseen(view: View) -> Cards:
    return DECK & ~parse_cards({*view.hand, *view.pile, *view.opponent_holds})


def _meld_with_upcard(view: View) -> str | None:
    melds = arranged((*view.hand, str(view.upcard))).melds
    return next((" ".join(meld) for meld in melds if view.upcard in meld), None)


def _deadwood_with_upcard(view: View) -> int:
    """The least that taking the upcard, and keeping it, can leave."""
    hand, upcard = parse_cards(view.hand), parse_cards(str(view.upcard))
    return min(deadwood(hand ^ 1 << card | upcard) for card in each(hand))


def _take(view: View, _move: Choice) -> str:
    meld, left = _meld_with_upcard(view), _deadwood_with_upcard(view)
    facts = [f"It melds: {meld}."] if meld else []
    if left < view.deadwood:
        facts.append(f"After your throw, your deadwood can fall from {view.deadwood} to {left}.")
    else:
        facts.append("It does not lower your deadwood yet.")
    hand = parse_cards(view.hand)
    opened = completing(hand | parse_cards(str(view.upcard))) & ~completing(hand) & _unseen(view)
    if opened and not meld:
        facts.append(f"With it, you could meld {_any_of(opened)}.")
    return " ".join(facts)


def _leave_upcard(view: View, move: Choice) -> str:
    if len(view.legal_actions) == 1:
        return "You both passed the upcard, so the stock is the only choice."
    hand, unseen, left = parse_cards(view.hand), _unseen(view), _deadwood_with_upcard(view)
    if not parse_cards(str(view.upcard)) & completing(hand):
        fact = f"The {view.upcard} makes no meld with your cards."
    elif left >= view.deadwood:
        fact = f"The {view.upcard} would not lower your deadwood."
    else:
        fact = f"The {view.upcard} could bring your deadwood to {left}, but would show your plans."
    if move.kind == "pass":
        return fact
    helpful = sum(deadwood_after_throw(hand | 1 << card) < view.deadwood for card in each(unseen))
    return (
        f"{fact} Of the {count(unseen)} cards you have not seen, {helpful} would cut your deadwood."
    )


def _discard(view: View, move: Choice) -> str:
    card, hand = str(move.card), parse_cards(view.hand)
    kept, unseen = hand & ~parse_cards(card), _unseen(view)
    throws = [action for action in view.legal_actions if action < 52]
    least = min(deadwood(hand ^ 1 << other) for other in throws)
    best = ", the least you can keep" if move.leaves == least else f" (the least is {least})"
    facts = [f"That leaves {move.leaves} deadwood{best}."]
    if card in view.loose:
        needs = 0
        for other in view.loose:
            needs |= completing(parse_cards({card, other})) & unseen
        facts.append(
            f"The price: {_any_of(needs)} could still have melded it."
            if needs
            else "No single draw from the stock could meld it with your other loose cards."
        )
    for event in view.events:
        if event[:2] == (False, "discard") and str(event.card)[0] == card[0] and event.card != card:
            facts.append(f"Your opponent threw the {event.card}, of the same rank.")
            break
    if len(throws) < len(view.legal_actions):
        gins = sum(deadwood_after_throw(kept | 1 << other) == 0 for other in each(unseen))
        outs = f"{counted(gins, 'unseen card')} would give you gin"
        facts.append(f"You could knock now; if you play on, {outs} at your next draw.")
    return " ".join(facts)


def _knock(view: View, move: Choice) -> str:
    if move.leaves == 0:
        return f"All ten cards meld: {view.rules.gin_bonus} for gin, with no layoffs or undercut."
    return (
        f"That leaves {move.leaves} deadwood, and you may knock with {view.knock_limit} or less. "
        f"You win the hand if your opponent keeps more than {move.leaves} after layoffs."
    )


def _big_gin(view: View, _move: Choice) -> str:
    return f"All eleven cards meld, for a bonus of {view.rules.big_gin_bonus}."


def least_after_layoffs(view: View) -> int:
    """The least deadwood that the defender can still reach."""
    hand = parse_cards(view.hand)
    runs = parse_cards(c for meld in view.knock_melds if meld[0][0] != meld[1][0] for c in meld)
    sets = parse_cards(c for meld in view.knock_melds if meld[0][0] == meld[1][0] for c in meld)
    return deadwood(hand & ~best_layoffs(hand, runs, sets))


def _lay_off(view: View, _move: Choice) -> str:
    least = least_after_layoffs(view)
    return (
        f"It fits the knocker's melds. Layoffs take your deadwood from {view.deadwood} to {least}."
    )


def _done(view: View, _move: Choice) -> str:
    if len(view.legal_actions) == 1:
        return "None of your cards fits the knocker's melds."
    return "No layoff would lower your deadwood."


def _any_of(cards: Cards) -> str:
    return "the " + listed(names(cards)).replace(" and ", " or ")
