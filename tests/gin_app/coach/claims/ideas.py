"""The claims about cards: throws, knocks, the upcard and layoffs."""

from itertools import pairwise

from tests import twin
from tests.gin_app.coach.claims.table import (
    DEAD,
    DOING,
    MELD,
    REGROUPING,
    SOME,
    TRIPLES,
    C,
    N,
    cards_in,
    claim,
    lies_in_a_best_layout,
    names,
    points,
    says_how,
)
from tests.twin import DECK, deadwood

# Two throws.


@claim(
    rf"Throwing the {C} (breaks up|takes a card from) the meld {MELD}, and leaves {N} deadwood "
    rf"instead of {N}"
)
def _(t, card, _harm, meld, more, less):
    in_it = card == t.r.card in cards_in(meld) and lies_in_a_best_layout(meld, t.kept(t.m))
    return in_it and t.left(t.r) == more > less == t.left(t.m)


@claim(
    rf"(?:With your opponent {N} points? from the target, deadwood comes first: t|T)hrowing the "
    rf"{C} leaves {N} deadwood, while throwing the {C} leaves {N}"
)
def _(t, need, card, less, other, more):
    right = (card, other, less, more) == (t.m.card, t.r.card, t.left(t.m), t.left(t.r))
    return right and less < more and need in (None, t.rules.target - t.view.scores[1])


@claim(rf"The {C} is worth keeping for its (?:out|{N} outs): {SOME} would meld it{REGROUPING}")
def _(t, card, number, some, how):
    outs, fewer = t.outs(card, t.kept(t.m)), t.outs(t.m.card, t.kept(t.r))
    counted = names(some, outs) and (number or 1) == len(outs) > len(fewer)
    return card == t.r.card and counted and says_how(how, card, outs) and t.draws_again


def any_outs(t, card):
    """As a reader counts them: every unseen card that makes three of a kind or a run with it."""
    pairs = [meld - {card} for meld in t.ways(card, t.hand | t.unseen)]
    third_cards = {other for pair in pairs if pair & t.hand for other in pair - t.hand}
    return third_cards | t.outs(card, t.hand)


@claim(
    rf"The {C} (is your highest loose card, and it )?has (?:no outs|only {N} outs? \({SOME}\))"
    rf"{DEAD}"
)
def _(t, card, highest, number, some, dead):
    outs, gone = any_outs(t, card), t.outs(card, t.hand, t.pile)
    counted = names(some or "", outs) and (number or 0) == len(outs)
    loose = t.is_highest_loose(card) if highest else card in t.view.loose
    return card == t.m.card and counted and loose and cards_in(dead) == gone


@claim(rf"The {C} is your highest loose card, and throwing it leaves {N} deadwood")
def _(t, card, left):
    return card == t.m.card and t.is_highest_loose(card) and t.left(t.m) == left


@claim(rf"Throwing the {C} regroups your hand: the {C} goes into the (run|set) {MELD}")
def _(t, card, moved, kind, meld):
    was_with_it = any({card, moved} <= set(old) for old in t.view.melds)
    is_new = not any(cards_in(meld) <= set(old) for old in t.view.melds)
    right_kind = twin.is_set(frozenset(cards_in(meld))) == (kind == "set")
    there = moved in cards_in(meld) and lies_in_a_best_layout(meld, t.kept(t.m))
    return card == t.m.card and was_with_it and is_new and right_kind and there


@claim(
    rf"The {C} has more room to grow: it can still be part of {N} melds?, and the {C} of "
    rf"(?:none|only {N})"
)
def _(t, card, more, other, less):
    room = [len(t.ways(each, t.unseen | t.hand)) for each in (card, other)]
    return (card, other) == (t.r.card, t.m.card) and room == [more, less or 0] and more > room[1]


@claim(
    rf"Drawing {SOME} would (give you gin|let you knock) next turn after throwing the {C}, but "
    rf"(?:only )?{SOME} would after throwing the {C}"
)
def _(t, some, goal, card, others, other):
    most = 0 if "gin" in goal else t.view.knock_limit
    more, fewer = (t.leaving(t.kept(move), most) for move in (t.m, t.r))
    listed = names(some, more) and names(others, fewer) and len(more) > len(fewer)
    return (card, other) == (t.m.card, t.r.card) and listed and t.draws_again


def safer(t):
    trials = [t.verdict.trials.get(move.action) for move in (t.m, t.r)]
    return None in trials or trials[0].taken < trials[1].taken


@claim(rf"The {C} is a dangerous throw: your opponent took {SOME}, and (can meld|may want) .*")
def _(t, card, took, how):
    meld = any(cards_in(took) < way for way in t.their_ways(card))
    held = cards_in(took) <= t.theirs and len(cards_in(took)) == (2 if how == "can meld" else 1)
    return card == t.r.card and meld and held and safer(t)


