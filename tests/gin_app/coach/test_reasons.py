"""A reason leads with the idea that decides, and every sentence of it is true.

For a longer run: `python -m tests.gin_app.coach.test_reasons HANDS`.
"""

import dataclasses
import itertools
import random
import re
import sys
from collections import Counter

import pytest

import agents
import gin_env
from gin_app.coach.facts import Pair
from gin_app.coach.ideas import ideas
from gin_app.coach.positions import set_up
from gin_app.coach.prices import PricedMove, Trials, Verdict
from gin_app.coach.reasons import reason
from gin_app.coach.situations import Situation, moments
from gin_app.session import Session
from gin_app.text.choices import choice
from gin_app.text.names import spoken
from gin_env import Rules, View, records
from gin_env.records.game import RecordedGame
from tests.gin_app.coach.claims import CLAIMS, check
from tests.helpers import PRESETS, Erratic, action, is_over, meld_rich_deck, view

MELDS = "5s 6s 7s 8c 8d 8h"
NEAR_GIN = f"{MELDS} 2h 3h 4h"
RARE = [  # Positions that random hands seldom reach.
    (f"{NEAR_GIN} 4c Kd", {"stock": 3}),
    (f"{NEAR_GIN} 9d Qh", {"stock": 12, "scores": (80, 0)}),
    ("5s 6s 7s 8s 8c 8d 2h 3h 4h Ac Ad", {}),
    (f"{NEAR_GIN} Ac Ad", {"pile": "4s 8s Ah 5h As"}),
    (f"{NEAR_GIN} 4s 5h", {"rules": "standard:big_gin=yes,big_gin_bonus=0"}),
    (f"{NEAR_GIN} Ac", {"pile": "Kd 8s"}),
    ("4s 5s 6s 4c 5c 6c 4d 5d 6d 2h", {"pile": "Kd 7s"}),
    ("Ts Js Qs Ad 2c 9d 4h 5h 6s 6c 6h", {}),
    (f"{MELDS} Kd Qh 2c Ad", {"pile": "4s"}),
    ("5s 6s 7s 7c 8c 9c 2h 3h 4h Ad", {"pile": "Kd 7d"}),
]
DEFENDING = """gin-record 2
hand 1
dealer A
cards A 5c 5d 5h {} As 2s Qh Qd 7d Th
cards B 2c 3c 4c 9s 9d Js Jc Jh 4d Kd
upcard 9h
B take
B knock Kd
end
"""  # The 5c fits the knocker's run, but belongs in a set.


def why(best, played, hand, pile="9c", **position):
    seen = set_up(hand, pile, **position).view
    verdict = Verdict(judge="", best=action(best))
    text = reason(seen, verdict, action(played))
    check(seen, verdict, action(played), text)
    return text


@pytest.mark.parametrize(
    ("moves", "hand", "position", "lead"),
    [
        (
            ("Kd", "5d"),
            "5s 5d 5h 8c 9c Tc 2c Ad Kd Qh 7s",
            {"pile": "Js"},
            "Throwing the 5♦ breaks up the meld 5♠ 5♦ 5♥, and leaves 40 deadwood instead of 20.",
        ),
        (
            ("Kd", "Th"),
            f"{MELDS} Kd Ks Th Jh Ac",
            {"pile": "Kc Kh"},
            "The 10♥ is worth keeping for its 2 outs: the 9♥ or Q♥ would meld it. The K♦ has no "
            "outs, as the K♣ and K♥ are dead.",
        ),
        (
            ("6h", "6d"),
            "8s 9s Ts As 3s 3c 4c 5d 6d Jh 6h",
            {},
            "The 6♦ is worth keeping for its 2 outs: the 4♦ or 7♦ would meld it.",
        ),
        (
            ("Kd", "Qh"),
            f"{MELDS} Kd Qh 2c Ad 4d",
            {"they_took": "Qs Qc"},
            "The Q♥ is a dangerous throw: your opponent took the Q♠ and Q♣, and can meld it "
            "with them.",
        ),
        (
            ("take", "draw"),
            f"{MELDS} Kd Qh 2c Ad",
            {"pile": "4s"},
            "The 4♠ melds as 4♠ 5♠ 6♠ 7♠, and cuts your deadwood from 23 to 13.",
        ),
        (
            ("draw", "take"),
            f"{MELDS} Kd Qh 2c Ad",
            {"pile": "9c Tc"},
            "The 10♣ makes no meld and saves no deadwood. Taking it shows your opponent one of "
            "your cards, and gives up the chance to draw the 4♠ or 8♠ for a meld.",
        ),
        (
            ("knock Kd", "Kd"),
            f"{NEAR_GIN} 4c Kd",
            {"scores": (97, 40)},
            "At 97-40, this knock wins the game if your opponent's deadwood after layoffs is 7 or "
            "more.",
        ),
        (
            ("knock Kd", "Kd"),
            f"{NEAR_GIN} 4c Kd",
            {"stock": 2},
            "This is the last turn: knocking with 4 deadwood can score, but a throw cannot.",
        ),
        (
            ("Kd", "knock Kd"),
            f"{NEAR_GIN} 9d Kd",
            {"stock": 12},
            "Gin is worth waiting for: the 4♠, 8♠, A♥ or 5♥ would make it, with 12 cards in the "
            "stock.",
        ),
        (
            ("Kd", "knock Kd"),
            f"{NEAR_GIN} 9d Kd",
            {"pile": "4s 8s Ah 5h", "stock": 10, "scores": (10, 80)},
            "Knocking with 9 deadwood risks an undercut: after 10 turns, your opponent may well "
            "have 9 or less. At 10-80, that would lose the game.",
        ),
    ],
)
def test_the_idea_that_decides_comes_first(moves, hand, position, lead):
    assert why(*moves, hand, **position).startswith(lead)


