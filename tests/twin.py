"""Gin rummy again, slowly: plain Python over cards as text, written from docs/rules.md.

It imports nothing from the engine, and reads a `Rules` only for its values.
"""

import functools
import itertools

RANKS = "A23456789TJQK"
DECK = tuple(rank + suit for suit in "scdh" for rank in RANKS)
KNOCK, TAKE, DRAW, PASS, BIG_GIN = 52, 104, 105, 106, 107
MAX_TURNS, MAX_HANDS = 100, 250


def value(card):
    return min(RANKS.index(card[0]) + 1, 10)


def in_order(cards):
    return tuple(sorted(cards, key=DECK.index))


def is_set(cards):
    return len(cards) >= 3 and len({card[0] for card in cards}) == 1


def is_run(cards):
    ranks = "".join(sorted((card[0] for card in cards), key=RANKS.index))
    return len(cards) >= 3 and len({card[1] for card in cards}) == 1 and ranks in RANKS


def fits(card, meld):
    return is_set(meld | {card}) or is_run(meld | {card})


def _every_meld():
    for rank, size in itertools.product(RANKS, (3, 4)):
        yield from itertools.combinations([rank + suit for suit in "scdh"], size)
    for suit, (low, high) in itertools.product("scdh", itertools.combinations(range(14), 2)):
        if high - low >= 3:
            yield [rank + suit for rank in RANKS[low:high]]


MELDS = [frozenset(meld) for meld in _every_meld()]


def arrangements(cards, melds=None):
    """Every way to lay `cards` out, as (melds, loose cards)."""
    cards = frozenset(cards)
    melds = [meld for meld in (MELDS if melds is None else melds) if meld <= cards]
    yield (), cards
    for place, meld in enumerate(melds):
        for others, loose in arrangements(cards - meld, melds[place + 1 :]):
            yield (meld, *others), loose


def deadwood(cards):
    return _deadwood(frozenset(cards))


@functools.lru_cache(maxsize=4096)
def _deadwood(cards):
    return min(sum(map(value, loose)) for _, loose in arrangements(cards))


def knock_arrangements(cards):
    """The sets of melds that a knocker may show: least deadwood, then fewest cards that fit."""

    def cost(arrangement):
        melds, loose = arrangement
        others = set(DECK) - set(cards)
        fitting = [card for card in others if any(fits(card, meld) for meld in melds)]
        return sum(map(value, loose)), len(fitting), len(melds)  # A long run is shown whole.

    best = [each for each in arrangements(cards) if sum(map(value, each[1])) == deadwood(cards)]
    least = min(cost(each)[:2] for each in best)
    return [set(each[0]) for each in sorted(best, key=cost) if cost(each)[:2] == least]


def deadwood_after_layoffs(cards, melds):
    """The least over every order of layoffs, and every meld that each card fits."""
    return _after_layoffs(frozenset(cards), frozenset(map(frozenset, melds)))


@functools.lru_cache(maxsize=4096)
def _after_layoffs(cards, melds):
    further = [
        _after_layoffs(cards - {card}, melds - {meld} | {meld | {card}})
        for card, meld in itertools.product(cards, melds)
        if fits(card, meld)
    ]
    return min([deadwood(cards), *further])


def score(rules, shown, defenders_deadwood):
    """(outcome, points) when `shown` is laid down."""
    if len(shown) == 11:
        return "big_gin", rules.big_gin_bonus + defenders_deadwood
    if deadwood(shown) == 0:
        return "gin", rules.gin_bonus + defenders_deadwood
    margin = defenders_deadwood - deadwood(shown)
    return ("knock", margin) if margin > 0 else ("undercut", rules.undercut_bonus - margin)


def final_count(rules, scores, hands_won):
    """(totals, winner) once a seat has reached the target."""
    totals = [
        points + rules.line_bonus * won for points, won in zip(scores, hands_won, strict=True)
    ]
    out = 0 if scores[0] >= rules.target else 1
    shutout = rules.shutout if scores[1 - out] == 0 else "none"
    totals[out] += rules.shutout_bonus if shutout == "bonus" else rules.game_bonus
    if shutout == "double":
        totals[out] *= 2
    return tuple(totals), None if totals[0] == totals[1] else totals.index(max(totals))


def next_dealer(rules, dealer, winner):
    if winner is None:
        return dealer
    return {"winner": winner, "loser": 1 - winner, "alternate": 1 - dealer}[rules.next_dealer]


