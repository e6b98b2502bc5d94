import collections
import itertools

import numpy as np
import pytest

import agents
import gin_env
from agents.search.belief import BELIEF_FILE
from agents.shipped import shipped
from gin_env import InputError, View, deadwood
from gin_env.envs.observation import LAYOUT, decode
from measurements.positions import positions
from tests.agents.search.scenes import every_position, to_throw
from tests.helpers import PLAYERS, action, play, view


def test_a_world_shows_each_seat_just_what_it_saw_in_every_phase():
    phases, opinions = set(), itertools.cycle([None, None, "champion"])
    for env in every_position(7):
        for seat in PLAYERS:
            seen = env.observe(seat)
            world = agents.sample_worlds(seen, 1, belief=next(opinions))[0]
            copy = world.env()
            for part, array in copy.observe("player_0").items():
                assert (array == seen[part]).all()
            assert view(copy, "player_1").hand == world.opponent_hand
            other = view(env, PLAYERS[seat == "player_0"])
            assert view(copy, "player_1").earlier_hands == other.earlier_hands
            assert len(world.stock) == view(env, seat).stock
            phases.add((view(env, seat).phase, view(env, seat).my_move))
    assert len(phases) == 8


def test_a_world_can_be_played_on_as_an_env_and_draws_from_its_stock():
    world = agents.sample_worlds(to_throw(), 1)[0]
    env = play(world.env(), "Kh, draw")
    assert view(env).drawn == world.stock[0]
    sharp = agents.load("sharp")
    while not env.terminations["player_0"]:
        env.step(sharp.act(env.observe(env.agent_selection)))
    assert max(env.final_count.totals) >= 100
    assert view(world.env()).phase == "discard"


def test_with_no_belief_every_unseen_card_is_as_likely_in_the_hand_and_on_top_of_the_stock():
    worlds = agents.sample_worlds(to_throw(), 3900, belief=None)
    held = collections.Counter(card for world in worlds for card in world.opponent_hand)
    on_top = collections.Counter(world.stock[0] for world in worlds)
    assert held.pop("7s") == 3900
    assert len(held) == len(on_top) == 39
    assert max(abs(times - 900) for times in held.values()) < 4 * 26
    assert max(abs(times - 100) for times in on_top.values()) < 4 * 10


def test_a_card_that_they_took_is_believed_likelier_to_be_melded():
    def melded_share(opinion):
        worlds = agents.sample_worlds(to_throw(), 100, belief=opinion)
        return np.mean(["7s" not in view(world.env(), "player_1").loose for world in worlds])

    assert melded_share("champion") > 1.4 * melded_share(None)


def test_the_chains_draw_each_hand_as_often_as_its_score_says(tmp_path):
    """With a bonus of log 3 for each ace, and nothing else, the number of aces held is known."""
    weights = {name: np.zeros(shape, np.float32) for name, shape in BELIEF_FILE.shapes.items()}
    weights["by_card"][13] = np.log(3)  # A hidden ace, after their first turn.
    worlds = agents.sample_worlds(to_throw(), 3000, belief=BELIEF_FILE.write(tmp_path, weights))
    aces = [sum(card[0] == "A" for card in world.opponent_hand) for world in worlds]
    ways = np.array([94143280, 3 * 30260340 * 3, 3 * 8347680 * 9, 1947792 * 27])  # C(36, 9 - k)...
    assert np.bincount(aces) / 3000 == pytest.approx(ways / ways.sum(), abs=0.03)


@pytest.mark.slow
def test_late_in_the_champions_games_the_sampled_hands_have_the_true_deadwood():
    late = (p for p in positions([("champion-2", "champion-2")], 0.3, 0) if p.view.stock < 24)
    gaps = [
        np.mean([deadwood(w.opponent_hand) for w in agents.sample_worlds(p.observation, 8)])
        - deadwood(p.opponent_hand)
        for p in itertools.islice(late, 800)
    ]
    assert abs(np.mean(gaps)) < 1.5


