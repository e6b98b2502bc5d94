"""Fitting the three stored parts of search to the hands that a fixed player plays.

python -m train.fitting FOLDER [--only PART] [--player AGENT] [--vs AGENTS] [--hands N] [--seed N]
"""

import argparse
import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from agents.loading import find_player
from agents.networks.building import stored_weights
from agents.networks.checkpoint import Arrays
from agents.networks.model import seeded
from agents.players import Player
from agents.search.belief import BELIEF_FILE
from agents.search.payoffs import HAND_RESULTS_FILE, KNOCK_LIMITS, margin_of
from agents.search.rollouts import ROLLOUT_NETWORK
from agents.search.stored import StoredPart
from agents.search.value_network import VALUE_NETWORK_FILE
from gin_env.common.errors import InputError, one_of, whole_number
from gin_env.common.files import PathLike, contains, output_path, user_path
from gin_env.core.chance import derive
from gin_env.core.rules import PRESETS
from gin_env.core.scoring import NOBODY
from train.config.schema import SELF, validate
from train.learning.belief import BeliefModel
from train.learning.opponent_pool import kind_of
from train.learning.optimizer import Optimizer, hidden_layers
from train.learning.tables import Played, TrainingTables
from train.learning.value_network import ValueModel
from train.players import find_opponent

_BELIEF_RATE = 0.04
_VALUE_RATE = 3e-3
# Search asks about every move, so in this share of its hands the value network meets bad ones too.
_ERRATIC_SHARE = 0.3

# Mixes of rules, each with its weight.
_EVERY_LIMIT = {f"standard:knock_limit={limit}": 1 for limit in range(KNOCK_LIMITS)}
_MIXED_RULES = {
    **dict.fromkeys(PRESETS, 4),
    **_EVERY_LIMIT,
    "birch-cove": 60,
    "classic:target=250,gin_bonus=10": 2,
    "standard:target=500,undercut_bonus=40,gin_bonus=40": 2,
    "birch-cove:target=50,undercut_bonus=5": 2,
}


@dataclass(frozen=True)
class _Games:
    """The games that a part is fitted to."""

    player: Player
    opponents: list[str]  # A name that is given twice is met twice as often.
    hands: int
    seed: int

    def batches(
        self, rules: dict[str, int], size: int, erratic: float = 0
    ) -> Iterator[tuple[Played, float]]:
        """Batches of `size` hands, each with the share of all the hands that came before it."""
        shares = {name: self.opponents.count(name) for name in self.opponents}
        settings = {"seed": self.seed, "ppo": {"tables": size}, "rules": rules, "opponents": shares}
        config = validate({"steps": 1, **settings}, "fitting")
        with contextlib.ExitStack() as players:
            opponents = [
                None
                if name == SELF
                else players.enter_context(find_opponent(name, config).closing())
                for name in config.opponents
            ]
            kinds = np.array([kind_of(opponent) for opponent in opponents])
            tables = TrainingTables(config, 0, lambda _: self.player, opponents, kinds, erratic)
            steps = max(self.hands // size, 1)
            for step in range(steps):
                yield tables.play_hand(derive(self.seed, step)), step / steps


def _count_hand_results(games: _Games) -> Arrays:
    counts = np.zeros(HAND_RESULTS_FILE.shapes["shares"], np.float32)
    for played, _ in games.batches(_EVERY_LIMIT | {"standard": len(_EVERY_LIMIT)}, 880):
        for game in played.ended[played.ended["hand_winner"] != NOBODY]:
            counts[game.knock_limit, game.outcome, margin_of(game)] += 1
    return {"shares": counts / np.maximum(counts.sum((1, 2), keepdims=True), 1)}


def _fit_belief(games: _Games) -> Arrays:
    model = BeliefModel()
    optimizer = Optimizer(model)
    for played, progress in games.batches(_MIXED_RULES, 192):
        model.learn(played, optimizer, _BELIEF_RATE * (1 - progress), progress)
    return stored_weights(model, "")


def _fit_value_network(games: _Games) -> Arrays:
    model = ValueModel(knows_kinds=False)
    optimizer = Optimizer(model, hidden_layers(model, [model[-1]]))
    for step, (played, progress) in enumerate(games.batches(_MIXED_RULES, 1024, _ERRATIC_SHARE)):
        model.learn(played, optimizer, _VALUE_RATE * (1 - progress), step)
    return stored_weights(model, "")


class _Recipe(NamedTuple):
    """How a shipped file was made."""

    file: StoredPart
    fit: Callable[[_Games], Arrays]
    hands: int
    opponents: str


_RECIPES = {
    "hand-results": _Recipe(HAND_RESULTS_FILE, _count_hand_results, 44_000, SELF),
    "belief": _Recipe(BELIEF_FILE, _fit_belief, 150_000, "self,self,self,sharp,steady"),
    "value-network": _Recipe(VALUE_NETWORK_FILE, _fit_value_network, 500_000, "self,self,sharp"),
}


def fit_part(
    part: str,
    out: PathLike,
    *,
    player: str = ROLLOUT_NETWORK,
    opponents: str | None = None,
    hands: int | None = None,
    seed: int = 0,
    overwrite: bool = False,
) -> Path:
    """Fit one part to `player`'s hands against `opponents`, and write it in the folder `out`."""
    recipe = _RECIPES[one_of("part", part, _RECIPES)]
    hands = whole_number("hands", recipe.hands if hands is None else hands, 1)
    seed = whole_number("seed", seed, 0, 2**63 - 1)
    opponents = opponents or (recipe.opponents if player == ROLLOUT_NETWORK else SELF)
    games = _Games(
        find_player(player), [name.strip() for name in opponents.split(",")], hands, seed
    )
    folder = user_path(out)
    folder.mkdir(parents=True, exist_ok=True)
    is_ours = contains(recipe.file.format.encode())
    output_path(recipe.file.path_in(folder), overwrite=overwrite, is_ours=is_ours)

    with games.player.closing(), seeded(seed):
        arrays = recipe.fit(games)
    notes = {"player": player, "opponents": opponents, "hands": hands, "seed": seed}
    return recipe.file.write(folder, arrays, **notes)


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m train.fitting", description="Fit the stored parts of search to a player's games."
    )
    parser.add_argument("out", help="The folder to write the files in.")
    parser.add_argument("--only", choices=_RECIPES, help="Fit this part alone.")
    parser.add_argument("--player", default=ROLLOUT_NETWORK, help="The agent whose games are used.")
    parser.add_argument("--vs", dest="opponents", help="Its opponents, such as self,self,sharp.")
    parser.add_argument("--hands", type=int, help="By default, as many as for the shipped file.")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--overwrite", action="store_true", help="Replace a file of another kind.")
    given = vars(parser.parse_args())
    only = given.pop("only")
    try:
        for part in [only] if only else _RECIPES:
            print(fit_part(part, **given))
    except (InputError, OSError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