@claim(
    rf"The {C} (is your highest loose card, and it )?is a safe throw: your opponent cannot meld it "
    rf"without {SOME}, which (?:is|are) (dead|in your hand|dead or in your hand)"
)
def _(t, card, highest, some, where):
    places = (t.pile if "dead" in where else set()) | (t.hand if "hand" in where else set())
    needed = not t.ways(t.m.card, set(DECK) - cards_in(some)) and cards_in(some) <= places
    return card == t.m.card and needed and (t.is_highest_loose(card) or not highest)


@claim(rf"Throwing the {C} keeps the {C}, which {SOME} would meld{REGROUPING}")
def _(t, card, kept, some, how):
    outs = t.outs(kept, t.kept(t.m))
    listed = outs and names(some, outs) and says_how(how, kept, outs)
    return card == t.m.card != kept and listed and t.draws_again


@claim(
    rf"The {C} is a safer throw than the {C}: your opponent (threw|passed up) the {C}, so .*wanted"
)
def _(t, card, other, how, shunned):
    events = [event for event in t.view.events if event.move != "take"]
    left = {a.card for a, b in pairwise(events) if b[:2] == (False, "draw")}
    left |= {event.card for event in events if event[:2] == (False, "pass")}
    seen = (False, "discard", shunned) in events if how == "threw" else shunned in left
    alike = len([meld for meld in TRIPLES if {card, shunned} < meld]) and shunned not in t.theirs
    return (card, other) == (t.m.card, t.r.card) and seen and alike and safer(t)


@claim(
    rf"The {C} is the safer throw: your opponent could meld it in only {N} ways?, "
    rf"and the {C} in {N}"
)
def _(t, card, few, other, many):
    ways = [len(t.their_ways(each)) for each in (card, other)]
    return (card, other) == (t.m.card, t.r.card) and ways == [few, many] and few < many and safer(t)


# Knocking.


@claim(
    rf"(?:Throwing the {C} is gin: it|All eleven cards meld: big gin) scores {N} plus your "
    r"opponent's deadwood, and cannot be undercut"
)
def _(t, card, bonus):
    outcome, scored = twin.score(t.rules, t.kept(t.m), 0)
    return (
        card == t.m.card and t.m.kind != "throw" and "gin" in outcome and bonus == scored * t.stakes
    )


@claim(rf"At {N}-{N}, that wins the game")
def _(t, *score):
    return t.at(*score) and t.wins(0, twin.score(t.rules, t.kept(t.m), 0)[1])


@claim(rf"This is the last turn: knocking with {N} deadwood can score, but a throw cannot")
def _(t, left):
    return t.last_turn and (t.m.kind, t.r.kind, t.left(t.m)) == ("knock", "throw", left)


@claim(
    rf"At {N}-{N}, this knock wins the game if your opponent's deadwood after layoffs is "
    rf"{N} or more"
)
def _(t, mine, theirs, least):
    margin = least - t.left(t.m)
    enough = all(t.wins(0, margin + more) for more in range(60)) and not t.wins(0, margin - 1)
    return t.m.kind == "knock" and t.at(mine, theirs) and margin > 0 and enough


@claim(rf"With {N} cards? in the stock, this may be your last chance to knock")
def _(t, stock):
    return t.m.kind == "knock" and stock == t.view.stock and not t.draws_again


@claim(
    rf"There is little to wait for: after throwing the {C}, (?:only )?{SOME} would "
    rf"give you gin next turn{DEAD}"
)
def _(t, card, some, dead):
    live, gone = (t.leaving(t.kept(t.r), 0, among) for among in (t.unseen, t.pile))
    moves = (t.m.kind, t.r.kind, t.r.card) == ("knock", "throw", card)
    return moves and names(some, live) and len(live) < 4 and cards_in(dead) <= gone


@claim(
    rf"Knocking with {N} deadwood this early should catch your opponent with plenty, after "
    rf"(?:only {N} turns?|no turn at all)"
)
def _(t, left, turns):
    return (t.m.kind, t.left(t.m), t.their_turns) == ("knock", left, turns or 0)


@claim(rf"Knocking with {N} deadwood ends the hand now, while waiting lets your opponent .*first")
def _(t, left):
    return (t.m.kind, t.r.kind, t.left(t.m)) == ("knock", "throw", left) and not t.last_turn


@claim(
    rf"Knocking with {N} deadwood risks an undercut: (?:after {N} turns, )?your opponent may well "
    rf"have {N} or less"
)
def _(t, left, turns, most):
    right = (t.m.kind, t.r.kind, t.left(t.r), most) == ("throw", "knock", left, left)
    return right and left > 0 and turns in (None, t.their_turns)


@claim(rf"At {N}-{N}, that would lose the game")
def _(t, *score):
    return t.at(*score) and t.r.kind == "knock" and t.wins(1, t.rules.undercut_bonus)


@claim(rf"Gin is worth waiting for: {SOME} would make it, with {N} cards in the stock")
def _(t, some, stock):
    live = t.leaving(t.kept(t.m), 0)
    return t.m.kind == "throw" and live and names(some, live) and 3 < stock == t.view.stock


