"""Move values: the true game is copied for each plausible move, and each copy is played on.

At a training table the opponent's real hand is an exact draw from what the learner should believe,
whoever the opponent is. So one copy a move is enough, and regression does the averaging.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from agents.loading import names_a_class
from agents.networks.building import load_weights
from agents.networks.model import Model, ModelPolicy, seeded
from agents.networks.policy import IMPOSSIBLE, Policy
from agents.players import NOT_SCRIPTED, Player
from agents.search.payoffs import Payoffs
from agents.search.rollouts import BothSeats, RolloutPolicy, is_obvious_draw, roll_out
from agents.search.value_network import VALUE_NETWORK_FILE, ValueNetwork
from gin_env.core.actions import BIG_GIN, DRAW, KNOCK, TAKE
from gin_env.jit import Floats, Ints, Records, kernel
from train.config.schema import Config, MoveValues
from train.learning.learner import parent_of
from train.learning.opponent_pool import OpponentPool
from train.learning.optimizer import Optimizer, hidden_layers
from train.learning.rollouts import Experience
from train.learning.tables import TrainingTables
from train.learning.value_network import ValueModel
from train.objectives.batch import Decisions
from train.players import find_opponent

AT_ONCE = 4096  # The copies of games that are played together.
# Where one of the moves is a knock, the others are played on this many times as long. A knock's
# value is exact, so the value network's error in the others has nothing to cancel with.
LONGER = 3
PREFIX = "value_network."  # Begins the names of the value network's weights in a checkpoint.
SLOWER = 0.25  # Its learning rate as a share of the learner's, since it starts out trained.


class Labeller:
    """Values moves with a value network that follows the run's own hands."""

    def __init__(
        self,
        config: Config,
        model: Model,
        pool: OpponentPool,
        tables: TrainingTables,
        average: Callable[[Tensor], Tensor],
    ) -> None:
        with seeded(config.seed):
            self.network = network = ValueModel(knows_kinds=True)
        if (parent := parent_of(config)) and parent.under(PREFIX):
            load_weights(network, parent, PREFIX)
        else:
            network.start_from(VALUE_NETWORK_FILE.read())
        self.optimizer = Optimizer(network, hidden_layers(network, [network[-1]]), average)

        learner: Player = ModelPolicy("learner", model)
        if config.move_values.rollout_policy:
            learner = RolloutPolicy(
                find_opponent(config.move_values.rollout_policy, config), learner
            )
        opponents = [_in_the_copies(each, learner) for each in pool.players]
        self._brancher = Brancher(config.move_values, tables, [learner, *opponents])

    def label(self, seen: Experience, rows: Ints, rng: np.random.Generator) -> Experience:
        values = self._brancher.move_values(seen, rows, self.network.compiled(), rng)
        return replace(seen, decisions=replace(seen.decisions, move_values=values))

    def learn(self, seen: Experience, rate: float, key: int) -> float:
        return self.network.learn(seen.played, self.optimizer, SLOWER * rate, key)


def _in_the_copies(opponent: Player | None, learner: Player) -> Player:
    """A user's agent may have a memory, which cannot be copied. Search would take too long."""
    if opponent is None or names_a_class(opponent.name):
        return learner
    return getattr(opponent, "network", opponent)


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
            payoffs, place = Payoffs.of(played.dealt.take(np.flatnonzero(mine))), mine.cumsum() - 1
            branches = np.flatnonzero(mine[tables[rows]])
            branches = branches[np.argsort(turns[rows[branches]], kind="stable")]
            for start in range(0, len(branches), AT_ONCE):
                some = branches[start : start + AT_ONCE]
                games, at = seen.positions.take(rows[some]), tables[rows[some]]
                seats = _Seats(self._players, self._tables.seated[at], games, played.keys[at])
                its_payoffs = Payoffs(*(part[place[at]] for part in payoffs))
                ahead = turns[rows[some]], its_payoffs, played.kinds[at], network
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
    """A network is not asked about an obvious draw.

    An opponent whose style for the game comes from their key keeps that style in the copies.
    """

    def __init__(self, players: Sequence[Player], seated: Ints, games: Records, keys: Ints) -> None:
        super().__init__(players, seated, games)
        self._keys = keys
        self._has_a_style = np.array([each.level == NOT_SCRIPTED for each in players])[seated]
        self._is_costly = np.array([isinstance(p, Policy | RolloutPolicy) for p in players])[seated]

    def choose(self, sights: Records, tables: Ints, keys: Ints) -> Ints:
        seats, actions = (tables, self._movers[tables]), np.full_like(tables, DRAW)
        keys = np.where(self._has_a_style[seats], self._keys[seats], keys)
        is_obvious = self._is_costly[seats]
        _keep_obvious_draws(sights, tables, is_obvious)
        actions[~is_obvious] = super().choose(sights, tables[~is_obvious], keys[~is_obvious])
        return actions


@kernel
def _keep_obvious_draws(sights: Records, tables: Ints, marked: NDArray[np.bool_]) -> None:
    for row, table in enumerate(tables):
        marked[row] &= is_obvious_draw(sights[table])