class Hand:
    """One deal. The rules leave a last tie between a knocker's arrangements to `break_tie`."""

    def __init__(self, rules, deck, dealer, manual=(False, False), break_tie=lambda ties: ties[0]):
        self.rules, self.dealer, self.manual, self.break_tie = rules, dealer, manual, break_tie
        self.mover, self.phase = 1 - dealer, "offer"
        self.hands = {self.mover: set(deck[0:20:2]), dealer: set(deck[1:20:2])}
        self.pile, self.stock = [deck[20]], list(deck[21:])
        self.events = []  # (seat, move, card)
        self.declined = {0: set(), 1: set()}
        self.melds, self.knock_loose = [], set()
        self.knocker = self.winner = self.outcome = None
        self.points, self.first_upcard = 0, deck[20]
        self.knock_limit = value(deck[20]) if rules.oklahoma else rules.knock_limit
        if rules.oklahoma and rules.ace_means_gin and deck[20][0] == "A":
            self.knock_limit = 0

    def legal_actions(self):
        hand = self.hands[self.mover]
        if self.phase == "offer":
            return [TAKE, PASS]
        if self.phase == "draw":
            return [DRAW] if self.events[-1][1] == "pass" else [TAKE, DRAW]
        if self.phase == "layoff":
            fitting = [card for card in hand if any(fits(card, meld) for meld in self.melds)]
            return [*sorted(map(DECK.index, fitting)), PASS]
        if self.phase == "over":
            return []
        _, how, drawn = self.events[-1]
        throws = hand - {drawn} if how == "take" and not self.rules.throw_back else hand
        knocks = [card for card in throws if deadwood(hand - {card}) <= self.knock_limit]
        big_gin = [BIG_GIN] if self.rules.big_gin and deadwood(hand) == 0 else []
        return sorted(
            [*map(DECK.index, throws), *(KNOCK + DECK.index(c) for c in knocks), *big_gin]
        )

    def play(self, action):
        if self.phase == "layoff":
            return self._count() if action == PASS else self._lay_off(DECK[action])
        if action == PASS:
            return self._pass()
        if action in (TAKE, DRAW):
            return self._draw(action)
        if action < KNOCK:
            return self._discard(DECK[action])
        return self._knock(None if action == BIG_GIN else DECK[action - KNOCK])

    def _pass(self):
        self.events.append((self.mover, "pass", self.pile[-1]))
        self.declined[self.mover].add(self.pile[-1])
        if self.mover == self.dealer:
            self.phase = "draw"
        self.mover = 1 - self.mover

    def _draw(self, action):
        if action == DRAW:
            self.declined[self.mover].add(self.pile[-1])
        card = self.pile.pop() if action == TAKE else self.stock.pop(0)
        self.events.append((self.mover, "take" if action == TAKE else "draw", card))
        self.hands[self.mover].add(card)
        self.phase = "discard"

    def _discard(self, card):
        self.events.append((self.mover, "discard", card))
        self.hands[self.mover].remove(card)
        self.pile.append(card)
        if len(self.stock) == 2:
            self.phase, self.outcome = "over", "wall"
        elif sum(move == "discard" for _, move, _ in self.events) == MAX_TURNS:
            self.phase, self.outcome = "over", "turn_cap"
        else:
            self.phase, self.mover = "draw", 1 - self.mover

    def _knock(self, card):
        self.events.append((self.mover, "knock" if card else "big_gin", card))
        shown = self.hands[self.mover]
        shown.discard(card)
        self.melds = list(self.break_tie(knock_arrangements(shown)))
        self.knock_loose = shown.difference(*self.melds)
        self.knocker, self.mover = self.mover, 1 - self.mover
        if not self.knock_loose:
            self._count()
        elif self.manual[self.mover]:
            self.phase = "layoff"
        else:
            self._count(deadwood_after_layoffs(self.hands[self.mover], self.melds))

    def _lay_off(self, card):
        self.events.append((self.mover, "layoff", card))
        meld = max((meld for meld in self.melds if fits(card, meld)), key=is_run)
        self.melds[self.melds.index(meld)] = meld | {card}
        self.hands[self.mover].remove(card)

    def _count(self, left=None):
        self.defenders_deadwood = deadwood(self.hands[self.mover]) if left is None else left
        shown = self.hands[self.knocker]
        self.outcome, self.points = score(self.rules, shown, self.defenders_deadwood)
        if self.rules.spades_double and self.first_upcard[1] == "s":
            self.points *= 2
        self.winner = self.mover if self.outcome == "undercut" else self.knocker
        self.phase = "over"

    def seen_by(self, seat):
        """(mine, move, card) for each event, with None for a card that went face down."""
        return tuple(
            (who == seat, move, None if who != seat and move in ("draw", "knock") else card)
            for who, move, card in self.events
        )

    def remembered_by(self, seat):
        """(outcome, i_won, turn, points, deadwoods) once the hand is over."""
        turn = sum(move in ("take", "draw") for _, move, _ in self.events)
        if self.winner is None:
            return self.outcome, None, turn, 0, None
        shown = sum(map(value, self.knock_loose)), self.defenders_deadwood
        deadwoods = shown if seat == self.knocker else shown[::-1]
        return self.outcome, self.winner == seat, turn, self.points, deadwoods

    def known_to_hold(self, seat):
        """The cards that `seat` took from the pile and has not parted with since."""
        held = set()
        for who, move, card in self.events:
            if who == seat:
                held = held | {card} if move == "take" else held - {card}
        return held
