"""The facts of a position, worked out by the slow twin, and the words of a claim."""

import functools
import re
from typing import NamedTuple

from tests import twin
from tests.twin import DECK, deadwood

C, N, SOME = r"([2-9TJQKA][scdh])", r"(\d+)", r"(no card|(?:any of )?\d+ cards|the [^:.]+?)"
MELD = r"((?:[2-9TJQKA][scdh] ?){3,})"
DEAD = r"(?:, as (the [^.]+) (?:is|are) dead)?"
REGROUPING = r"(, (?:some of them )?by regrouping your melds)?"
DOING = r"((?i:passing|drawing|stopping|going gin|big gin|[a-z ]+? the [2-9TJQKA][scdh]))"
TRIPLES = [meld for meld in twin.MELDS if len(meld) == 3]
CLAIMS = {}


def claim(pattern):
    return lambda check: CLAIMS.setdefault(pattern, check)


def cards_in(text):
    return set(re.findall(rf"\b{C}\b", text or ""))


def names(text, cards):
    """Whether a list or a count is exactly these cards."""
    counted = re.match(r"(?:any of )?(\d+) ", text)
    return int(counted[1]) == len(cards) if counted else cards_in(text) == set(cards)


@functools.lru_cache(maxsize=4096)
def after_throw(cards, keeping=None):
    return min(deadwood(cards - {card}) for card in cards if card != keeping)


def says_how(regrouping, card, outs):
    """Whether it says "by regrouping" just where an out shares no meld of three with the card."""
    far = {out for out in outs if not any({card, out} < meld for meld in TRIPLES)}
    return (bool(regrouping), "some" in (regrouping or "")) == (bool(far), bool(far and outs - far))


def lies_in_a_best_layout(meld, cards):
    meld = frozenset(cards_in(meld))
    return meld in twin.MELDS and meld <= cards and deadwood(cards - meld) == deadwood(cards)


class Move(NamedTuple):
    action: int
    kind: str
    card: str | None


class Table:
    """A view, and two of its moves."""

    def __init__(self, view, verdict, move, rival):
        self.view, self.rules, self.verdict = view, view.rules, verdict
        self.hand, self.up = frozenset(view.hand), view.upcard
        self.pile, self.theirs = set(view.pile) - {"?"}, set(view.opponent_holds)
        self.unseen = set(DECK) - self.hand - self.pile - self.theirs
        self.m, self.r = self.move(move), self.move(rival)
        self.their_turns = sum(event[:2] == (False, "discard") for event in view.events)
        self.turn = 1 + sum(event.move == "discard" for event in view.events)
        self.last_turn = view.stock == 2 or self.turn == twin.MAX_TURNS
        self.draws_again = view.stock > 3 and self.turn + 2 <= twin.MAX_TURNS
        self.stakes = 2 if self.rules.spades_double and view.first_upcard[1] == "s" else 1

    def move(self, action):
        laying_off = self.view.phase == "layoff"
        if action < twin.TAKE:
            kind = "knock" if action >= twin.KNOCK else "layoff" if laying_off else "throw"
            return Move(action, kind, DECK[action % 52])
        kind = ("take", "draw", "done" if laying_off else "pass", "big gin")[action - twin.TAKE]
        return Move(action, kind, self.up if kind == "take" else None)

    def kept(self, move):
        return self.hand - {move.card}

    def left(self, move):
        return deadwood(self.kept(move))

    def does(self, words, move):
        gin = move.kind == "knock" and not self.left(move)
        verbs = {"throw": "throwing the", "take": "taking the", "layoff": "laying off the"}
        plain = {"pass": "passing", "draw": "drawing", "done": "stopping", "big gin": "big gin"}
        said = plain.get(move.kind) or f"{verbs.get(move.kind, 'knocking with the')} {move.card}"
        return words.lower() == ("going gin" if gin else said).lower()

    def is_highest_loose(self, card):
        return card in self.view.loose and twin.value(card) == max(map(twin.value, self.view.loose))

    def leaving(self, cards, most, among=None):
        among = self.unseen if among is None else among
        return {card for card in among if after_throw(cards | {card}) <= most}

    def outs(self, card, cards, among=None):
        """The draws after which a loose `card` is in a meld of every best layout."""

        def melds(draw):
            least = deadwood(both := cards | {draw})
            best = (loose for _, loose in twin.arrangements(both) if points(loose) == least)
            return least < deadwood(cards) and all(card not in loose for loose in best)

        loose = deadwood(cards - {card}) + twin.value(card) == deadwood(cards)
        return set(filter(melds, self.unseen if among is None else among)) if loose else set()

    def ways(self, card, among):
        return [meld for meld in TRIPLES if card in meld and meld - {card} <= among]

    def their_ways(self, card):
        return self.ways(card, self.unseen | self.theirs)

    def wins(self, side, points):
        scores, won = list(self.view.scores), list(self.view.hands_won)
        scores[side], won[side] = scores[side] + points * self.stakes, won[side] + 1
        reached = scores[side] >= self.rules.target and not self.view.single_hand
        return reached and twin.final_count(self.rules, scores, won)[1] == side

    def at(self, mine, theirs):
        return self.view.scores == (mine, theirs)

    def least(self, move):
        melds = [frozenset(meld) for meld in self.view.knock_melds]
        if move.kind == "done":
            return deadwood(self.hand)
        onto = min((meld for meld in melds if twin.fits(move.card, meld)), key=twin.is_set)
        melds[melds.index(onto)] |= {move.card}
        return twin.deadwood_after_layoffs(self.kept(move), melds)

    @functools.cached_property
    def with_upcard(self):
        return after_throw(self.hand | {self.up}, keeping=self.up)

    def melds_upcard(self, meld):
        hands = (self.hand - {card} | {self.up} for card in self.hand)
        best = (hand for hand in hands if deadwood(hand) == self.with_upcard)
        return self.up in cards_in(meld) and any(lies_in_a_best_layout(meld, h) for h in best)

    def taking(self, card):
        return self.m.kind == "take" and card == self.up

    def leaves(self, card):
        return self.r.kind == "take" and card == self.up


def points(cards):
    return sum(map(twin.value, cards))