def priced(actions, gap, coin, tied=None):
    """A verdict with any figures at all. What it says of the cards must be true regardless."""
    tied = coin.random() < 0.2 if tied is None else tied  # The first two.
    options = tuple(
        PricedMove(
            action=each,
            label="",
            win_chance=0.6 - max(at - tied, 0) * gap,
            points=coin.uniform(-1, 1),
            price=max(at - tied, 0) * gap,
            error=0.004,
            loss=0,
            grade=None,
        )
        for at, each in enumerate(actions)
    )
    trials = {}
    for each in actions:
        taken, *shares = (coin.choice((0.05, 0.05, 0.05, 0.3)) for _ in range(4))
        trials[each] = Trials(500, taken if each < 52 else None, *shares)
    return Verdict(judge="", best=actions[0], options=options, trials=trials)


def hint(best, hand, pile="9c", close=None, **position):
    """The reason of a hint. Every other move is far behind, unless it is the `close` one."""
    seen = set_up(hand, pile, **position).view
    order = dict.fromkeys([*map(action, filter(None, (best, close))), *seen.legal_actions])
    verdict = priced(list(order), 0.05, random.Random(0), tied=bool(close))
    verdict = dataclasses.replace(verdict, trials={})
    check(seen, verdict, None, text := reason(seen, verdict))
    return text


def test_a_hint_explains_its_move_against_the_casual_one():
    text = hint("6d", "5s 6s 7s 8c 8d 8h 2c Ad Jh 3h 6d", they_took="9h")
    assert text.startswith("The J♥ is a dangerous throw: your opponent took the 9♥")


def test_the_casual_move_gets_what_is_good_about_it():
    assert hint("Kd", f"{MELDS} 2c Ad 4d Th Kd") == (
        "The K♦ is your highest loose card, and it has no outs."
    )


def test_a_close_call_has_one_reason_and_then_names_the_other_move():
    hand = f"{MELDS} Kd Ks 3h Ac 9h"
    clear = hint("9h", hand)
    assert clear.startswith("The K")
    assert hint("9h", hand, close="3h") == f"{clear} The 3♥ is about as good."


@pytest.mark.parametrize(("best", "close"), [("knock 9c", "9c"), ("9c", "knock 9c")])
def test_a_close_knock_is_argued_one_way_only(best, close):
    text = hint(best, "As 2s 3s 7c 7d 7h 4d 5d 6d 9c 2h", "Kc 8s Qh Jh Ts 9d", close, stock=8)
    assert ("worth waiting for" in text) == (best == "9c")
    assert text.endswith("is about as good.")


def test_a_pair_is_never_said_to_have_no_outs():
    assert "no outs" not in hint("Kd", f"{MELDS} Kc Kd 2c 4d 9h", close="Kc")


def test_a_throw_that_regroups_the_hand_says_so():
    assert hint("6c", "6s 6c 6h 4h 5h Ts Js Qs Ad 2c 9d").startswith(
        "Throwing the 6♣ regroups your hand: the 6♥ goes into the run 4♥ 5♥ 6♥."
    )


