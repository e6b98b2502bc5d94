"""Why a move makes sense, in facts that the person can check against the cards in view.

An adviser does not explain itself, so these sentences never claim to give its motive. Each states
only what it has just worked out from the view, and so is true of any legal move. `$you` is the
mover, who in a review may be the bot.
"""

from string import Template

from gin_app.coach.prospects import least_after_layoffs, one_draw_left, stakes_of, turns_left
from gin_app.display.choices import Choice, best_ending
from gin_app.display.hands import arranged
from gin_app.display.names import YOU, voice
from gin_app.display.words import counted, listed, pretty
from gin_env.core.cards import DECK, Cards, count
from gin_env.core.melds import completing, deadwood, deadwood_after_throw
from gin_env.core.notation import each, names, parse_cards
from gin_env.view import View


def reason(view: View, move: Choice, mover: str = YOU) -> str:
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
    return Template(pretty(explain(view, move))).substitute(voice(mover))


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
        facts.append(f"After $your throw, $your deadwood can fall from {view.deadwood} to {left}.")
    else:
        facts.append("It does not lower $your deadwood yet.")
    hand = parse_cards(view.hand)
    opened = completing(hand | parse_cards(str(view.upcard))) & ~completing(hand) & _unseen(view)
    if opened and not meld and turns_left(view) >= 2:
        facts.append(f"With it, $you could meld {_any_of(opened)}.")
    return " ".join(facts)


def _leave_upcard(view: View, move: Choice) -> str:
    if len(view.legal_actions) == 1:
        return "Both players passed the upcard, so the stock is the only choice."
    hand, unseen, left = parse_cards(view.hand), _unseen(view), _deadwood_with_upcard(view)
    if not parse_cards(str(view.upcard)) & completing(hand):
        fact = f"The {view.upcard} makes no meld with $your cards."
    elif left >= view.deadwood:
        fact = f"The {view.upcard} would not lower $your deadwood."
    else:
        fact = (
            f"The {view.upcard} could bring $your deadwood to {left}, but would show $your plans."
        )
    if move.kind == "pass":
        return fact
    helpful = sum(deadwood_after_throw(hand | 1 << card) < view.deadwood for card in each(unseen))
    outs = f"Of the {count(unseen)} cards $you $have not seen, {helpful} would cut $your deadwood."
    last = one_draw_left(view) or not turns_left(view)
    return f"{fact} {outs}{' This is the last draw of the hand.' * last}"


def _discard(view: View, move: Choice) -> str:
    ending = best_ending(view)
    if not turns_left(view):
        other = f"$You could {ending} instead." if ending else "$You cannot knock."
        return f"This is the last turn, so the throw ends the hand and nobody scores. {other}"
    card, hand = str(move.card), parse_cards(view.hand)
    least = min(deadwood(hand ^ 1 << other) for other in view.legal_actions if other < 52)
    best = ", the least $you can keep" if move.leaves == least else f" (the least is {least})"
    facts = [f"That leaves {move.leaves} deadwood{best}."]
    draws_again = turns_left(view) >= 2
    if card in view.loose and draws_again:
        facts.append(_price(view, card))
    thrown = (str(event.card) for event in view.events if event[:2] == (False, "discard"))
    if alike := [other for other in thrown if other[0] == card[0] and other not in view.hand]:
        facts.append(f"$Your opponent threw the {alike[0]}, of the same rank.")
    if not draws_again:
        facts.append("This is $your last turn.")
    elif one_draw_left(view):
        facts.append("This is $your last turn, unless $your opponent takes that card.")
    if ending and draws_again and not one_draw_left(view):
        kept = hand & ~parse_cards(card)
        gins = sum(deadwood_after_throw(kept | 1 << other) == 0 for other in each(_unseen(view)))
        outs = f"{counted(gins, 'unseen card')} would give $you gin"
        facts.append(f"$You could {ending} now; if $you play$s on, {outs} at $your next draw.")
    elif ending:
        facts.append(f"$You could {ending} now.")
    return " ".join(facts)


def _price(view: View, card: str) -> str:
    needs = 0
    for other in view.loose:
        needs |= completing(parse_cards({card, other})) & _unseen(view)
    if needs:
        return f"The price: {_any_of(needs)} could still have melded it."
    return "No single draw from the stock could meld it with $your other loose cards."


def _knock(view: View, move: Choice) -> str:
    if move.is_gin:
        bonus = stakes_of(view) * view.rules.gin_bonus
        return f"All ten cards meld: {bonus} for gin, with no layoffs or undercut."
    return (
        f"That leaves {move.leaves} deadwood, and $you may knock with {view.knock_limit} or less. "
        f"$You win$s the hand if $your opponent keeps more than {move.leaves} after layoffs."
    )


def _big_gin(view: View, _move: Choice) -> str:
    return f"All eleven cards meld, for a bonus of {stakes_of(view) * view.rules.big_gin_bonus}."


def _lay_off(view: View, _move: Choice) -> str:
    least = least_after_layoffs(view)
    if least == view.deadwood:
        return "It fits the knocker's melds, but no layoff would lower $your deadwood."
    return (
        f"It fits the knocker's melds. Layoffs take $your deadwood from {view.deadwood} to {least}."
    )


def _done(view: View, _move: Choice) -> str:
    if len(view.legal_actions) == 1:
        return "None of $your cards fits the knocker's melds."
    if (least := least_after_layoffs(view)) < view.deadwood:
        return f"Layoffs take $your deadwood from {view.deadwood} to {least}."
    return "No layoff would lower $your deadwood."


def _any_of(cards: Cards) -> str:
    return "the " + listed(names(cards)).replace(" and ", " or ")
