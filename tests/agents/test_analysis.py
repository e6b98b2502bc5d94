import itertools

import numpy as np
import pytest

import agents
from agents.search.rollouts import ROLLOUT_NETWORK
from gin_env import InputError, Rules, View
from measurements.positions import positions
from tests.agents.search.scenes import MINE, NEARLY_GIN, every_position, to_throw
from tests.helpers import action, dealt, legal, play


def by_action(values):
    return {value.action: value for value in values}


def test_every_legal_move_is_valued_in_every_phase_best_first():
    for env in itertools.islice(every_position(8), 0, None, 7):
        values = agents.analyse(env.observe(env.agent_selection), budget=1)
        assert sorted(value.action for value in values) == legal(env)
        chances = [value.win_chance for value in values]
        assert [1, *chances, 0] == sorted([1, *chances, 0], reverse=True)
        assert values[0].error == 0
        assert all(0 <= value.error < 0.3 for value in values)
        assert all(sum(value.endings.values()) == pytest.approx(1) for value in values)


def test_a_seed_repeats():
    first = agents.analyse(to_throw(), seed=3, budget=3000)
    assert agents.analyse(to_throw(), seed=3, budget=3000) == first
    assert agents.analyse(to_throw(), seed=4, budget=3000) != first


def test_close_moves_get_more_worlds_and_the_budget_is_kept():
    values = agents.analyse(to_throw(), budget=20_000)
    assert values[0].action in map(action, ("Ks", "Kh", "Jh", "9c", "9d"))
    assert values[0].worlds >= 4 * by_action(values)[action("2s")].worlds
    assert 10_000 < values.work < 21_000


def test_a_kept_move_is_played_in_every_world():
    values = agents.analyse(to_throw(), keep=action("2s"))
    assert by_action(values)[action("2s")].worlds == max(value.worlds for value in values)


def test_gin_that_ends_the_game_is_certain():
    values = agents.analyse(to_throw(NEARLY_GIN, "9s", scores=(90, 10)), budget=3000)
    assert (values[0].action, values[0].win_chance) == (action("knock Kh"), 1)
    assert (values[0].endings["gin"], values[0].taken) == (1, None)


@pytest.mark.parametrize("seed", range(3))
def test_knocks_that_come_to_the_same_have_the_same_value(seed):
    seen = to_throw(NEARLY_GIN, "Kd", scores=(96, 86))
    values = by_action(agents.analyse(seen, seed=seed))
    one, other = values[action("knock Kh")], values[action("knock Kd")]
    assert (one.win_chance, one.worlds) == (other.win_chance, other.worlds)


def test_a_long_lead_in_a_long_game_is_nearly_certain():
    for scores, won, chance in [((900, 0), (30, 0), 1), ((0, 900), (0, 30), 0)]:
        seen = to_throw(rules=Rules(target=1000), scores=scores, won=won)
        assert agents.analyse(seen, budget=1)[0].win_chance == pytest.approx(chance, abs=0.001)


def test_layoffs_are_valued_exactly_and_a_single_hand_in_points():
    knocker, defender = "As 2s 3s 4c 4d 4h 9c 9d 9h 5d", "4s 5s 9s Ac 2c 3c Td Jd Qd Ah"
    env = dealt(knocker, defender, "Kh", "Ks", layoffs="manual", episode="hand")
    values = agents.analyse(
        play(env, "pass, pass, draw, knock Ks").observe("player_1"), by="points"
    )
    points = {value.action: value.points for value in values}
    assert points == {action("4s"): 29, action("9s"): 29, action("done"): -14}
    assert [(v.win_chance, v.error, v.points_error) for v in values][1:] == [(1, 0, 0), (0, 0, 0)]
    assert [values[0].endings["undercut"], values[2].endings["opponent_knock"]] == [1, 1]
    assert {card for card, share in values.opponent_holds.items() if share} == set(knocker.split())


