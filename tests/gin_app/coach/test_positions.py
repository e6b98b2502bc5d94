import json
import random

import pytest
from typer.testing import CliRunner

from gin_app.cli import app
from gin_app.coach.positions import analyse_position
from gin_env import InputError, View
from gin_env.core.notation import NAMES

TEN = "5s 6s 7s 8c 8d 8h 2c Ad Kd Qh"


def test_any_position_that_adds_up_is_priced_as_it_was_given():
    coin = random.Random(0)
    for _ in range(40):
        deck, size = coin.sample(NAMES, 52), coin.choice((10, 11))
        pile = deck[11 : 11 + coin.choice((1, 1, 2, 3, 9, 29))]
        took = deck[42 : 42 + coin.choice((0, 0, 1, 2, 10))]
        stock = coin.randint(3 - (size == 11), 42 - size - max(len(pile), len(took)))
        found = analyse_position(deck[:size], pile, they_took=took, stock=stock, budget=1)
        places = {each.card: each.place for each in found.cards}
        for place, cards in (("hand", deck[:size]), ("pile", pile), ("opponent", took)):
            assert {places[card] for card in cards} <= {place}
        assert list(places.values()).count("unseen") == stock + 10 - len(took)
        throws = {each.action for each in found.moves if each.action < 52}
        assert throws == ({View.discard(card) for card in deck[:11]} if size == 11 else set())


def test_the_command_ranks_every_move_and_says_what_it_assumed():
    words = ["analyse", "--hand", f"{TEN} 4s", "--pile", "9c Jc", "--budget", "3000"]
    words += ["--stock", "26", "--scores", "40, 62", "--they-took", "3h"]
    moves = json.loads(CliRunner().invoke(app, [*words, "--json"]).stdout)["moves"]
    chances = [move["win_chance"] for move in moves]
    assert (len(moves), chances) == (11, sorted(chances, reverse=True))
    assert moves[0]["label"] in ("Throw K♦", "Throw Q♥")
    text = CliRunner().invoke(app, [*words, "--cards"]).stdout
    assert "also holds 3 cards" in text
    assert "The score is 40-62" in text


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
        ({"rules": "oklahomer"}, "oklahoma"),
    ],
)
def test_a_position_that_cannot_be_is_refused_with_the_cause(given, message):
    with pytest.raises(InputError, match=message):
        analyse_position(**{"hand": TEN, "pile": "9c", "budget": 1} | given)
