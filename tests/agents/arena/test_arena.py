import dataclasses

import numpy as np
import pytest

import agents
from agents.arena import matches as arena
from agents.arena.intervals import paired_interval
from agents.arena.matches import Match, play_batch
from agents.scripted.levels import Scripted
from gin_env import IllegalActionError, InputError, Rules
from gin_env.core.chance import Purpose
from tests.custom_agents import Copycat, Whimsical


def deals(agent="beginner", opponent="gentle", batch=range(8), **terms):
    """By (game, hand): the deck and the dealer."""
    seen = {}

    def note(games, tables):
        for table in tables:
            game = games[table]
            seen[batch[table], game.hands_played - 1] = tuple(game.deck), game.dealer

    match = Match(size=batch.stop, rules=Rules(), **terms)
    play_batch(Scripted(agent), Scripted(opponent), match, batch, note)
    return seen


def decks(**terms):
    return {key: deck for key, (deck, _) in deals(**terms).items()}


def test_a_pair_shares_every_deal_and_no_other_game_has_them():
    dealt = decks()
    by_pair = {(game // 2, hand): deck for (game, hand), deck in dealt.items()}
    assert all(deck == by_pair[game // 2, hand] for (game, hand), deck in dealt.items())
    assert len(set(dealt.values())) == len(by_pair) > 12


def test_the_agent_deals_first_in_one_game_of_each_pair():
    dealt = deals()
    agent_deals = [dealt[game, 0][1] == game % 2 for game in range(8)]
    assert [sum(agent_deals[game : game + 2]) for game in range(0, 8, 2)] == [1] * 4


def test_deals_do_not_depend_on_who_plays_or_on_the_batch():
    dealt, others = decks(), decks(agent="sharp", opponent="random", batch=range(4, 8))
    shared = dealt.keys() & others.keys()
    assert len(shared) > 8
    assert all(dealt[key] == others[key] for key in shared)


def test_each_purpose_and_seed_has_deals_of_its_own():
    dealt = [set(decks(purpose=each, seed=seed).values()) for each in Purpose for seed in (0, 1)]
    assert len(set().union(*dealt)) == sum(map(len, dealt))


def test_an_evaluation_uses_the_evaluation_deals():
    assert arena.match_of(games=2, hands=None, rules="eaai", seed=0).purpose == Purpose.EVALUATION


@pytest.mark.parametrize("level", ["gentle", "sharp"])
def test_mirroring_makes_an_agent_draw_exactly_level_with_itself(level):
    result = agents.evaluate(level, level, games=40)
    assert result.wins == result.losses > 0
    assert result.points_per_hand == result.opponent_points_per_hand


def test_swapping_the_agents_swaps_the_result():
    one, other = (
        agents.evaluate(*pair, games=60) for pair in [("sharp", "gentle"), ("gentle", "sharp")]
    )
    assert (one.wins, one.points_per_hand) == (other.losses, other.opponent_points_per_hand)
    assert one.shares == other.opponent_shares
    assert one.wins > one.losses


def test_the_batch_size_changes_nothing():
    match, players = (
        Match(size=21, rules=Rules(), batch_size=4, adjust="quick"),
        (Scripted("gentle"), Scripted("random")),
    )
    tallies = [play_batch(*players, match, batch) for batch in match.batches()]
    assert arena.summarise("random", tallies) == agents.evaluate("gentle", "random", games=21)
    assert [len(tally.results) for tally in tallies] == [4, 4, 4, 4, 4, 1]


def test_drawn_hands_count_as_played_and_the_shares_add_up():
    result = agents.evaluate("patient", "patient", hands=600, rules="standard")
    drawn = result.played - result.wins - result.losses
    assert result.shares["draw"] == pytest.approx(drawn / 600)
    assert drawn > 0
    assert result.hands == result.played
    assert result.win_rate == result.wins / 600
    assert sum(result.shares.values()) == pytest.approx((result.wins + drawn) / 600)
    assert result.shares["gin"] > result.shares["knock"] > result.shares["undercut"]


def test_truncated_games_are_counted_and_have_no_winner():
    result = agents.evaluate("random", "random", games=2, rules=Rules(knock_limit=0))
    assert (result.truncated, result.wins, result.losses, result.hands) == (2, 0, 0, 500)


@pytest.mark.parametrize(
    "chances",  # Of winning neither, one and both games of a pair.
    [(0.25, 0.5, 0.25), (0.08, 0.8, 0.12), (0.4, 0.1, 0.5), (0.003, 0.094, 0.903)],
)
def test_the_interval_covers_the_true_rate_95_times_in_100(chances):
    rng, rate = np.random.default_rng(0), chances[1] / 2 + chances[2]
    samples = np.array([[0, 0], [1, 0], [1, 1]])[rng.choice(3, (2000, 200), p=chances)]
    covered = [low <= rate <= high for low, high in map(paired_interval, samples.reshape(2000, -1))]
    assert 0.93 <= np.mean(covered) <= 0.97


@pytest.mark.parametrize("wins", [[1], [0], [1, 0], [1] * 100, [0] * 100, [1, 0] * 50, [1, 1, 0]])
def test_the_interval_has_width_when_nothing_varies(wins):
    low, high = paired_interval(np.array(wins))
    assert 0 <= low <= np.mean(wins) <= high <= 1
    assert high - low > 0.05


def test_a_users_class_fares_exactly_as_the_level_that_it_copies():
    expected = agents.evaluate("steady", "gentle", games=4)
    assert agents.evaluate("tests.custom_agents:Copycat", "gentle", games=4) == expected
    result = agents.evaluate("gentle", Copycat, games=4)
    assert dataclasses.replace(result, opponent="steady") == agents.evaluate(
        "gentle", "steady", games=4
    )


def test_each_game_of_each_match_gets_a_new_agent(monkeypatch):
    monkeypatch.setattr(Whimsical, "built", [])
    player, match = agents.loading.find_player(Whimsical), Match(size=4, rules=Rules(target=30))
    first, again = (arena.play_match(player, Scripted("beginner"), match) for _ in range(2))
    assert (len(Whimsical.built), len(set(Whimsical.built))) == (8, 4)
    assert first == again


@pytest.mark.parametrize(("name", "move"), [("Cheat", r"107 \(big gin\)"), ("Silent", "None")])
def test_an_illegal_move_is_reported_with_the_agents_name_and_the_position(name, move):
    message = (
        rf"tests.custom_agents:{name}: Illegal action {move}\. Legal actions: 104 .*"
        r"offer phase, hand (\w\w ?){10}, upcard \w\w, 31 in the stock"
    )
    with pytest.raises(IllegalActionError, match=message):
        agents.evaluate("beginner", f"tests.custom_agents:{name}", games=2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"agent": "sharpe"}, "Did you mean 'sharp'"),
        ({"agent": ""}, "Unknown agent"),
        ({"agent": 3}, "An agent is a name"),
        ({"agent": "missing.safetensors"}, "no checkpoint at missing.safetensors"),
        ({"opponent": "no_such_module:Agent"}, "Cannot import no_such_module:Agent"),
        ({"opponent": "tests.custom_agents:Nobody"}, "has no attribute 'Nobody'"),
        ({"opponent": "tests.custom_agents:Seedless"}, r"Cannot build .*Seedless\(seed="),
        ({"rules": "clasic"}, "Did you mean 'classic'"),
        ({"games": 0}, "games must be a whole number from 1"),
        ({"games": 10**12}, "to 10,000,000"),
        ({"hands": 2.5}, "hands must be a whole number"),
        ({"games": 2, "hands": 2}, "not both"),
        ({"seed": -1}, "seed must be"),
    ],
)
def test_a_mistake_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        agents.evaluate(**{"agent": "beginner", "opponent": "gentle", **arguments})
