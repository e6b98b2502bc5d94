"""The ideas of the game that can speak for one move against another, and the habits they correct.

An idea looks only at the cards in view, and speaks only if what it finds favours the move. A
sentence has `$you` for the mover and `$they` for the other player, which `spoken` fills in.
"""

import math
from collections.abc import Iterator
from enum import Enum
from itertools import pairwise
from typing import NamedTuple

from gin_app.coach.facts import (
    Pair,
    Seen,
    all_of,
    any_of,
    as_dead,
    bit,
    by_regrouping,
    doing,
    meld_with,
    one_of,
    only,
    outs_of,
    rank,
    value,
    ways_to_meld,
)
from gin_app.text.choices import (
    Choice,
    least_after,
    one_draw_left,
    stakes_of,
    turns_left,
    with_upcard,
)
from gin_app.text.words import counted
from gin_env.core.cards import ACES, DECK, KINGS, Cards, count
from gin_env.core.engine import STOCK_SIZE
from gin_env.core.melds import completing, deadwood, deadwood_after_throw
from gin_env.core.notation import each, names
from gin_env.core.results import count_game
from gin_env.envs.view import View

LITTLE = 4  # Saving so little deadwood is not worth showing a card for.
PICKUP_COST = 14  # Roughly the points lost by throwing a card that is then taken.
SAFER_BY = 0.02  # One throw is called the safer if its chance of being taken is so much less.
LOW = ACES | ACES << 1 | ACES << 2  # Aces, twos and threes.
CLOSE_TO_THE_TARGET = 30  # With the opponent so few points from it, deadwood comes first.
WITHIN_REACH = 10  # So few points from the target, a knock is all about winning the game.
EARLY_TURNS = 5  # Until the opponent has had more turns, a knock tends to catch a heavy hand.
FEW_CARDS = 3
RISKY = 0.08  # From this chance on, an undercut is worth a warning.


class Habit(Enum):
    """What a player does who keeps missing an idea: the kind of decision, and the words for it."""

    LEAVES_MELDS = "draw", "leaves upcards that make a meld"
    LEAVES_UPCARDS = "draw", "leaves upcards that would improve the hand"
    TAKES_UPCARDS = "draw", "takes upcards that help too little"
    BREAKS_MELDS = "throw", "breaks up melds"
    KEEPS_DEADWOOD = "throw", "keeps high deadwood"
    THROWS_OUTS = "throw", "throws cards that could soon meld"
    THROWS_UNSAFELY = "throw", "throws cards that the opponent can use"
    PASSES_GIN = "knock", "passes up gin"
    KNOCKS_LATE = "knock", "knocks too late"
    KNOCKS_EARLY = "knock", "knocks too early"
    KNOCKS_BADLY = "knock", "throws the wrong card when knocking"
    LAYS_OFF_BADLY = "knock", "misses the best layoffs"

    def __init__(self, kind: str, words: str) -> None:
        self.kind, self.words = kind, words


class Idea(NamedTuple):
    """Something that speaks for a move."""

    text: str  # A sentence that can stand alone, and perhaps a second.
    habit: Habit | None = None  # Given where the kinds of the two moves do not settle it.
    weight: float = 0.0  # Roughly the points that it is worth. The heaviest idea is the one said.
    figure: str = "won"  # The field of `Trials` that bears it out.

    def first_sentence(self) -> "Idea":
        return self._replace(text=self.text.partition(". ")[0].removesuffix(".") + ".")


def ideas(pair: Pair) -> list[Idea]:
    """All that speaks for the move against the rival, the heaviest first."""
    speak = {
        Habit.LEAVES_UPCARDS: _for_taking,
        Habit.TAKES_UPCARDS: _for_leaving,
        None: _for_a_throw,
        Habit.PASSES_GIN: _for_gin,
        Habit.KNOCKS_LATE: _for_knocking,
        Habit.KNOCKS_EARLY: _for_playing_on,
        Habit.KNOCKS_BADLY: _less_deadwood,
        Habit.LAYS_OFF_BADLY: _for_a_layoff,
    }[_plain_habit(pair)]
    return sorted(speak(pair), key=lambda idea: -idea.weight)


def habit_behind(pair: Pair) -> Habit | None:
    """The habit that playing the rival shows. None for a throw that no idea speaks against."""
    habit = _plain_habit(pair)
    if habit and habit.kind == "knock":
        return habit
    return next((idea.habit for idea in ideas(pair)), None) or habit


def _plain_habit(pair: Pair) -> Habit | None:
    """What the kinds of the two moves say, without a look at the cards. None for two throws."""
    move, rival = pair.move, pair.rival
    if pair.view.phase in ("offer", "draw"):
        return Habit.LEAVES_UPCARDS if move.kind == "take" else Habit.TAKES_UPCARDS
    if pair.view.phase == "layoff":
        return Habit.LAYS_OFF_BADLY
    if move.is_gin or move.kind == "big_gin":
        return Habit.PASSES_GIN
    if move.kind == "knock":
        return Habit.KNOCKS_LATE if rival.kind == "discard" else Habit.KNOCKS_BADLY
    return None if rival.kind == "discard" else Habit.KNOCKS_EARLY


