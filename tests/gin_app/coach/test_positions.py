import json
import random

import numpy as np
import pytest
from typer.testing import CliRunner

import gin_env
from gin_app.cli import app
from gin_app.coach.hidden_cards import worlds
from gin_app.coach.positions import playable, set_up
from gin_app.study import analyse_position
from gin_env import InputError, View
from gin_env.core.notation import NAMES
from gin_env.records.game import RecordedGame
from tests.helpers import Erratic, is_over, view

TEN = "5s 6s 7s 8c 8d 8h 2c Ad Kd Qh"


def test_any_position_that_adds_up_is_priced_as_it_was_given():
    coin = random.Random(0)
    for _ in range(40):
        deck, size = coin.sample(NAMES, 52), coin.choice((10, 11))
        pile = deck[11 : 11 + coin.choice((1, 1, 2, 3, 9, 29))]
        took = deck[42 : 42 + coin.choice((0, 0, 1, 2, 10))]
        stock = coin.randint(3 - (size == 11), 42 - size - len(pile))
        found = analyse_position(deck[:size], pile, they_took=took, stock=stock, budget=1)
        places = {each.card: each.place for each in found.cards}
        for place, cards in (("hand", deck[:size]), ("pile", pile), ("opponent", took)):
            assert {places[card] for card in cards} <= {place}
        assert list(places.values()).count("unseen") == 52 - size - len(pile) - len(took)
        throws = {each.action for each in found.moves if each.action < 52}
        assert throws == ({View.discard(card) for card in deck[:11]} if size == 11 else set())


def test_the_command_ranks_every_move_and_says_what_it_assumed():
    words = [
        "analyse",
        "--hand",
        "[5♠ 6♠ 7♠] [8♣ 8♦ 8♥] 2c;Ad / Kd ♥Q 4♠*",
        "--pile",
        "9c Jc",
        "--budget",
        "3000",
    ]
    words += ["--stock", "26", "--scores", "40-62", "--they-took", "3h"]
    moves = json.loads(CliRunner().invoke(app, [*words, "--json"]).stdout)["moves"]
    chances = [move["win_chance"] for move in moves]
    assert (len(moves), chances) == (11, sorted(chances, reverse=True))
    assert moves[0]["label"] in ("Throw K♦", "Throw Q♥")
    text = CliRunner().invoke(app, [*words, "--cards"]).stdout
    assert "also holds 3 cards" in text
    assert "The score is 40-62" in text


@pytest.mark.parametrize("seed", range(8))
def test_a_real_position_can_be_stated_with_all_that_makes_a_move_legal(seed):
    rules, coin = "oklahoma:spades_double=yes", random.Random(seed)
    env, bot = gin_env.env(rules, "hand"), Erratic(seed)
    env.reset(seed=seed)
    while not is_over(env):
        seen = view(env)
        remembered = [card for card in seen.pile[:-1] if coin.random() < seed % 2 + 0.3]
        if len(seen.events) > 3:
            given = set_up(
                sorted(seen.hand, key=lambda card: card == seen.drawn),
                [*remembered, *seen.pile[-1:]],
                seen.opponent_holds,
                seen.stock,
                rules=rules,
                first_upcard=seen.first_upcard,
                took=seen.events[-1][:2] == (True, "take"),
            )
            for stated in (given.view, RecordedGame(playable(given, seed)).view(0)):
                for fact in ("legal_actions", "hand", "stock", "knock_limit", "first_upcard"):
                    assert getattr(stated, fact) == getattr(seen, fact)
                assert set(stated.opponent_holds) >= set(seen.opponent_holds)
        env.step(bot.act(env.observe(env.agent_selection)))


def test_the_command_takes_the_first_upcard_and_a_pickup():
    words = ["analyse", "--hand", "5s 6s 7s 8c 8d 8h 2h 3h 4h 6c 3d", "--pile", "9c Jc", "--json"]
    words += ["--rules", "oklahoma", "--budget", "1", "--first-upcard"]

    def knocks(*more):
        moves = json.loads(CliRunner().invoke(app, [*words, *more]).stdout)["moves"]
        return {move["label"][-2:] for move in moves if move["label"].startswith("Knock")}

    assert (knocks("7d"), knocks("5d"), knocks("2h")) == ({"6♣", "3♦"}, {"6♣"}, set())
    assert knocks("7d", "--took") == {"6♣"}


def test_a_rule_that_does_not_apply_is_said_not_to():
    found = analyse_position(TEN, "9c", rules="oklahoma:knock_limit=3", budget=1)
    assert "'knock limit 3' has no effect" in " ".join(found.assumed)


def test_a_forgotten_card_may_be_any_that_was_not_named():
    given = set_up(TEN, "9c", stock=12)
    piles = worlds(given, 640)["pile"]
    shares = [(piles >> at & 1).mean() for at, c in enumerate(NAMES) if c not in f"{TEN} 9c"]
    assert 0.15 < min(shares) < max(shares) < 0.8  # Each should be 19 in 41.
    assert given.view.pile == ("?",) * 19 + ("9c",)


@pytest.mark.slow
def test_a_late_knock_is_worth_its_mean_over_the_piles_that_there_may_be():
    hand, coin = "5s 6s 7s 8c 8d 8h 2h 3h 4h 7d Kd", random.Random(1)
    spare = [card for card in NAMES if card not in f"{hand} 9c"]

    def knock(pile, **more):
        moves = analyse_position(hand, [*pile, "9c"], **more).moves
        return next(move.win_chance for move in moves if move.action == View.knock("Kd"))

    each = [knock(coin.sample(spare, 20), budget=1000) for _ in range(40)]
    assert knock([], stock=10, budget=40_000) == pytest.approx(np.mean(each), abs=0.03)


def test_the_first_upcard_can_have_been_taken():
    found = analyse_position(f"{TEN} 4s", stock=31, budget=1)
    assert View.discard("4s") not in [each.action for each in found.moves]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"hand": "As 2s"}, "10 cards for a draw or 11 for a throw, not 2"),
        ({"pile": ""}, "give the pile"),
        ({"pile": "9c 5s"}, "5s appears twice"),
        ({"they_took": "9x"}, "Unknown card"),
        ({"stock": 2}, "from 3 to 31"),
        ({"pile": "9c Tc", "stock": 31}, "at most 30"),
        ({"scores": (100, 0)}, "from 0 to 99"),
        ({"scores": (1,)}, "two numbers"),
        ({"took": True}, "give all eleven cards"),
        ({"hand": f"{TEN} 4s", "first_upcard": "4s"}, "cannot have just drawn it"),
        ({"rules": "oklahomer"}, "oklahoma"),
    ],
)
def test_a_position_that_cannot_be_is_refused_with_the_cause(given, message):
    with pytest.raises(InputError, match=message):
        analyse_position(**{"hand": TEN, "pile": "9c", "budget": 1} | given)
