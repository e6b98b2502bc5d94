"""Noticing that the code behind a setting has changed, so that old and new runs are never mixed.

The code is run on fixed inputs, and never read. So it may live anywhere, even in a notebook,
and an edit that leaves its behaviour alone is no change.
"""

from functools import partial

import numpy as np

from gin_env.common.processes import Worker
from train.config.schema import Config

Behaviour = dict[str, list[float]]  # As `dry_run.behaviour_of` gives it.


def repeatable_behaviour(config: Config) -> tuple[Behaviour, list[str]]:
    """The behaviour of the parts that do the same twice running, and the titles of the others."""
    first, second = _behaviour(config), _behaviour(config)
    erratic = [title for title in first if not _agree(first[title], second[title])]
    return {title: first[title] for title in first if title not in erratic}, erratic


def changed_part(config: Config, before: Behaviour) -> str | None:
    """The title of the first part that no longer behaves as it did."""
    now = _behaviour(config)
    return next((title for title in before if not _agree(before[title], now.get(title, []))), None)


def changed_part_in_any_rank(config: Config, before: Behaviour) -> str | None:
    """The other ranks import a user's modules anew, so they may not have this process's code."""
    has_modules = any(registry.home_of(part.name) for registry, part in config.parts.items())
    changed = changed_part(config, before)
    if changed or config.ranks == 1 or not (has_modules or config.external_agents):
        return changed
    with Worker() as worker:
        return worker.call(partial(changed_part, config, before))


def _behaviour(config: Config) -> Behaviour:
    from train.learning.dry_run import behaviour_of  # Torch is slow to import.

    return behaviour_of(config)


def _agree(one: list[float], other: list[float]) -> bool:
    """To within the rounding of another processor."""
    return len(one) == len(other) and np.allclose(one, other, 1e-4, 1e-5, equal_nan=True)