# The upcard: taking it, against drawing or passing.


def _for_taking(pair: Pair) -> Iterator[Idea]:
    left = deadwood(kept := with_upcard(pair.view))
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
        yield Idea(text, weight=0.4 * (view.deadwood - left) + 3 * may_knock)

    if one_draw_left(view) and turns_left(view):
        text = (
            f"A draw would make this the last turn, while taking the {card} keeps the hand going."
        )
        yield Idea(text, weight=0.5 if may_knock else 4)
    elif turns_left(view) >= 2 and (outs := outs_of(card, pair.hand | bit(card), pair.unseen)):
        text = f"The {card} fits $your hand: {any_of(outs)} would then meld it"
        yield Idea(f"{text}{by_regrouping(card, outs)}.", weight=1.2 * count(outs))


def _for_leaving(pair: Pair) -> Iterator[Idea]:
    left = deadwood(kept := with_upcard(pair.view))
    view, card = pair.view, pair.view.upcard
    if not left:  # Nothing in view speaks against gin.
        return
    drawing = pair.move.kind == "draw"
    cost = "shows $them one of $your cards"
    if drawing and (outs := pair.unseen & _melding(pair.hand)):
        cost += f", and gives up the chance to draw {any_of(outs)} for a meld"
    if found := _fault_of_the_upcard(pair, kept, view.deadwood - left):
        fault, weight = found
        yield Idea(f"The {card} {fault}. Taking it {cost}.", weight=weight)
    else:
        yield Idea(f"Taking the {card} {cost}.", weight=0.1)
    if not drawing:
        return

    if gin := pair.leaving(pair.hand, 0):
        text = f"Drawing {any_of(gin)} would give $you gin, and the {card} would not."
        yield Idea(text, weight=4 + count(gin), figure="gin")
    elif left > view.knock_limit and (knock := pair.leaving(pair.hand, view.knock_limit)):
        text = f"Drawing {any_of(knock)} would let $you knock, and the {card} would not."
        yield Idea(text, weight=1 + 0.4 * count(knock))
    if one_draw_left(view) and turns_left(view):
        text = f"A draw makes this the last turn, while taking the {card} could give $them another."
        yield Idea(text, weight=4.5)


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


# One throw on its own.


def merits_of_throw(seen: Seen, throw: Choice) -> Idea:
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


# One throw against another: melds, deadwood, outs, and what the opponent can use.


def _for_a_throw(pair: Pair) -> Iterator[Idea]:
    if not turns_left(pair.view):  # Either throw ends the hand.
        return
    yield from _less_deadwood(pair)
    if pair.draws_again:
        yield from _more_outs(pair)
        yield from _nearer_the_end(pair)
    yield from _safer(pair)


def _less_deadwood(pair: Pair) -> Iterator[Idea]:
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
    """A way counts four times over for each of its cards that the opponent is known to hold.

    One low card only doubles it, since such a card is often taken just for its low deadwood.
    """
    held = (way & pair.theirs for way in ways)
    return sum(2 if count(cards) == 1 and cards & LOW else 4 ** count(cards) for cards in held)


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


# Ending the hand: gin, when to knock and with which card, and layoffs.


def _for_gin(pair: Pair) -> Iterator[Idea]:
    view, big = pair.view, pair.move.kind == "big_gin"
    bonus = view.rules.big_gin_bonus if big else view.rules.gin_bonus
    if pair.rival.kind == "big_gin" or (pair.rival.is_gin and bonus <= view.rules.gin_bonus):
        return
    what = "All eleven cards meld: big gin" if big else f"Throwing the {pair.move.card} is gin: it"
    text = f"{what} scores {bonus * stakes_of(view)} plus $their deadwood, and cannot be undercut."
    if _wins_the_game(view, 0, bonus):
        text += f" {_at_this_score(view)}, that wins the game."
    yield Idea(text, weight=50, figure="gin")


