"""Every sentence of a reason is true of its position.

For a longer run: `python -m tests.gin_app.coach.test_reasons HANDS`.
"""

import copy
import dataclasses
import functools
import random
import re
import sys
from collections import Counter

import agents
import gin_env
from gin_app.coach.reasons import reason
from gin_app.display.choices import choice
from gin_app.display.words import pretty
from gin_env import Rules, View
from gin_env.core.notation import NAMES
from tests.helpers import PRESETS, Erratic, is_over, meld_rich_deck, view

CARDS = {pretty(card): card for card in NAMES}
deadwood = functools.lru_cache(100_000)(gin_env.deadwood)


def after_best_throw(cards, keeping=None):
    return min(deadwood(frozenset(cards) - {card}) for card in cards if card != keeping)


def melds_with(card, hand):
    near = [each for each in hand if each[0] == card[0] or each[1] == card[1]]
    return any(deadwood(frozenset((card, a, b))) == 0 for a in near for b in near if a < b)


def cards_in(text):
    return {CARDS[word] for word in re.findall(r"\w+[♠♣♦♥]", text)}


class Future:
    """What the engine does after a move, if nobody knocks."""

    def __init__(self, env, action):
        self.env, self.action = env, action

    def own_turns(self, their_draw):
        """How many more turns the mover has, up to one, or None if the move ends the hand."""
        env, mover = self.after(), self.env.agent_selection
        if is_over(env):
            return None
        for _ in range(3):
            seen = view(env)
            if env.agent_selection == mover and seen.phase == "draw":
                return 1
            throw = seen.phase == "discard"
            env.step(seen.legal_actions[0] if throw else their_draw)
            if is_over(env):
                return 0
        return 1

    def after(self):
        env = copy.deepcopy(self.env)
        env.step(self.action)
        return env

    def least_after_layoffs(self):
        def least(env):
            seen = view(env)
            later = (Future(env, action).after() for action in seen.legal_actions if action < 52)
            return min([seen.deadwood, *map(least, later)])

        return least(self.env)


def claims(seen, move, future):
    """Each sentence that a reason may have, with a plain check of the words that it matched."""
    hand, up, rules = frozenset(seen.hand), seen.upcard, seen.rules
    kept = hand - {move.card}
    unseen = set(NAMES) - hand - set(seen.pile) - set(seen.opponent_holds)
    throws = [NAMES[action] for action in seen.legal_actions if action < 52]

    def with_upcard():
        return after_best_throw(hand | {up}, keeping=up)

    def lost():
        partners = set(seen.loose) - {move.card}
        return {card for card in unseen for p in partners if melds_with(card, {p, move.card})}

    def least():
        return min(deadwood(hand - {card}) for card in throws)

    def ending():
        if rules.big_gin and deadwood(hand) == 0:
            return "go big gin"
        return "go gin" if least() == 0 else "knock" if least() <= seen.knock_limit else None

    def draws_again():
        return future.own_turns(View.TAKE) == 1

    def gins():
        return sum(after_best_throw(kept | {card}) == 0 for card in unseen)

    return {
        r"It melds: (.*)": lambda m: up in cards_in(m) and gin_env.deadwood(cards_in(m)) == 0,
        r"After your throw, your deadwood can fall from (\d+) to (\d+)": lambda now, then: (
            seen.deadwood == int(now) > int(then) == with_upcard()
        ),
        r"It does not lower your deadwood yet": lambda: with_upcard() >= seen.deadwood,
        r"With it, you could meld (.*)": lambda m: (
            all(melds_with(card, hand | {up}) for card in cards_in(m))
            and cards_in(m) <= unseen
            and draws_again()
        ),
        r"Both players passed the upcard, so the stock is the only choice": lambda: (
            [event.move for event in seen.events] == ["pass", "pass"]
        ),
        r"The (\S+) makes no meld with your cards": lambda m: (
            CARDS[m] == up and not melds_with(up, hand)
        ),
        r"The \S+ would not lower your deadwood": lambda: with_upcard() >= seen.deadwood,
        r"The \S+ could bring your deadwood to (\d+), but would show your plans": lambda m: (
            int(m) == with_upcard()
        ),
        r"Of the (\d+) cards you have not seen, (\d+) would cut your deadwood": lambda of, n: (
            int(of) == len(unseen)
            and int(n) == sum(after_best_throw(hand | {c}) < seen.deadwood for c in unseen)
        ),
        r"This is the last draw of the hand": lambda: (
            Future(future.after(), View.discard(seen.hand[0])).own_turns(View.TAKE) is None
        ),
        r"This is the last turn, so the throw ends the hand and nobody scores": lambda: (
            future.after().last_hand.winner is None
        ),
        r"You could (knock|go gin|go big gin) (?:instead|now)": lambda m: m == ending(),
        r"You cannot knock": lambda: ending() is None,
        r"That leaves (\d+) deadwood, the least you can keep": lambda m: (
            int(m) == deadwood(kept) == least()
        ),
        r"That leaves (\d+) deadwood \(the least is (\d+)\)": lambda left, best: (
            deadwood(kept) == int(left) > int(best) == least()
        ),
        r"The price: (.*) could still have melded it": lambda m: (
            cards_in(m) == lost() and draws_again()
        ),
        r"No single draw from the stock could meld it with your other loose cards": lambda: (
            not lost()
        ),
        r"Your opponent threw the (\S+), of the same rank": lambda m: (
            (False, "discard", CARDS[m]) in seen.events
            and CARDS[m][0] == move.card[0]
            and CARDS[m] not in hand
        ),
        r"This is your last turn": lambda: future.own_turns(View.TAKE) == 0,
        r"This is your last turn, unless your opponent takes that card": lambda: (
            future.own_turns(View.DRAW) == 0 and draws_again()
        ),
        r"You could (.*) now; if you play on, (\d+) unseen cards? would give you gin at your next "
        r"draw": lambda m, n: (m, int(n)) == (ending(), gins()) and future.own_turns(View.DRAW),
        r"All ten cards meld: (\d+) for gin, with no layoffs or undercut": lambda m: (
            (end := future.after().last_hand).outcome == "gin"
            and int(m) == end.points - end.hands[1 - end.winner].deadwood
        ),
        r"All eleven cards meld, for a bonus of (\d+)": lambda m: (
            deadwood(hand) == 0 and int(m) == rules.big_gin_bonus
        ),
        r"That leaves (\d+) deadwood, and you may knock with (\d+) or less": lambda left, limit: (
            deadwood(kept) == int(left) <= int(limit) == seen.knock_limit
        ),
        r"You win the hand if your opponent keeps more than (\d+) after layoffs": lambda m: (
            int(m) == deadwood(kept)
        ),
        r"It fits the knocker's melds": lambda: move.card in throws,
        r"Layoffs take your deadwood from (\d+) to (\d+)": lambda now, then: (
            seen.deadwood == int(now) > int(then) == future.least_after_layoffs()
        ),
        r"(?:It fits the knocker's melds, but n|N)o layoff would lower your deadwood": lambda: (
            future.least_after_layoffs() == seen.deadwood
        ),
        r"None of your cards fits the knocker's melds": lambda: not throws,
    }


