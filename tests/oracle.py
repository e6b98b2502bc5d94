"""Replays our hands move by move in OpenSpiel's `gin_rummy`, and compares moves and points.

    python -m tests.oracle --hands 20000

Half of the deals are rich in melds, so that rare endings come up. The players are scripts, some
with random moves added, and one hand in 200 has two who only take upcards.

Each known difference between the two games is counted, and any other fails an assertion. Where
OpenSpiel withholds a knock, its own count of the ten cards confirms ours. The 50th take and a long
chain of layoffs stop a replay, and its points are not compared.
"""

import argparse
import collections
import random

import pyspiel

import agents
import gin_env
from tests.helpers import Erratic, is_over, legal, meld_rich_deck, view
from tests.twin import BIG_GIN, DECK, DRAW, KNOCK, PASS, TAKE

PRESETS = ("standard", "oklahoma")
ENDINGS = ("knock", "undercut", "gin", "big_gin", "wall")
DIFFERENCES = (
    THROW_BACK := "it lets the card just taken be thrown back",
    WALL_MOVE := "it gives one more decision at the wall",
    LEVEL_KNOCK := "it scores equal deadwood as 0",
    GIN_ONLY := "its Oklahoma ace means gin only",
    NO_BIG_GIN := "it has no big gin",
    FIFTY_TAKES := "it ends a hand at the 50th take",
    WITHHELD := "it miscounts eleven cards and withholds a knock",
    LONG_CHAIN := "it stops a chain of layoffs at two cards",
)

# Cards have the same ids in both. Knocking there is an action of its own, before the discard.
THEIRS = {TAKE: 52, DRAW: 53, PASS: 54}
THEIR_KNOCK, THEIR_FIRST_MELD = 55, 56
UTILS = pyspiel.gin_rummy.GinRummyUtils(13, 4, 10)


class Hoarder:
    """Takes every upcard, so that the hand never ends."""

    def act(self, observation):
        mask = observation["action_mask"]
        return TAKE if mask[TAKE] else int(mask.argmax())


def their_deadwood_without(hand, card):
    return UTILS.min_deadwood([other for other in hand if other != card])