def _for_knocking(pair: Pair) -> Iterator[Idea]:
    view, left = pair.view, pair.move.leaves or 0
    knock = f"Knocking with {left} deadwood"
    if not turns_left(view):
        text = f"This is the last turn: {knock.lower()} can score, but a throw cannot."
        yield Idea(text, weight=40)
        return
    yield from _keeping_a_meld(pair)
    margin = math.ceil((view.rules.target - view.scores[0]) / stakes_of(view))
    if (margin <= WITHIN_REACH or pair.score_decides) and _wins_the_game(view, 0, margin):
        enough = f"$their deadwood after layoffs is {left + margin} or more"
        text = f"{_at_this_score(view)}, this knock wins the game if {enough}."
        yield Idea(text, weight=12 if margin <= 30 else 0.5)

    kept = pair.kept(pair.rival)
    if not pair.draws_again:
        stock = f"With {counted(view.stock, 'card')} in the stock"
        yield Idea(f"{stock}, this may be $your last chance to knock.", weight=8)
    elif count(live := pair.leaving(kept, 0)) <= FEW_CARDS:
        gone = sum(1 << c for c in each(pair.pile) if not deadwood_after_throw(kept | 1 << c))
        yield Idea(
            f"There is little to wait for: after throwing the {pair.rival.card}, {only(live)} "
            f"would give $you gin next turn{as_dead(gone) if count(gone) <= FEW_CARDS else ''}.",
            weight=5 - count(live),
        )

    if (turns := _their_turns(view)) <= EARLY_TURNS:
        so_soon = f"only {counted(turns, 'turn')}" if turns else "no turn at all"
        text = f"{knock} this early should catch $them with plenty, after {so_soon}."
        yield Idea(text, weight=6 - 0.7 * turns)
    else:
        text = f"{knock} ends the hand now, while waiting lets $them improve or knock first."
        yield Idea(text, weight=1)


def _for_playing_on(pair: Pair) -> Iterator[Idea]:
    view, left = pair.view, pair.rival.leaves or 0
    if not left:  # Nothing in view speaks against gin.
        return
    if (risk := pair.trials[1].undercut if pair.trials else RISKY) >= RISKY:
        turns = _their_turns(view)
        since = f"after {turns} turns, " if turns > EARLY_TURNS else ""
        text = f"Knocking with {left} deadwood risks an undercut: {since}$they may well have {left}"
        text += " or less."
        if fatal := _wins_the_game(view, 1, view.rules.undercut_bonus):
            text += f" {_at_this_score(view)}, that would lose the game."
        yield Idea(text, weight=risk * (60 if fatal else 25), figure="undercut")
    yield from _keeping_a_meld(pair)
    if not pair.draws_again:
        return

    kept = pair.kept(pair.move)
    if live := pair.leaving(kept, 0):
        stock = f"{view.stock} cards in the stock"
        text = f"Gin is worth waiting for: {any_of(live)} would make it, with {stock}."
        gin_wins = _wins_the_game(view, 0, view.rules.gin_bonus)
        if gin_wins and not _wins_the_game(view, 0, WITHIN_REACH):
            text += f" {_at_this_score(view)}, gin wins the game."
        yield Idea(text, weight=1.5 * count(live), figure="gin")
    elif lower := pair.leaving(kept, left - 1):
        text = f"The hand can still improve: {any_of(lower)} would cut its deadwood below {left}."
        yield Idea(text, weight=min(0.25 * count(lower), 1.9))
    if (low := pair.move.leaves or 0) <= view.knock_limit and view.rules.undercut_bonus:
        text = f"Holding on with {low} deadwood could undercut $their knock"
        bonus = view.rules.undercut_bonus * stakes_of(view)
        yield Idea(f"{text}, for a bonus of {bonus}.", weight=2 - 0.2 * low)


def _for_a_layoff(pair: Pair) -> Iterator[Idea]:
    view, move, rival = pair.view, pair.move, pair.rival
    least, worse = least_after(view, move), least_after(view, rival)
    if least == worse and move.kind == "done":
        yield Idea("No layoff would lower $your deadwood.", weight=1)
    if least >= worse:
        return
    if meld := meld_with(rival.card, pair.hand):
        text = (
            f"Laying off the {rival.card} takes it from $your own meld {' '.join(meld)}, and "
            f"leaves {worse} deadwood instead of {least}."
        )
    else:
        text = (
            f"{doing(move, capital=True)} gets $your deadwood down to {least} in the end, while "
            f"{doing(rival)} leaves {worse}."
        )
    if least <= sum(map(value, view.knock_loose)) < worse:
        text += f" With {least}, the knock is undercut."
    yield Idea(text, weight=worse - least)


def _keeping_a_meld(pair: Pair) -> Iterator[Idea]:
    return (idea for idea in _less_deadwood(pair) if idea.habit == Habit.BREAKS_MELDS)


def _wins_the_game(view: View, side: int, points: int) -> bool:
    """Whether the mover (0) or the other player (1) would, by winning this hand for `points`."""
    scores, hands_won = list(view.scores), list(view.hands_won)
    scores[side] += points * stakes_of(view)
    hands_won[side] += 1
    reached = not view.single_hand and scores[side] >= view.rules.target
    return reached and count_game(view.rules, scores, hands_won).winner == side


def _at_this_score(view: View) -> str:
    return f"At {view.scores[0]}-{view.scores[1]}"


def _their_turns(view: View) -> int:
    return sum(event[:2] == (False, "discard") for event in view.events)
