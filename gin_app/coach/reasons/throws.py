"""One throw against another: melds, deadwood, outs, and what the opponent can use."""

from collections.abc import Iterator
from itertools import pairwise

from gin_app.coach.reasons.facts import (
    Idea,
    Pair,
    all_of,
    any_of,
    bit,
    dead,
    meld_with,
    only,
    outs_of,
    ways_to_meld,
)
from gin_app.text.choices import turns_left
from gin_app.text.words import counted
from gin_env.core.cards import ACES, DECK, Cards, above, below, count
from gin_env.core.engine import STOCK_SIZE
from gin_env.core.notation import each, parse_card

A_PICKUP = 14  # About the points that it costs to throw a card which is then taken.
LEAST_TAKEN = 0.02  # The gap in that chance from which one throw is called the safer.
CLOSE_TO_THE_TARGET = 30


def ideas(pair: Pair) -> Iterator[Idea]:
    if not turns_left(pair.view):  # Either ends the hand.
        return
    yield from deadwood(pair)
    if pair.draws_again:
        yield from _outs(pair)
        yield from _endings(pair)
    yield from _safety(pair)


def deadwood(pair: Pair) -> Iterator[Idea]:
    view, move, rival = pair.view, pair.move, pair.rival
    if (gap := (rival.leaves or 0) - (move.leaves or 0)) <= 0:
        return
    if meld := meld_with(rival.card, pair.kept(move)):
        harm = "breaks up" if len(meld) == 3 else "takes a card from"
        yield Idea(
            6 + gap,
            "meld",
            f"Throwing the {rival.card} {harm} the meld {' '.join(meld)}, and leaves "
            f"{rival.leaves} deadwood instead of {move.leaves}.",
        )
        return
    leaves = (
        f"the {move.card} leaves {move.leaves} deadwood, while throwing the {rival.card} leaves "
        f"{rival.leaves}"
    )
    need, played = view.rules.target - view.scores[1], 1 - view.stock / STOCK_SIZE
    if pair.score_decides and need <= CLOSE_TO_THE_TARGET:
        text = f"With $they {counted(need, 'point')} from the target, deadwood comes first"
        yield Idea(gap + 2, "score", f"{text}: throwing {leaves}.")
    else:
        yield Idea(gap * (0.3 + 0.4 * played), "deadwood", f"Throwing {leaves}.")


def _outs(pair: Pair) -> Iterator[Idea]:
    """The card that the rival would throw is the one that this move keeps."""
    thrown, kept = pair.move.card, pair.rival.card
    outs = outs_of(kept, pair.kept(pair.move), pair.unseen)
    fewer, gone = (outs_of(thrown, pair.kept(pair.rival), at) for at in (pair.unseen, pair.pile))
    loose = not meld_with(thrown, pair.kept(pair.rival))
    if count(outs) > count(fewer):
        text = f"The {kept} is worth keeping for {_its(outs)}: {any_of(outs)} would meld it."
        has = f"only {counted(count(fewer), 'out')} ({any_of(fewer)})" if fewer else "no outs"
        partners = any(way & bit(kept) for way in ways_to_meld(thrown, DECK))
        subject = f"Without the {kept}, the {thrown}" if partners else f"The {thrown}"
        text += f" {subject} has {has}{dead(gone)}." * loose
        yield Idea(1.4 * (count(outs) - count(fewer)), "outs", text)
    elif loose and count(outs) == count(fewer) and not meld_with(kept, pair.kept(pair.move)):
        room, less = (len(ways_to_meld(card, pair.unseen | pair.hand)) for card in (kept, thrown))
        if room > less:
            yield Idea(
                0.15 * (room - less),
                "room",
                f"The {kept} has more room to grow: it can still be part of "
                f"{counted(room, 'meld')}, and the {thrown} of {_only(less)}.",
            )


def _its(outs: Cards) -> str:
    return "its out" if count(outs) == 1 else f"its {count(outs)} outs"


def _only(number: int) -> str:
    return f"only {number}" if number else "none"


