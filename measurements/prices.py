"""How close are a network's prices to a long search's?

    python -m measurements.prices [POSITIONS [NETWORK ...]]

The positions are those in which Sharp or Level 4 played another move than `champion-2` would. The
price of that move comes from a long search, with a seed of its own. It is compared with the price
by each network's values alone, as in `gin report`, and by a hint's search with that network, as in
a review. All figures are percentage points of the chance of winning.
"""

import sys

import numpy as np

import agents
from agents.loading import find_player
from gin_app.coach.prices import BUDGET, grade_of
from gin_env.core.engine import LAYING_OFF
from gin_env.envs.observation import decode, decode_all
from measurements.positions import decisions_of, mean_and_interval

PLAYERS = ("sharp", "level-4")
LONG_BUDGET, LONG_NETWORK = 100_000, "champion-3"
POSITIONS_A_GAME = 5  # Each game has several times as many to choose from.


def doubtful_moves(number):
    found = []
    for name in PLAYERS:
        vectors, masks, actions = decisions_of(name, number // POSITIONS_A_GAME + 1)
        sights, rows = decode_all(vectors), np.arange(len(actions))
        usual = find_player("champion-2").choose(sights, rows, rows)
        for row in rows[(usual != actions) & (sights["phase"] != LAYING_OFF)]:
            found.append(({"observation": vectors[row], "action_mask": masks[row]}, actions[row]))
    return [found[at] for at in np.random.default_rng(0).permutation(len(found))[:number]]


def by_search(observation, action, **how):
    """The move's price, and its standard error."""
    values = agents.analyse(observation, keep=action, **how)
    played = next(each for each in values if each.action == action)
    return values[0].win_chance - played.win_chance, played.error


def by_values(observation, action, network):
    values = network.values(decode(observation))
    return max(values[network.advise(observation).moves[0][0]] - values[action], 0)


def main(number, names):
    if lacking := [name for name in names if not getattr(find_player(name), "knows_values", False)]:
        sys.exit(f"{lacking[0]} has no trained values.")
    moves = doubtful_moves(number)
    long = [by_search(*each, agent=LONG_NETWORK, budget=LONG_BUDGET, seed=1) for each in moves]
    truth, first = 100 * np.array(long)[:, 0], {}
    print(f"{len(moves)} moves, whose mean price by a long search is {mean_and_interval(truth, 2)}")
    for name in names:
        network = find_player(name)
        searched = [by_search(*each, agent=name, budget=BUDGET) for each in moves]
        prices = {
            "values": 100 * np.array([by_values(*each, network) for each in moves]),
            "search": 100 * np.array(searched)[:, 0],
        }
        for how, price in prices.items():
            errors = np.abs(price - truth)
            beside = errors - first.setdefault(how, errors)
            print(
                f"{name} by {how}: mean price {price.mean():.2f}, mean error "
                f"{mean_and_interval(errors, 2)}, less {names[0]}'s {mean_and_interval(beside, 2)}"
            )
        marked = np.array([grade_of(*each, in_points=False) is not None for each in searched])
        confirmed = (truth[marked] > 0).sum()
        print(f"{name} marks {marked.sum()}; the long search finds {confirmed} of them worse too")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200, sys.argv[2:] or ["champion"])
