"""Ideas about throws: melds, deadwood, outs, and what the opponent can use."""

from collections.abc import Iterator
from itertools import pairwise

from gin_app.coach.reasons.facts import (
    Habit,
    Idea,
    Pair,
    Seen,
    all_of,
    any_of,
    as_dead,
    bit,
    by_regrouping,
    meld_with,
    one_of,
    only,
    outs_of,
    rank,
    ways_to_meld,
)
from gin_app.text.choices import Choice, turns_left
from gin_app.text.words import counted
from gin_env.core.cards import ACES, DECK, KINGS, Cards, count
from gin_env.core.engine import STOCK_SIZE
from gin_env.core.notation import each

PICKUP_COST = 14  # Roughly the points lost by throwing a card that is then taken.
SAFER_BY = 0.02  # One throw is called the safer if its chance of being taken is so much less.
CLOSE_TO_THE_TARGET = 30  # In points.


# One throw on its own.


def merits(seen: Seen, throw: Choice) -> Idea:
    """What is good about a throw, with no other to compare it with."""
    card, loose = throw.card, seen.view.loose
    top = max(loose, key=rank, default=None)
    highest = card in loose and rank(card) == rank(top)
    subject = f"The {card} is $your highest loose card, and it" if highest else f"The {card}"
    if not seen.their_ways(card):
        return Idea(f"{subject} is a safe throw: {_cannot_meld(seen, card)}.")
    if card in loose and seen.draws_again and not _any_outs(seen, card):
        return Idea(f"{subject} has no outs{as_dead(outs_of(card, seen.hand, seen.pile))}.")
    leaves = f"leaves {throw.leaves} deadwood"
    if highest:
        return Idea(f"The {card} is $your highest loose card, and throwing it {leaves}.")
    if top and seen.draws_again and (outs := outs_of(top, seen.kept(throw), seen.unseen)):
        text = f"Throwing the {card} keeps the {top}, which {any_of(outs)} would meld"
        return Idea(f"{text}{by_regrouping(top, outs)}.")
    return Idea(f"Throwing the {card} {leaves}.")


def regrouping(seen: Seen, throw: Choice) -> Idea | None:
    """If the throw comes out of a meld so that another card of that meld can make a new one."""
    old = meld_with(throw.card, seen.hand)
    for card in old:
        new = meld_with(card, seen.kept(throw))
        if set(new) - set(old):
            kind = "set" if rank(new[0]) == rank(new[1]) else "run"
            goes = f"the {card} goes into the {kind} {' '.join(new)}"
            return Idea(f"Throwing the {throw.card} regroups $your hand: {goes}.")
    return None


def _any_outs(seen: Seen, card: str | None) -> Cards:
    """The outs of a card in the hand as it is now, even those that would break another meld."""
    ways = ways_to_meld(card, seen.hand | seen.unseen)
    outs = outs_of(card, seen.hand, seen.unseen)
    for way in ways:
        if way & seen.hand:
            outs |= way & seen.unseen
    return outs


# One throw against another.


def ideas(pair: Pair) -> Iterator[Idea]:
    if not turns_left(pair.view):  # Either throw ends the hand.
        return
    yield from less_deadwood(pair)
    if pair.draws_again:
        yield from _more_outs(pair)
        yield from _nearer_the_end(pair)
    yield from _safer(pair)


def less_deadwood(pair: Pair) -> Iterator[Idea]:
    view, move, rival = pair.view, pair.move, pair.rival
    if (gap := (rival.leaves or 0) - (move.leaves or 0)) <= 0:
        return
    if meld := meld_with(rival.card, pair.kept(move)):
        harm = "breaks up" if len(meld) == 3 else "takes a card from"
        yield Idea(
            f"Throwing the {rival.card} {harm} the meld {' '.join(meld)}, and leaves "
            f"{rival.leaves} deadwood instead of {move.leaves}.",
            Habit.BREAKS_MELDS,
            6 + gap,
        )
        return
    leaves = (
        f"the {move.card} leaves {move.leaves} deadwood, while throwing the {rival.card} leaves "
        f"{rival.leaves}"
    )
    need, played = view.rules.target - view.scores[1], 1 - view.stock / STOCK_SIZE
    if pair.score_decides and need <= CLOSE_TO_THE_TARGET:
        text = f"With $they {counted(need, 'point')} from the target, deadwood comes first"
        yield Idea(f"{text}: throwing {leaves}.", Habit.KEEPS_DEADWOOD, gap + 2)
    else:
        yield Idea(f"Throwing {leaves}.", Habit.KEEPS_DEADWOOD, gap * (0.3 + 0.4 * played))


