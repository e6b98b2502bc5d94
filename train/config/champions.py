"""Which file a stored run or config means by `champion`: the newest that fits what it says."""

from collections.abc import Callable
from pathlib import Path

from agents.loading import SUFFIX
from agents.networks.checkpoint import Checkpoint
from agents.shipped import shipped

CHAMPION = "champion"


def champion_that(fits: Callable[[Path], bool]) -> Path:
    """Or the newest of all, if none fits, for the caller to refuse."""
    files = shipped("checkpoints", SUFFIX)
    numbered = [files[f"{CHAMPION}-{number}"] for number in range(len(files) - 1, 0, -1)]
    return next(filter(fits, [files[CHAMPION], *numbered]), files[CHAMPION])


def champion_reading(features: int) -> Path:
    """With the built-in `options` network, and this version of its features."""
    return champion_that(lambda file: Checkpoint.read(file).header.get("features") == features)