def check(env, action, counts):
    seen = view(env)
    move = choice(seen, action)
    text, checks = reason(seen, move), claims(seen, move, Future(env, action))
    counts.update(dict.fromkeys(checks, 0))
    for sentence in text.removesuffix(".").split(". "):
        (match,) = filter(None, (re.fullmatch(pattern, sentence) for pattern in checks))
        assert checks[match.re.pattern](*match.groups()), (seen, move, sentence)
        counts[match.re.pattern] += 1
    assert not re.search(r"(?i)\byou|\$", reason(seen, move, "Ann"))


def player(number):
    """Sensible and erratic ones, one that plays to the wall, and one that plays to the turn cap."""
    sharp = agents.load("sharp", number)

    def never_knocking(observation):
        action = sharp.act(observation)
        return action % 52 if 52 <= action < 104 or action == View.BIG_GIN else action

    def taking(observation):
        return View.TAKE if observation["action_mask"][View.TAKE] else never_knocking(observation)

    erratic = Erratic(number).act
    return {3: never_knocking, 4: sharp.act, 9: taking}.get(number % 10, erratic)


def check_hands(hands, share):
    """Check the move played, and another, in that share of positions and in all near the end."""
    rng, counts = random.Random(0), Counter()
    for number in range(hands):
        rules = Rules.preset(PRESETS[number % len(PRESETS)])
        rules = dataclasses.replace(rules, throw_back=number % 7 == 6)
        env, act = gin_env.env(rules, "hand", layoffs="manual"), player(number)
        env.reset(seed=number, options={"deck": meld_rich_deck(rng)} if number % 4 else None)
        while not is_over(env):
            seen, action = view(env), act(env.observe(env.agent_selection))
            action = action if action in seen.legal_actions else seen.legal_actions[0]
            late = seen.stock <= 3 or len(seen.events) >= 194 or seen.phase == "layoff"
            if late or 52 <= action < 104 or len(seen.events) <= 2 or rng.random() < share:
                for each in {action, rng.choice(seen.legal_actions), seen.legal_actions[-1]}:
                    check(env, each, counts)
            env.step(action)
    return counts


def test_every_sentence_of_a_reason_is_true():
    counts = check_hands(24, share=0.1)
    assert [pattern for pattern, count in counts.items() if not count] == []


if __name__ == "__main__":
    for pattern, count in check_hands(int(sys.argv[1]), share=0.25).most_common():
        print(f"{count:9,} {pattern}")