class Replay:
    """One hand in both engines. Seat 0 is the non-dealer in both."""

    def __init__(self, env, game, deck, counts):
        self.env, self.state, self.counts = env, game.new_initial_state(), counts
        env.reset(options={"deck": deck, "dealer": 1})
        self.deck = [DECK.index(card) for card in deck]
        self.ace_first = env.rules.oklahoma and deck[20][0] == "A"
        self.taken, self.takes = None, 0
        self.stock = iter(self.deck[21:])
        for card in self.deck[0:20:2] + self.deck[1:20:2] + [self.deck[20]]:
            self.apply(card)

    def apply(self, action):
        assert action in self.state.legal_actions(), f"OpenSpiel refuses {action} in\n{self.state}"
        self.state.apply_action(action)

    def play(self, players):
        while not is_over(self.env):
            seat = self.state.current_player()
            assert self.env.agent_selection == f"player_{seat}"
            shared = self.compare_moves()
            action = players[seat].act(self.env.observe(self.env.agent_selection))
            if action not in shared:
                action = shared[0]
            self.counts["decisions"] += 1
            if KNOCK <= action < TAKE or action == BIG_GIN:
                return self.finish_with(action, players[1 - seat])
            self.env.step(action)
            self.apply(THEIRS.get(action, action))
            if action == DRAW:
                self.apply(next(self.stock))
            self.takes += action == TAKE and PASS not in shared  # The first upcard is not counted.
            if self.state.is_terminal():
                assert (self.takes, self.state.returns()) == (50, [0, 0])
                self.counts[FIFTY_TAKES] += 1
                return None
            self.taken = DECK.index(view(self.env).drawn) if action == TAKE else None
        assert self.state.current_phase() == pyspiel.gin_rummy.Phase.WALL
        self.counts[WALL_MOVE] += 1
        self.apply(THEIRS[PASS])
        return self.compare_points()

    def their_moves(self):
        """OpenSpiel's legal moves under our ids. Its knock becomes one for each card."""
        ours = {theirs: action for action, theirs in THEIRS.items()}
        moves = {ours.get(each, each) for each in self.state.legal_actions() if each != THEIR_KNOCK}
        if THEIR_KNOCK in self.state.legal_actions():
            moves |= {KNOCK + card for card in self.state.child(THEIR_KNOCK).legal_actions()}
        return moves

    def compare_moves(self):
        """Our legal moves that can be followed in OpenSpiel. The rest must be accounted for."""
        ours, theirs = set(legal(self.env)), self.their_moves()
        if theirs - ours:
            assert self.taken is not None, self.state
            assert theirs - ours <= {self.taken, KNOCK + self.taken}, self.state
            self.counts[THROW_BACK] += 1
        hand = self.state.hands()[self.state.current_player()]
        if missing := ours - theirs - {BIG_GIN}:
            limit = self.state.knock_card()
            left = {their_deadwood_without(hand, action - KNOCK) for action in missing}
            assert all(KNOCK <= action < TAKE for action in missing), self.state
            if self.ace_first and left == {1}:
                self.counts[GIN_ONLY] += 1
            else:
                assert max(left) <= max(limit, self.ace_first), self.state
                assert UTILS.min_deadwood(hand) > limit, self.state
                self.counts[WITHHELD] += 1
        can_follow_big_gin = any(KNOCK <= each < TAKE for each in theirs)
        return sorted(ours & (theirs | {BIG_GIN} if can_follow_big_gin else theirs))

    def finish_with(self, knock, defender):
        seat = self.state.current_player()
        hand = self.state.hands()[seat]
        self.env.step(knock)
        self.apply(THEIR_KNOCK)
        if knock == BIG_GIN:  # There, the nearest thing is gin.
            self.apply(min(hand, key=lambda card: their_deadwood_without(hand, card)))
            kept = self.state.hands()[seat]
            self.lay_down([[DECK[card] for card in meld] for meld in UTILS.best_meld_group(kept)])
        else:
            self.apply(knock - KNOCK)
            over = is_over(self.env)
            self.lay_down(
                self.env.last_hand.hands[seat].melds if over else view(self.env).knock_melds
            )
        if not is_over(self.env):
            layoffs = self.lay_off_by_hand(defender)
        elif self.env.last_hand.outcome in ("knock", "undercut"):
            layoffs = [*map(DECK.index, self.env.last_hand.hands[1 - seat].layoffs), PASS]
        else:
            layoffs = []
        for action in layoffs:
            if action not in self.their_moves() and self.is_third_link(action):
                self.counts[LONG_CHAIN] += 1  # Its points for this hand cannot be compared.
                return
            self.apply(THEIRS.get(action, action))
        defended = self.env.last_hand.hands[1 - seat]
        self.counts["layoffs"] += len(defended.layoffs)
        assert UTILS.min_deadwood(self.state.hands()[1 - seat]) == defended.deadwood
        self.lay_down(defended.melds)
        self.compare_points()

    def lay_off_by_hand(self, defender):
        """Each of the defender's moves, after comparing the layoffs on offer."""
        while not is_over(self.env):
            ours, theirs = set(legal(self.env)), self.their_moves()
            assert theirs <= ours, self.state
            assert all(map(self.is_third_link, ours - theirs)), self.state
            action = defender.act(self.env.observe(self.env.agent_selection))
            self.counts["decisions"] += 1
            self.env.step(action)
            yield action

    def is_third_link(self, card):
        laid = set(self.state.layoffs())
        return {card - 1, card - 2} <= laid or {card + 1, card + 2} <= laid

    def lay_down(self, melds):
        for meld in melds:
            cards = sorted(DECK.index(card) for card in meld)
            while cards:  # Its melds have at most five cards.
                size = 3 if len(cards) > 5 else len(cards)
                self.apply(THEIR_FIRST_MELD + UTILS.meld_to_int(cards[:size]))
                cards = cards[size:]
        self.apply(THEIRS[PASS])

    def compare_points(self):
        result, rules = self.env.last_hand, self.env.rules
        points = result.points
        if result.outcome == "big_gin":
            points += rules.gin_bonus - rules.big_gin_bonus
            self.counts[NO_BIG_GIN] += 1
        if result.outcome == "undercut" and result.hands[0].deadwood == result.hands[1].deadwood:
            points -= rules.undercut_bonus
            self.counts[LEVEL_KNOCK] += 1
        assert self.state.is_terminal()
        assert self.state.returns() == ([-points, points] if result.winner else [points, -points])
        self.counts[result.outcome] += 1


def replay(preset, hands, seed=0):
    """Counts of hands by ending, of decisions and layoffs, and of each known difference."""
    rng, counts = random.Random(f"{preset} {seed}"), collections.Counter()
    game = pyspiel.load_game("gin_rummy", {"oklahoma": preset == "oklahoma"})
    envs = [gin_env.env(preset, episode="hand", layoffs=mode) for mode in ("auto", "manual")]
    levels = [agents.load(name, seed) for name in ("random", "beginner", "sharp", "patient")]
    players = [*levels, levels[-1], Erratic(seed), Erratic(seed + 1)]
    for number in range(hands):
        deck = meld_rich_deck(rng) if number % 2 else rng.sample(DECK, 52)
        seated = [Hoarder()] * 2 if number % 200 == 0 else rng.choices(players, k=2)
        Replay(rng.choice(envs), game, deck, counts).play(seated)
        counts["hands"] += 1
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--hands", type=int, default=20_000, help="Half under each preset.")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    counts = [replay(preset, arguments.hands // 2, arguments.seed) for preset in PRESETS]
    print(f"{'':50}", *(f"{preset:>10}" for preset in PRESETS))
    for row in ("hands", "decisions", "layoffs", *ENDINGS, *DIFFERENCES):
        print(f"{row:50}", *(f"{each[row]:10,}" for each in counts))


if __name__ == "__main__":
    main()