@pytest.mark.slow
def test_the_reasons_are_those_of_plain_rollouts():
    seen = to_throw(stock="8s")
    values = agents.analyse(seen, budget=60_000)
    worlds, champion = agents.sample_worlds(seen, 1500, seed=1), agents.load("champion")
    assert values.opponent_holds["7s"] == 1
    assert sum(values.opponent_holds.values()) == pytest.approx(10)
    held = np.mean(["6s" in world.opponent_hand for world in worlds])
    assert values.opponent_holds["6s"] == pytest.approx(held, abs=0.1)

    replies = [champion.act(play(w.env(), "8s").observe("player_1")) for w in worlds[:200]]
    assert by_action(values)[action("8s")].taken == pytest.approx(
        replies.count(View.TAKE) / 200, abs=0.2
    )
    assert by_action(values)[action("8s")].taken > 3 * by_action(values)[action("Kh")].taken

    full = worlds.roll_out(values[0].action, ROLLOUT_NETWORK)
    gins = np.mean((np.array(full.outcomes) == "gin") & (full.points > 0))
    assert values[0].endings["gin"] == pytest.approx(gins, abs=0.06)
    assert values[0].points == pytest.approx(full.points.mean(), abs=3)
    assert values[0].win_chance == pytest.approx(full.win_chances.mean(), abs=0.02)


@pytest.mark.slow
def test_the_stated_errors_cover_the_gaps_that_full_rollouts_find():
    surprises = []
    for seen, view, _ in itertools.islice(positions([("champion", "sharp")], 0.1, 0), 20):
        if len(view.legal_actions) > 1:
            best, second, *_ = agents.analyse(seen, budget=10_000)
            worlds = agents.sample_worlds(seen, 1024, seed=1)
            # Search has the champion make the throw that follows a draw, so this check must too.
            player = ROLLOUT_NETWORK if view.phase == "discard" else "champion"
            gaps = np.subtract(
                *(worlds.roll_out(m.action, player).win_chances for m in (best, second))
            )
            error = np.hypot(second.error, gaps.std() / 32) + 1e-6
            surprises.append((best.win_chance - second.win_chance - gaps.mean()) / error)
    assert np.sqrt(np.mean(np.square(surprises))) < 1.6


def test_mistakes_are_named():
    with pytest.raises(InputError, match="not this seat's turn"):
        agents.analyse(dealt(MINE).observe("player_1"))
    with pytest.raises(InputError, match="budget must be a whole number"):
        agents.analyse(to_throw(), budget=0.5)
    with pytest.raises(InputError, match="Did you mean 'points'"):
        agents.analyse(to_throw(), by="point")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("pair", "most_stock"),
    [(("patient", "random"), 4), (("level-1", "gentle"), 8), (("champion-2", "sharp"), 31)],
)
def test_a_draws_chance_is_the_mean_of_the_best_chances_that_follow_it(pair, most_stock):
    def best_after(world, move):
        (env := world.env()).step(move)
        return agents.analyse(env.observe("player_0"), budget=2000)[0].win_chance

    drawing = (p for p in positions([pair], 0.5, 0) if View.TAKE in p.view.legal_actions)
    for observation, *_ in itertools.islice((p for p in drawing if p.view.stock <= most_stock), 6):
        for value in agents.analyse(observation, budget=20_000):
            if value.action != View.PASS:
                worlds = agents.sample_worlds(observation, 32 if value.action == View.DRAW else 3)
                after = [best_after(world, value.action) for world in worlds]
                noise = 3 * np.std(after) / len(after) ** 0.5
                assert value.win_chance == pytest.approx(np.mean(after), abs=0.05 + noise)


class Counted:
    """Plays as Steady, and keeps count of its instances that have not been closed."""

    made = still_open = 0

    def __init__(self, seed):
        self.act = agents.load("steady").act
        Counted.made += 1
        Counted.still_open += 1

    def close(self):
        Counted.still_open -= 1


@pytest.mark.parametrize(
    "search",
    [
        lambda seen: agents.analyse(seen, budget=1, agent=Counted),
        lambda seen: agents.sample_worlds(seen, 3).roll_out(agent=Counted),
        lambda seen: agents.sample_worlds(seen, 3).roll_out(agent="sharp", opponent=Counted),
    ],
)
def test_a_class_that_plays_the_rollouts_is_closed_afterwards(search):
    Counted.made = Counted.still_open = 0
    search(to_throw())
    assert Counted.made > 0 == Counted.still_open