def test_an_out_that_works_by_freeing_another_card_says_so():
    text = why("Ks", "6c", "6c 7c 8c 8d 8h Ks 2d Ah 4s Td Qh", "Qc")
    assert "by regrouping your melds" in text


def test_the_last_throw_ends_the_hand_either_way():
    assert "the hand ends either way" in hint("2c", f"{MELDS} Kc Kd 2c 4d 9h", stock=2)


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


def check_position(seen, played, coin):
    """Any move is argued for against any other: by an adviser, in a tie, and as the clear best."""
    legal, patterns = seen.legal_actions, []
    for best in {played, coin.choice(legal), legal[-1]}:
        others = coin.sample([each for each in legal if each != best], len(legal) - 1)
        gap = coin.choice((0, 0.001, 0.05, 0.05))
        verdict = priced([best, *others], gap, coin) if gap else Verdict(judge="", best=best)
        for rival in (None, *others[:2]):
            patterns += check_pair(seen, verdict, rival)
    return patterns


def check_pair(seen, verdict, rival):
    """The reason, and also each idea that it left unsaid."""
    assert not re.search(r"(?i)\byou|\$", reason(seen, verdict, rival, ("Ann", "Bob")))
    texts = [reason(seen, verdict, rival)]
    if rival is not None:
        pair = Pair(seen, choice(seen, verdict.best), choice(seen, rival), verdict)
        texts += [spoken(idea.text) for idea in ideas(pair)]
    return [pattern for text in texts for pattern in check(seen, verdict, rival, text)]


def check_hands(hands, share):
    """Check that share of the positions, and all near the start or the end of a hand."""
    coin, counts = random.Random(0), Counter(dict.fromkeys(CLAIMS, 0))
    for hand, position in RARE:
        seen = set_up(hand, **position).view
        for best in seen.legal_actions:
            counts.update(check_pair(seen, Verdict(judge="", best=best), None))
        for best, rival in itertools.permutations(seen.legal_actions[-5:], 2):
            counts.update(check_pair(seen, Verdict(judge="", best=best), rival))
    for card in ("9c", "5s"):
        seen = RecordedGame(next(records.parse(DEFENDING.format(card)))).view(0)
        for best, rival in itertools.permutations(seen.legal_actions, 2):
            counts.update(check_pair(seen, Verdict(judge="", best=best), rival))
    for number in range(hands):
        rules = Rules.preset(PRESETS[number % len(PRESETS)])
        rules = dataclasses.replace(rules, throw_back=number % 7 == 6, spades_double=number % 2 > 0)
        env, act = gin_env.env(rules, layoffs="manual"), player(number)
        options = {"scores": [coin.choice((0, 60, 80, 97)) for _ in range(2)]}
        env.reset(
            seed=number, options=options | ({"deck": meld_rich_deck(coin)} if number % 4 else {})
        )
        while not is_over(env) and not env.hands_played:
            seen, played = view(env), act(env.observe(env.agent_selection))
            played = played if played in seen.legal_actions else seen.legal_actions[0]
            late = seen.stock <= 3 or len(seen.events) >= 194 or seen.phase == "layoff"
            if late or 52 <= played < 104 or len(seen.events) <= 2 or coin.random() < share:
                counts.update(check_position(seen, played, coin))
            env.step(played)
    return counts


@pytest.mark.slow
def test_every_sentence_of_a_reason_is_true():
    counts = check_hands(20, share=0.03)
    assert [pattern for pattern, count in counts.items() if not count] == []


@pytest.mark.slow
def test_the_reasons_of_a_real_game_are_true():
    """With search's own figures: the hints, and the marked moves of both seats."""
    with Session("level-2", seed=5, single_hands=True) as session:
        careless, judge = agents.load("level-2"), session.tutor.judge
        while session.save.game.in_hand:
            if session.bot_to_move:
                session.bot_move()
                continue
            situation = Situation.of(session.save.game, 0)
            check(situation.view, judge.advise(situation), None, session.hint().reason)
            session.play(careless.act(situation.observation))
        study = session.study()
        marked = [move for move in study.report().moves if move.grade]
        assert marked
        for move in marked:
            (moment,) = (each for each in moments(study.record) if each.number == move.number)
            verdict, seen = study.verdicts[moment.key], moment.situation.view
            assert move.seat == 1 or move.reason == reason(seen, verdict, move.action)
            check(seen, verdict, move.action, reason(seen, verdict, move.action))


if __name__ == "__main__":
    for pattern, count in check_hands(int(sys.argv[1]), share=0.25).most_common():
        print(f"{count:9,} {pattern}")
