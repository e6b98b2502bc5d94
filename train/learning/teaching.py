"""A teacher's moves and values in the learner's own positions."""

from dataclasses import replace

import numpy as np

from agents.networks.policy import IMPOSSIBLE, Policy
from agents.players import Player
from gin_env.core.actions import ACTIONS
from gin_env.core.sight import SIGHT, look
from gin_env.jit import Floats, Ints, Records, kernel
from train.learning.rollouts import Experience

AT_ONCE = 256  # Positions. A user's class has so many instances, which see them out of order.


def has_values(teacher: Player | None) -> bool:
    return isinstance(teacher, Policy) and teacher.knows_values


def with_teachers_answers(
    seen: Experience, rows: Ints, teacher: Player, rng: np.random.Generator
) -> Experience:
    """Ask about the decisions in `rows`. The teacher sees only what the learner saw."""
    decisions, keys = seen.decisions, rng.integers(2**63, size=AT_ONCE)
    probs = np.zeros_like(decisions.log_probs)
    values = np.full_like(probs, np.nan)
    with teacher.fresh().closing() as asked:
        for start in range(0, len(rows), AT_ONCE):
            some = rows[start : start + AT_ONCE]
            sights = np.zeros(len(some), SIGHT)
            _look_at_each(seen.positions, some, sights)
            its_probs, its_values = _answers_by_action(asked, sights, keys[: len(some)])
            is_open = decisions.log_probs[some] > IMPOSSIBLE / 2
            choices = np.arange(len(some))[:, None], decisions.actions[some] * is_open
            probs[some] = np.where(is_open, its_probs[choices], 0)
            values[some] = np.where(is_open, its_values[choices], np.nan)
    return replace(seen, decisions=replace(decisions, teacher_probs=probs, teacher_values=values))


def _answers_by_action(teacher: Player, sights: Records, keys: Ints) -> tuple[Floats, Floats]:
    """A network gives each move's probability. Any other agent gives its one move."""
    tables = np.arange(len(sights))
    probs = np.zeros((len(sights), ACTIONS), np.float32)
    values = np.full_like(probs, np.nan)
    if not isinstance(teacher, Policy):
        probs[tables, teacher.choose(sights, tables, keys)] = 1
        return probs, values
    prediction = teacher.predict(sights, tables)
    is_open = prediction.log_probs > IMPOSSIBLE / 2
    places = np.nonzero(is_open)[0], prediction.actions[is_open]
    probs[places] = np.exp(prediction.log_probs[is_open])
    if teacher.knows_values and prediction.values is not None:
        values[places] = prediction.values[is_open]
    return probs, values


@kernel
def _look_at_each(games: Records, rows: Ints, sights: Records) -> None:
    for place, row in enumerate(rows):
        look(games[row], games[row].mover, sights[place])