@pytest.mark.slow
def test_it_seldom_gives_sharp_a_hand_that_he_would_have_knocked_with():
    late = (p for p in positions([("champion-2", "sharp")], 0.3, 0) if p.view.stock < 24)
    could_knock = [
        deadwood(world.opponent_hand) <= 10
        for position in itertools.islice(late, 600)
        for world in agents.sample_worlds(position.observation, 8)
    ]
    assert np.mean(could_knock) < 0.115  # With no eye for habits, 0.145.


def test_a_seed_repeats_and_more_worlds_only_add_to_the_end():
    def drawn(number, seed):
        worlds = agents.sample_worlds(to_throw(), number, seed=seed)
        return [(world.opponent_hand, world.stock) for world in worlds]

    assert drawn(70, 1)[:40] == drawn(40, 1) != drawn(40, 2)


@pytest.mark.parametrize("opponent", ["sharp", "champion", "examples.custom_agent:Greedy"])
def test_a_rollout_ends_as_the_same_agents_end_the_hand_in_that_worlds_env(opponent):
    worlds = agents.sample_worlds(to_throw(), 6)
    rollouts = worlds.roll_out(action("Kh"), "steady", opponent)
    seats = dict(zip(PLAYERS, map(agents.load, ["steady", opponent]), strict=True))
    for world, points, outcome in zip(worlds, rollouts.points, rollouts.outcomes, strict=True):
        env = play(world.env(), "Kh")
        while not env.hands_played:
            env.step(seats[env.agent_selection].act(env.observe(env.agent_selection)))
        mine, theirs = view(env, "player_0").scores
        assert (mine - theirs, env.last_hand.outcome) == (points, outcome)
    assert (np.sign(rollouts.win_chances - 0.5) == np.sign(rollouts.points)).all()


def test_mistakes_are_named(tmp_path):
    seen = to_throw()
    with pytest.raises(InputError, match="n must be a whole number from 1"):
        agents.sample_worlds(seen, 0)
    with pytest.raises(InputError, match="belief must be 'champion', None or"):
        agents.sample_worlds(seen, 1, belief="sharp")
    with pytest.raises(InputError, match="is not a gin-belief file"):
        agents.sample_worlds(
            seen, 1, belief=shipped("checkpoints/search", ".safetensors")["hand-results"]
        )
    with pytest.raises(gin_env.IllegalActionError, match="Legal actions"):
        agents.sample_worlds(seen, 1).roll_out(View.DRAW)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path, weights: path.write_bytes(path.read_bytes()[:500]), "cut off"),
        (lambda path, w: BELIEF_FILE.write(path.parent, w, version=3), "newer release"),
        (lambda path, w: BELIEF_FILE.write(path.parent, w | {"by_hand": np.ones(3)}), "damaged"),
        (lambda path, w: BELIEF_FILE.write(path.parent, {"by_hand": w["by_hand"]}), "damaged"),
    ],
)
def test_a_damaged_belief_file_is_refused(tmp_path, damage, message):
    path = BELIEF_FILE.write(tmp_path, weights := BELIEF_FILE.read())
    damage(path, weights)
    with pytest.raises(InputError, match=message):
        agents.sample_worlds(to_throw(), 1, belief=path)


def test_an_observation_with_a_number_changed_is_refused_or_gives_worlds_that_agree_with_it():
    rng, refused = np.random.default_rng(0), 0
    parts = [LAYOUT[name] for name in ("draws", "throws", "stock", "passes", "pile", "layoffs")]
    for env in every_position(8):
        vector, part = env.observe(env.agent_selection)["observation"], rng.choice(parts)
        vector[rng.integers(part.start, min(part.stop, part.start + 6))] = rng.choice(
            [0, 1, 9, 53, 54]
        )
        try:
            world = agents.sample_worlds(vector, 2)[1]
        except InputError:
            refused += 1
        else:
            assert decode(world.env().observe("player_0")).tobytes() == decode(vector).tobytes()
    assert refused > 50