def _endings(pair: Pair) -> Iterator[Idea]:
    """The draws that would end the hand at the next turn."""
    goals = (
        (0, 2.2, "gin", "give $you gin"),
        (pair.view.knock_limit, 0.5, "reach", "let $you knock"),
    )
    for most, worth, topic, goal in goals:
        more, fewer = (pair.leaving(pair.kept(each), most) for each in (pair.move, pair.rival))
        if (gap := count(more) - count(fewer)) > 0 and more != pair.unseen:
            yield Idea(
                worth * min(gap, 8),
                topic,
                f"Drawing {any_of(more)} would {goal} next turn after throwing the "
                f"{pair.move.card}, but {only(fewer)} would after throwing the {pair.rival.card}.",
            )
            return


def _safety(pair: Pair) -> Iterator[Idea]:
    safe, risky = pair.move.card, pair.rival.card
    few, many = (ways_to_meld(card, pair.unseen | pair.theirs) for card in (safe, risky))
    if pair.trials:
        gap = (pair.trials[1].taken or 0) - (pair.trials[0].taken or 0)
    else:
        gap = 0.03 * (_danger(pair, many) - _danger(pair, few))
    if gap >= LEAST_TAKEN and (text := _why_safer(pair, few, many)):
        yield Idea(A_PICKUP * gap, "safety", text)


def _danger(pair: Pair, ways: list[Cards]) -> int:
    return sum(4 ** count(way & pair.theirs) for way in ways)


def _why_safer(pair: Pair, few: list[Cards], many: list[Cards]) -> str | None:
    """`few` are the ways in which they could meld this move's card, and `many` the rival's."""
    safe, risky = pair.move.card, pair.rival.card
    wanted, less = (
        max((w & pair.theirs for w in ways), key=count, default=0) for ways in (many, few)
    )
    if count(wanted) > count(less):
        use = (
            "can meld it with them" if count(wanted) == 2 else f"may want the {risky} to go with it"
        )
        return f"The {risky} is a dangerous throw: $they took {all_of(wanted)}, and {use}."
    if many and not few:
        return f"The {safe} is a safe throw: $they cannot meld it without {_blocking(pair)}."
    safer = f"The {safe} is a safer throw than the {risky}"
    (shunned, how), (others, _) = _shunned(pair, safe), _shunned(pair, risky)
    if count(shunned) > count(others) and count(less) <= count(wanted):
        return f"{safer}: $they {how}, so cards like it are probably not wanted."
    if len(few) < len(many):
        ways = f"only {counted(len(few), 'way')}, and the {risky} in {len(many)}"
        return f"The {safe} is the safer throw: $they could meld it in {ways}."
    return None


def _blocking(pair: Pair) -> str:
    """Cards that they cannot have, one of which is in every meld for this move's card."""
    ways, cards = ways_to_meld(pair.move.card, DECK), pair.hand | pair.pile
    for card in sorted(each(cards), key=lambda card: sum(way >> card & 1 for way in ways)):
        if all(way & cards & ~(1 << card) for way in ways):
            cards ^= 1 << card
    places = {"dead": cards & pair.pile, "in $your hand": cards & pair.hand}
    where = " or ".join(place for place, here in places.items() if here)
    some = all_of(cards).replace(" and ", " or ")
    return f"{some}, which {'is' if count(cards) == 1 else 'are'} {where}"


def _shunned(pair: Pair, card: str | None) -> tuple[Cards, str]:
    """Those of its rank or next in its suit that they threw or left, and the latest in words."""
    one, events = bit(card), pair.view.events
    alike = (ACES << parse_card(str(card)) % 13 | above(one) | below(one)) & ~one & ~pair.theirs
    cards, how = 0, ""
    for before, event in pairwise([*events[:1], *events]):
        left = before.card if before.move == "discard" and event.move == "draw" else None
        shown = event.card if event.move in ("discard", "pass") else left
        if not event.mine and bit(shown) & alike:
            cards |= bit(shown)
            how = f"{'threw' if event.move == 'discard' else 'passed up'} the {shown}"
    return cards, how
