"""Move values: the true game is copied for each plausible move, and each copy is played on.

At a training table the opponent's real hand is an exact draw from what the learner should believe,
whoever he is. So one copy a move is enough, and regression does the averaging.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from agents.networks.policy import IMPOSSIBLE, Policy
from agents.players import NOT_SCRIPTED, Player
from agents.search.forecasts import Worth, roll_out
from agents.search.playouts import BothSeats, Understudy, copies, is_a_plain_draw
from agents.search.value_network import ValueNetwork
from gin_env.core.actions import BIG_GIN, DRAW, KNOCK, TAKE
from gin_env.jit import Floats, Ints, Records, kernel
from train.config.schema import MoveValues
from train.learning.rollouts import Experience
from train.learning.tables import TrainingTables
from train.objectives.batch import Decisions

AT_ONCE = 4096  # Copies.
LONGER = 3  # Times, beside a knock. That ends the hand, so no error in the others cancels with it.


class Brancher:
    """`players` play the copies, and are numbered as in `tables.seated`."""

    def __init__(
        self, settings: MoveValues, tables: TrainingTables, players: Sequence[Player]
    ) -> None:
        self._settings, self._tables, self._players = settings, tables, players

    def move_values(
        self, seen: Experience, rows: Ints, network: ValueNetwork, rng: np.random.Generator
    ) -> Floats:
        """[decisions, choices]: the mover's chance of winning after the moves tried in `rows`."""
        decisions, played, tables = seen.decisions, seen.played, seen.notes["table"]
        places, choices = np.nonzero(plausible(decisions, rows, self._settings, rng))
        rows, actions = rows[places], decisions.actions[rows[places], choices].astype(np.int64)
        turns = np.full(len(tables), self._settings.turns)
        turns[rows[_is_a_knock(actions)]] *= LONGER

        values = np.full(decisions.log_probs.shape, np.nan, np.float32)
        rules = self._tables.rules
        for mine in (rules == each for each in np.unique(rules)):
            worth, place = Worth.of(copies(played.dealt, np.flatnonzero(mine))), mine.cumsum() - 1
            branches = np.flatnonzero(mine[tables[rows]])
            branches = branches[np.argsort(turns[rows[branches]], kind="stable")]
            for start in range(0, len(branches), AT_ONCE):
                some = branches[start : start + AT_ONCE]
                games, at = copies(seen.positions, rows[some]), tables[rows[some]]
                seats = _Seats(self._players, self._tables.seated[at], games, played.keys[at])
                its_worth = Worth(*(part[place[at]] for part in worth))
                ahead = turns[rows[some]], its_worth, played.kinds[at], network
                chances = roll_out(games, actions[some], seats, *ahead).win_chances
                is_second = seen.notes["seat"][rows[some]] == 1
                values[rows[some], choices[some]] = np.where(is_second, 1 - chances, chances)
        return values.clip(0, 1)


def plausible(
    decisions: Decisions, rows: Ints, settings: MoveValues, rng: np.random.Generator
) -> NDArray[np.bool_]:
    """[rows, choices]: the likeliest moves, the one made, and now and then any other.

    Where a knock is legal, the likeliest knock and the likeliest throw are among them.
    """
    log_probs, each = decisions.log_probs[rows], np.arange(len(rows))
    legal, knocks = log_probs > IMPOSSIBLE / 2, _is_a_knock(decisions.actions[rows])
    wanted, left = np.zeros_like(legal), log_probs.copy()
    for kind in (knocks, ~knocks):
        wanted[each, np.where(kind, log_probs, -np.inf).argmax(1)] |= (kind & legal).any(1)
    left[wanted] = -np.inf
    for count in range(1, settings.moves):
        is_short, best = wanted.sum(1) <= count, left.argmax(1)
        wanted[each[is_short], best[is_short]], left[each[is_short], best[is_short]] = True, -np.inf
    wanted[each, decisions.chosen[rows]] = True
    any_other = (rng.random(legal.shape, np.float32) * (legal & ~wanted)).argmax(1)
    wanted[each, any_other] |= rng.random(len(rows)) < settings.poor
    return wanted & legal


def _is_a_knock(actions: Ints) -> NDArray[np.bool_]:
    return (actions >= KNOCK) & (actions < TAKE) | np.equal(actions, BIG_GIN)


class _Seats(BothSeats):
    """A network is not asked about a plain draw.

    An opponent whose style for the game comes from his key keeps that style in the copies.
    """

    def __init__(self, players: Sequence[Player], seated: Ints, games: Records, keys: Ints) -> None:
        super().__init__(players, seated, games)
        self._keys = keys
        self._has_a_style = np.array([each.level == NOT_SCRIPTED for each in players])[seated]
        self._is_costly = np.array([isinstance(p, Policy | Understudy) for p in players])[seated]

    def choose(self, sights: Records, tables: Ints, keys: Ints) -> Ints:
        seats, actions = (tables, self._movers[tables]), np.full_like(tables, DRAW)
        keys = np.where(self._has_a_style[seats], self._keys[seats], keys)
        is_plain = self._is_costly[seats]
        _keep_plain_draws(sights, tables, is_plain)
        actions[~is_plain] = super().choose(sights, tables[~is_plain], keys[~is_plain])
        return actions


@kernel
def _keep_plain_draws(sights: Records, tables: Ints, marked: NDArray[np.bool_]) -> None:
    for row, table in enumerate(tables):
        marked[row] &= is_a_plain_draw(sights[table])
