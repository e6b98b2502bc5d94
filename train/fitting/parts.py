"""Each of search's stored files, remade from nothing but a player."""

import os
from pathlib import Path

from agents.loading import find_player
from agents.search import value_network, win_chances
from agents.search.sampling import belief
from agents.search.stored import SUFFIX, write_part
from gin_env.errors import one_of, whole_number
from train.fitting.belief import fit_belief
from train.fitting.hand_results import count_hand_results
from train.fitting.value_network import fit_value_network

PARTS = {  # The format, how it is fitted, and to how many hands for the shipped file.
    "hand-results": (win_chances.FORMAT, count_hand_results, 44_000),
    "belief": (belief.FORMAT, fit_belief, 120_000),
    "value-network": (value_network.FORMAT, fit_value_network, 500_000),
}


def fit_part(
    part: str,
    out: str | os.PathLike[str],
    *,
    player: str = "champion",
    hands: int | None = None,
    seed: int = 0,
) -> Path:
    """Fit one part to `player`'s hands against itself, and write it in the folder `out`."""
    kind, fit, shipped_hands = PARTS[one_of("part", part, PARTS)]
    hands = whole_number("hands", shipped_hands if hands is None else hands, 1)
    seed, found = whole_number("seed", seed, 0), find_player(player)
    Path(out).mkdir(parents=True, exist_ok=True)
    path = Path(out, part + SUFFIX)
    write_part(path, kind, fit(found, hands, seed), player=player, hands=hands, seed=seed)
    return path