@claim(rf"At {N}-{N}, gin wins the game")
def _(t, *score):
    return t.at(*score) and t.m.kind == "throw" and t.wins(0, t.rules.gin_bonus)


@claim(rf"The hand can still improve: {SOME} would cut its deadwood below {N}")
def _(t, some, left):
    lower = t.leaving(t.kept(t.m), left - 1)
    return t.m.kind == "throw" and left == t.left(t.r) and names(some, lower) and t.draws_again


@claim(rf"Holding on with {N} deadwood could undercut your opponent's knock, for a bonus of {N}")
def _(t, left, bonus):
    possible = t.m.kind == "throw" and left == t.left(t.m) <= t.view.knock_limit
    return possible and bonus == t.rules.undercut_bonus * t.stakes and not t.last_turn


# The upcard.


@claim(rf"The {C} gives you gin(?:, melding as {MELD})?")
def _(t, card, meld):
    return t.taking(card) and t.with_upcard == 0 and t.melds_upcard(meld)


def cuts(t, now, then, knock):
    enough = not knock or then <= t.view.knock_limit
    return deadwood(t.hand) == now > then == t.with_upcard and enough


CUTS = rf"cuts your deadwood from {N} to {N}(, low enough to knock)?"


@claim(rf"The {C} melds as {MELD}(?:, and {CUTS})?")
def _(t, card, meld, *cut):
    return t.taking(card) and t.melds_upcard(meld) and (cut[0] is None or cuts(t, *cut))


@claim(rf"Taking the {C} and throwing the {C} {CUTS}")
def _(t, card, thrown, *cut):
    return t.taking(card) and cuts(t, *cut) and deadwood(t.hand - {thrown} | {card}) == cut[1]


@claim(rf"A draw would make this the last turn, while taking the {C} keeps the hand going")
def _(t, card):
    return t.taking(card) and t.view.stock == 3 and not t.last_turn


@claim(rf"The {C} fits your hand: {SOME} would then meld it{REGROUPING}")
def _(t, card, some, how):
    outs = t.outs(card, t.hand | {card})
    return t.taking(card) and outs and names(some, outs) and says_how(how, card, outs)


@claim(rf"The {C} would not lower your deadwood")
def _(t, card):
    return t.leaves(card) and t.with_upcard >= deadwood(t.hand)


@claim(rf"The {C} makes no meld( without breaking one)?(?: and saves (?:(no)|only {N}) deadwood)?")
def _(t, card, breaking, nothing, saves):
    saved, melds = deadwood(t.hand) - t.with_upcard, t.ways(card, t.hand)
    loose = deadwood(t.hand | {card}) == deadwood(t.hand) + twin.value(card)
    little = saved <= 0 if nothing else saves in (None, saved)
    return t.leaves(card) and little and (bool(melds and loose) if breaking else not melds)


@claim(rf"The {C} only lengthens a meld that is already made")
def _(t, card):
    melds = (meld for meld in twin.MELDS if meld <= t.hand and twin.fits(card, meld))
    return t.leaves(card) and any(melds)


@claim(
    rf"Taking (?:it|the {C}) shows your opponent one of your cards"
    rf"(?:, and gives up the chance to draw {SOME} for a meld)?"
)
def _(t, card, some):
    outs = {c for c in t.unseen if deadwood(t.hand | {c}) <= deadwood(t.hand)}
    return t.leaves(card or t.up) and (some is None or (t.m.kind == "draw" and names(some, outs)))


@claim(rf"Drawing {SOME} would (give you gin|let you knock), and the {C} would not")
def _(t, some, goal, card):
    most = 0 if "gin" in goal else t.view.knock_limit
    live = t.leaving(t.hand, most)
    return t.leaves(card) and t.m.kind == "draw" and names(some, live) and t.with_upcard > most


@claim(rf"A draw makes this the last turn, while taking the {C} could give your opponent another")
def _(t, card):
    return t.leaves(card) and t.view.stock == 3 and not t.last_turn


# Layoffs.


@claim("No layoff would lower your deadwood")
def _(t):
    return twin.deadwood_after_layoffs(t.hand, t.view.knock_melds) == deadwood(t.hand)


@claim(
    rf"Laying off the {C} takes it from your own meld {MELD}, and leaves {N} deadwood "
    rf"instead of {N}"
)
def _(t, card, meld, more, less):
    in_it = card == t.r.card in cards_in(meld) and lies_in_a_best_layout(meld, t.hand)
    return in_it and t.least(t.r) == more > less == t.least(t.m)


@claim(rf"{DOING} gets your deadwood down to {N} in the end, while {DOING} leaves {N}")
def _(t, move, less, rival, more):
    return t.does(move, t.m) and t.does(rival, t.r) and t.least(t.r) == more > less == t.least(t.m)


@claim(rf"With {N}, the knock is undercut")
def _(t, least):
    return least == t.least(t.m) <= points(t.view.knock_loose) < t.least(t.r)
