"""Hints and reviews: true, and made from visible cards alone."""

import random
import re

import pytest

import agents
import gin_env
from gin_app.coach.reasons import reason
from gin_app.display.position import choice
from gin_app.display.words import pretty
from gin_app.session import Session
from gin_env import InputError
from gin_env.core.notation import NAMES
from tests.gin_app import scenes
from tests.gin_app.scenes import NEAR_KNOCK, cards_of, play_until
from tests.helpers import Erratic, is_over, view


def after_best_throw(cards, keeping=None):
    return min(gin_env.deadwood(set(cards) - {card}) for card in cards if card != keeping)


def melds_with(card, hand):
    pairs = [(one, other) for one in hand for other in hand if one < other]
    return any(gin_env.deadwood([card, *pair]) == 0 for pair in pairs)


def claims(seen, move):
    """Each kind of claim that a reason may make, with a plain check of what it matched."""
    hand, up = set(seen.hand), seen.upcard
    kept = hand - {move.card}
    unseen = set(NAMES) - hand - set(seen.pile) - set(seen.opponent_holds)

    def cards(text):
        return {card for card in NAMES if pretty(card) in text}

    def with_upcard():
        return after_best_throw(hand | {up}, keeping=up)

    def lost():
        partners = set(seen.loose) - {move.card}
        return {c for c in unseen for p in partners if gin_env.deadwood([c, p, move.card]) == 0}

    def least():
        return min(seen.deadwood_if_thrown(NAMES[a]) for a in seen.legal_actions if a < 52)

    return {
        r"It melds: ([^.]*)": lambda m: up in cards(m) and gin_env.deadwood(cards(m)) == 0,
        r"fall from (\d+ to \d+)": lambda m: m == f"{seen.deadwood} to {with_upcard()}",
        r"not lower your (deadwood)": lambda _: with_upcard() >= seen.deadwood,
        r"bring your deadwood to (\d+)": lambda m: int(m) == with_upcard(),
        r"you could meld ([^.]*)": lambda m: all(melds_with(c, hand | {up}) for c in cards(m)),
        r"makes no (meld)": lambda _: not melds_with(up, hand),
        r"Of the (\d+) cards": lambda m: int(m) == len(unseen),
        r"(\d+) would cut": lambda m: (
            int(m) == sum(after_best_throw(hand | {card}) < seen.deadwood for card in unseen)
        ),
        r"That leaves (\d+)": lambda m: int(m) == gin_env.deadwood(kept),
        r"the least (you) can": lambda _: gin_env.deadwood(kept) == least(),
        r"the least is (\d+)": lambda m: int(m) == least(),
        r"The price: ([^.]*)": lambda m: cards(m) == lost(),
        r"No single (draw)": lambda _: not lost(),
        r"opponent threw the (\S+),": lambda m: (False, "discard", *cards(m)) in seen.events,
        r"(\d+) unseen cards? would give you gin": lambda m: (
            int(m) == sum(after_best_throw(kept | {card}) == 0 for card in unseen)
        ),
    }


def test_a_reason_is_true_of_any_legal_move():
    env, bot, rng, checked = gin_env.env(), Erratic(2), random.Random(0), set()
    env.reset(seed=4)
    while not is_over(env) and env.hands_played < 3:
        seen = view(env)
        for action in rng.sample(seen.legal_actions, min(2, len(seen.legal_actions))):
            move = choice(seen, action)
            text, checks = reason(seen, move), claims(seen, move)
            for pattern, holds in checks.items():
                if match := re.search(pattern, text):
                    assert holds(match[1]), (seen.hand, move, text)
                    checked.add(pattern)
        env.step(bot.act(env.observe(env.agent_selection)))
    assert checked == set(checks)


@pytest.mark.parametrize("adviser", ["sharp", "champion"])
def test_a_hint_ignores_hidden_cards(tmp_path, adviser):
    hints = []
    for theirs in (NEAR_KNOCK[1], "Ac 2c 3c 5s 6s 7s Jd Qd Kh Ks"):
        home = tmp_path / theirs[:2]
        scenes.save(home, (NEAR_KNOCK[0], theirs, "8h"))
        with Session(adviser=adviser, home=home) as session:
            first = session.hint()
            session.play("take")
            hints.append((first, session.hint()))
    assert hints[0] == hints[1]


def test_a_network_gives_its_odds_and_the_chance_of_winning(home):
    scenes.save(home, NEAR_KNOCK, ["A take"])
    with Session() as session:
        hint = session.hint()
        assert hint.move.action == agents.load("champion").act(session._game.observe(0))
    shares = [odds.probability for odds in hint.odds]
    assert (hint.adviser, hint.odds[0].label) == ("Champion", hint.move.label)
    assert shares == sorted(shares, reverse=True)
    assert 0 < sum(shares) < 1.001
    assert 0 < hint.win_chance < 1


def test_a_script_gives_a_move_and_a_reason(home):
    scenes.save(home, NEAR_KNOCK)
    with Session(adviser="sharp") as session:
        hint = session.hint()
    assert (hint.move.label, hint.odds, hint.win_chance) == ("Take 8♥", (), None)
    assert hint.reason == (
        "It melds: 6♥ 7♥ 8♥. After your throw, your deadwood can fall from 25 to 2."
    )


def test_a_review_opens_both_hands_and_marks_what_the_adviser_would_change(home):
    moves = ["A take", "A knock 2d", "B layoff 9h", "B done"]
    scenes.save(home, NEAR_KNOCK, moves)
    with Session(adviser="sharp") as session:
        session.next_hand()
        steps = session.review()
        with pytest.raises(InputError, match="from 1 to 1, not 2"):
            session.review(2)  # It is being played.
    assert [cards_of(hand) for hand in steps[0].hands] == [set(h.split()) for h in NEAR_KNOCK[:2]]
    assert [(step.text, step.instead and step.instead.move.label) for step in steps] == [
        ("You took 8♥.", None),
        ("You knocked, throwing 2♦.", "Knock, throwing K♣"),
        ("Steady laid off 9♥.", None),
        ("Steady finished laying off.", "Lay off 10♥"),
    ]


def test_the_order_of_layoffs_is_no_mistake(home):
    moves = [*scenes.KNOCKED, "A layoff 9c", "A layoff 5c", "A layoff 6c", "A done"]
    scenes.save(home, scenes.LAYING_OFF, moves, dealer="A")
    with Session(adviser="sharp") as session:
        assert [step.instead for step in session.review()] == [None] * 6


def test_the_champion_agrees_with_its_own_play():
    with Session("champion", seed=1, single_hands=True) as session:
        play_until(session, "game_over")
        steps = session.review()
    assert len(steps) > 2
    assert not any(step.instead for step in steps)