def _more_outs(pair: Pair) -> Iterator[Idea]:
    """The card that the rival would throw is the one that this move keeps."""
    thrown, kept = pair.move.card, pair.rival.card
    hand, other_hand = pair.kept(pair.move), pair.kept(pair.rival)
    outs, fewer = outs_of(kept, hand, pair.unseen), outs_of(thrown, other_hand, pair.unseen)
    loose = not meld_with(thrown, other_hand)
    if count(outs) > count(fewer):
        its = "its out" if count(outs) == 1 else f"its {count(outs)} outs"
        text = f"The {kept} is worth keeping for {its}: {one_of(outs)} would meld it"
        text += f"{by_regrouping(kept, outs)}."
        # The reader counts the thrown card's outs with all eleven cards, the kept one included.
        if loose and thrown in pair.view.loose and fewer == _any_outs(pair, thrown):
            has = f"only {counted(count(fewer), 'out')} ({any_of(fewer)})" if fewer else "no outs"
            text += f" The {thrown} has {has}{as_dead(outs_of(thrown, pair.hand, pair.pile))}."
        yield Idea(text, Habit.THROWS_OUTS, 1.4 * (count(outs) - count(fewer)))
    elif loose and count(outs) == count(fewer) and not meld_with(kept, hand):
        more = len(ways_to_meld(kept, pair.unseen | hand))
        less = len(ways_to_meld(thrown, pair.unseen | pair.hand))
        if more > less:
            fewer_melds = f"only {less}" if less else "none"
            yield Idea(
                f"The {kept} has more room to grow: it can still be part of "
                f"{counted(more, 'meld')}, and the {thrown} of {fewer_melds}.",
                Habit.THROWS_OUTS,
                0.15 * (more - less),
            )


def _nearer_the_end(pair: Pair) -> Iterator[Idea]:
    """More draws would let the mover end the hand at the next turn."""
    goals = (
        ("give $you gin", 0, 2.2, "gin"),
        ("let $you knock", pair.view.knock_limit, 0.5, "won"),
    )
    for goal, most, worth, figure in goals:
        more, fewer = (pair.leaving(pair.kept(each), most) for each in (pair.move, pair.rival))
        if (gap := count(more) - count(fewer)) > 0 and more != pair.unseen:
            # With as much deadwood or more, it is the cards kept that bring the end nearer.
            lighter = (pair.move.leaves or 0) < (pair.rival.leaves or 0)
            yield Idea(
                f"Drawing {any_of(more)} would {goal} next turn after throwing the "
                f"{pair.move.card}, but {only(fewer)} would after throwing the {pair.rival.card}.",
                Habit.KEEPS_DEADWOOD if lighter and most else Habit.THROWS_OUTS,
                worth * min(gap, 8),
                figure,
            )
            return


def _safer(pair: Pair) -> Iterator[Idea]:
    few, many = pair.their_ways(pair.move.card), pair.their_ways(pair.rival.card)
    if pair.trials:
        gap = (pair.trials[1].taken or 0) - (pair.trials[0].taken or 0)
    else:
        gap = 0.03 * (_danger(pair, many) - _danger(pair, few))
    if gap >= SAFER_BY and (text := _why_safer(pair, few, many)):
        yield Idea(text, Habit.THROWS_UNSAFELY, PICKUP_COST * gap, "taken")


def _danger(pair: Pair, ways: list[Cards]) -> int:
    """A way counts four times over for each of its cards that the opponent is known to hold."""
    return sum(4 ** count(way & pair.theirs) for way in ways)


def _why_safer(pair: Pair, few: list[Cards], many: list[Cards]) -> str | None:
    """`few` are the ways in which the opponent could meld this move's card, `many` the rival's."""
    safe, risky = pair.move.card, pair.rival.card
    held_for_risky, held_for_safe = (
        max((way & pair.theirs for way in ways), key=count, default=0) for ways in (many, few)
    )
    if count(held_for_risky) > count(held_for_safe):
        both = count(held_for_risky) == 2
        use = "can meld it with them" if both else f"may want the {risky} to go with it"
        return f"The {risky} is a dangerous throw: $they took {all_of(held_for_risky)}, and {use}."
    if many and not few:
        return f"The {safe} is a safe throw: {_cannot_meld(pair, safe)}."
    (unwanted, how), (others, _) = _unwanted(pair, safe), _unwanted(pair, risky)
    if count(unwanted) > count(others) and count(held_for_safe) <= count(held_for_risky):
        return (
            f"The {safe} is a safer throw than the {risky}: $they {how}, so cards like it are "
            "probably not wanted."
        )
    if len(few) < len(many):
        ways = f"only {counted(len(few), 'way')}, and the {risky} in {len(many)}"
        return f"The {safe} is the safer throw: $they could meld it in {ways}."
    return None


def _cannot_meld(seen: Seen, card: str | None) -> str:
    """Names a few cards that the opponent cannot have, one of which is in every meld of `card`."""
    ways, cards = ways_to_meld(card, DECK), seen.hand | seen.pile
    for other in sorted(each(cards), key=lambda other: sum(way >> other & 1 for way in ways)):
        if all(way & cards & ~(1 << other) for way in ways):
            cards ^= 1 << other
    places = {"dead": cards & seen.pile, "in $your hand": cards & seen.hand}
    where = " or ".join(place for place, here in places.items() if here)
    verb = "is" if count(cards) == 1 else "are"
    return f"$they cannot meld it without {one_of(cards)}, which {verb} {where}"


def _unwanted(seen: Seen, card: str | None) -> tuple[Cards, str]:
    """The cards like this one that the opponent threw or passed up, and the latest in words."""
    one, events = bit(card), seen.view.events
    neighbours = (one & ~KINGS) << 1 | (one & ~ACES) >> 1
    alike = (ACES << rank(card) | neighbours) & ~one & ~seen.theirs
    cards, how = 0, ""
    for before, event in pairwise([*events[:1], *events]):
        left = before.card if before.move == "discard" and event.move == "draw" else None
        shown = event.card if event.move in ("discard", "pass") else left
        if not event.mine and bit(shown) & alike:
            cards |= bit(shown)
            how = f"{'threw' if event.move == 'discard' else 'passed up'} the {shown}"
    return cards, how
