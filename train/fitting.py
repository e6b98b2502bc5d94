"""Remaking search's stored parts, from the trainer's tables with a fixed player at them.

python -m train.fitting OUT [--only PART] [--player AGENT] [--vs AGENTS] [--hands N] [--seed N]
"""

import argparse
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from agents.loading import find_player
from agents.networks.building import stored_weights
from agents.networks.checkpoint import Arrays
from agents.networks.model import seeded
from agents.search.belief import BELIEF_FILE
from agents.search.payoffs import HAND_RESULTS_FILE, KNOCK_LIMITS, margin_of
from agents.search.rollouts import ROLLOUT_NETWORK
from agents.search.stored import StoredPart
from agents.search.value_network import VALUE_NETWORK_FILE
from gin_env.common.errors import InputError, one_of, whole_number
from gin_env.core.chance import derive
from gin_env.core.rules import PRESETS
from gin_env.core.scoring import NOBODY
from train.config.checks import validate
from train.config.opponents import find_opponent
from train.config.schema import SELF
from train.learning.belief import BeliefModel
from train.learning.league import kind_of
from train.learning.optimizer import Optimizer, hidden_layers
from train.learning.tables import Played, TrainingTables
from train.learning.value_network import ValueModel

BELIEF_RATE, VALUE_RATE = 0.04, 3e-3
_EVERY_LIMIT = {f"standard:knock_limit={limit}": 1 for limit in range(KNOCK_LIMITS)}
_MIXED_RULES = {
    **dict.fromkeys(PRESETS, 4),
    **_EVERY_LIMIT,
    "birch-cove": 60,
    "classic:target=250,gin_bonus=10": 2,
    "standard:target=500,undercut_bonus=40,gin_bonus=40": 2,
    "birch-cove:target=50,undercut_bonus=5": 2,
}

# Batches of hands, each with the progress before it: given rules, tables, and an erratic share.
Deal = Callable[[dict[str, int], int, float], Iterator[tuple[Played, float]]]


def _count_hand_results(deal: Deal) -> Arrays:
    shares = np.zeros(HAND_RESULTS_FILE.shapes["shares"], np.float32)
    for played, _ in deal(_EVERY_LIMIT | {"standard": len(_EVERY_LIMIT)}, 880, 0):
        for game in played.ended[played.ended["hand_winner"] != NOBODY]:
            shares[game.knock_limit, game.outcome, margin_of(game)] += 1
    return {"shares": shares / np.maximum(shares.sum((1, 2), keepdims=True), 1)}


def _fit_belief(deal: Deal) -> Arrays:
    optimizer = Optimizer(model := BeliefModel())
    for played, progress in deal(_MIXED_RULES, 192, 0):
        model.learn(played, optimizer, BELIEF_RATE * (1 - progress), progress)
    return stored_weights(model, "")


def _fit_value_network(deal: Deal) -> Arrays:
    model = ValueModel(knows_kinds=False)
    optimizer = Optimizer(model, hidden_layers(model, [model[-1]]))
    # Search asks about every move, so the network must know what bad ones lead to.
    for step, (played, progress) in enumerate(deal(_MIXED_RULES, 1024, 0.3)):
        model.learn(played, optimizer, VALUE_RATE * (1 - progress), step)
    return stored_weights(model, "")


class Recipe(NamedTuple):
    part: StoredPart
    fit: Callable[[Deal], Arrays]
    hands: int  # These two are as for the shipped file.
    opponents: str


PARTS = {
    recipe.part.name: recipe
    for recipe in (
        Recipe(HAND_RESULTS_FILE, _count_hand_results, 44_000, SELF),
        Recipe(BELIEF_FILE, _fit_belief, 150_000, "self,self,self,sharp,steady"),
        Recipe(VALUE_NETWORK_FILE, _fit_value_network, 500_000, "self,self,sharp"),
    )
}


def fit_part(
    part: str,
    out: str | os.PathLike[str],
    *,
    player: str = ROLLOUT_NETWORK,
    opponents: str | None = None,
    hands: int | None = None,
    seed: int = 0,
) -> Path:
    """Fit one part to `player`'s hands against `opponents`, and write it in the folder `out`."""
    recipe = PARTS[one_of("part", part, PARTS)]
    total = whole_number("hands", recipe.hands if hands is None else hands, 1)
    opponents = opponents or (recipe.opponents if player == ROLLOUT_NETWORK else SELF)
    found, names = find_player(player), [name.strip() for name in opponents.split(",")]

    def deal(rules: dict[str, int], size: int, erratic: float) -> Iterator[tuple[Played, float]]:
        mixes = {"rules": rules, "opponents": {name: names.count(name) for name in names}}
        config = validate({"steps": 1, "seed": seed, "ppo": {"tables": size}, **mixes}, "fitting")
        seated = [None if n == SELF else find_opponent(n, config) for n in config.opponents]
        kinds, steps = np.array([*map(kind_of, seated)]), max(total // size, 1)
        tables = TrainingTables(config, 0, lambda _: found, seated, kinds, erratic)
        return ((tables.play_hand(derive(seed, step)), step / steps) for step in range(steps))

    Path(out).mkdir(parents=True, exist_ok=True)
    with seeded(whole_number("seed", seed, 0, 2**63 - 1)):
        arrays = recipe.fit(deal)
    notes = {"player": player, "opponents": opponents, "hands": total, "seed": seed}
    return recipe.part.write(Path(out), arrays, **notes)


def main() -> None:
    parser = argparse.ArgumentParser("python -m train.fitting", description="Fit search's files.")
    parser.add_argument("out", help="the folder for them")
    parser.add_argument("--only", choices=PARTS)
    parser.add_argument("--player", default=ROLLOUT_NETWORK, help="whose play they are fitted to")
    parser.add_argument("--vs", dest="opponents", help="such as self,self,sharp")
    parser.add_argument("--hands", type=int, help="by default, as many as for the shipped file")
    parser.add_argument("--seed", type=int, default=0)
    given = vars(parser.parse_args())
    try:
        for part in [only] if (only := given.pop("only")) else PARTS:
            print(fit_part(part, **given))
    except (InputError, OSError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
