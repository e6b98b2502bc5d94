"""Are the sampled hands like the true ones? python -m measurements.worlds [POSITIONS]"""

import itertools
import sys

import numpy as np

import agents
from gin_env import deadwood
from measurements.positions import mean_and_interval, positions

WORLDS = 32


def measure(opponent: str, size: int) -> None:
    late = (
        position
        for position in positions([("champion", opponent)], share=0.25, seed=2026)
        if sum(event.move == "discard" for event in position.view.events) >= 8
    )
    sample = list(itertools.islice(late, size))
    truth = np.array([deadwood(position.opponent_hand) for position in sample])
    print(f"{opponent}: true deadwood {truth.mean():.1f}, could knock {(truth <= 10).mean():.1%}")
    for belief in (None, "champion"):
        drawn, right = [], []
        for seed, (observation, view, theirs) in enumerate(sample):
            worlds = agents.sample_worlds(observation, WORLDS, seed=seed, belief=belief)
            hands = [world.opponent_hand for world in worlds]
            drawn.append([deadwood(hand) for hand in hands])
            hidden = set(theirs) - set(view.opponent_holds)
            right += [len(hidden.intersection(hand)) / len(hidden) for hand in hands if hidden]
        means, knocks = np.mean(drawn, axis=1), np.mean(np.less_equal(drawn, 10), axis=1)
        print(
            f"  belief={belief}: deadwood {means.mean():.1f} "
            f"(off by {mean_and_interval(means - truth)}), could knock {knocks.mean():.1%} "
            f"(off by {mean_and_interval(100 * (knocks - (truth <= 10)))}), "
            f"error a position {np.abs(means - truth).mean():.1f}, "
            f"hidden cards right {np.mean(right):.0%}"
        )


if __name__ == "__main__":
    for name in ("champion", "sharp"):
        measure(name, int(sys.argv[1]) if sys.argv[1:] else 3000)
