"""One rank's tables. Games carry on between updates, so scores are met as they really arise."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from agents.players import Player
from agents.runner import Runner, deal_next_hands
from gin_env.core.actions import DRAW, TAKE
from gin_env.core.cards import any_of
from gin_env.core.chance import Purpose, derive, stream
from gin_env.core.engine import DISCARDING, DRAWING, PLAYING, new_games
from gin_env.core.rules import MAX_TURNS, Rules, pack
from gin_env.core.sight import is_legal
from gin_env.jit import Floats, Ints, Records, kernel
from train.config.schema import Config
from train.learning.opponent_pool import SELF_PLAY, share_out

MOST_SLIPS = 0.5  # Of an erratic hand's moves.
_BETWEEN_HANDS = ("number", "hands_played", "scores", "hands_won", "dealer")


@dataclass(frozen=True, kw_only=True)
class Played:
    """A hand at every table, with the whole truth of it."""

    dealt: Records
    ended: Records
    kinds: Ints  # Of the player, by table and seat.
    keys: Ints  # Likewise: what a player's style for the game comes from.
    slips: NDArray[np.bool_]  # By table, turn, and draw or throw: the move was made at random.


class TrainingTables:
    """The learner has seat 0 at all of them, and seat 1 too where the opponent is None."""

    def __init__(
        self,
        config: Config,
        rank: int,
        learner_for: Callable[[Records], Player],
        opponents: Sequence[Player | None],
        kinds: Ints,
        erratic: float = 0,
    ) -> None:
        size = config.ppo.tables
        key = derive(stream(Purpose.TRAINING, config.seed), rank)
        self.games = games = new_games(size, Rules())
        mix = np.array([pack(Rules.parse(text)) for text in config.rules], games["rules"].dtype)
        self.rules = np.random.default_rng(key).permutation(share_out(config.rules, size))
        games["rules"], games["stream"] = mix[self.rules], [derive(key, t) for t in range(size)]

        opponent = share_out(config.opponents, size)
        self.kinds = np.column_stack([np.full(size, SELF_PLAY), kinds[opponent]])
        self.seated = np.where(self.kinds == SELF_PLAY, 0, 1 + opponent[:, None])
        self._learner = learner = _Erratic(learner_for(games), games, erratic)
        self._runner = Runner(
            games, [learner, *(each or learner for each in opponents)], self.seated
        )
        self._tables = np.arange(size)
        self._runner.start_games(self._tables, np.zeros(size, np.int64))

    def play_hand(self, key: int) -> Played:
        dealt, keys = self.games.take(self._tables), self._runner.keys.copy()
        slips = self._learner.begin(key)
        self._runner.play_hand(self._tables)
        ended = self.games.take(self._tables)
        over = self.games["status"] != PLAYING
        deal_next_hands(self.games, self._tables[~over])
        self._runner.start_games(self._tables[over], self.games["number"][over] + 1)
        return Played(dealt=dealt, ended=ended, kinds=self.kinds, keys=keys, slips=slips)

    def state(self) -> dict[str, Ints]:
        """All that is needed to set them up again, between hands."""
        games = self.games
        tables = np.column_stack([*(games[name] for name in _BETWEEN_HANDS), self._runner.keys])
        return {"tables": tables, "earlier": games["earlier"].astype(np.int64)}

    def restore(self, saved: Mapping[str, Ints]) -> None:
        games, state, at = self.games, saved["tables"], 0
        games["earlier"] = saved.get("earlier", 0)  # Release 0.1 kept no earlier hands.
        for name in _BETWEEN_HANDS:
            width = games[name][0].size
            games[name] = state[:, at : at + width].reshape(games[name].shape)
            at += width
        self._runner.keys[:] = state[:, at:]
        deal_next_hands(games, self._tables)


class _Erratic(Player):
    """In a `share` of its hands, a player in seat 0 slips, and so meets a weak player's positions.

    A slip is any throw, or the other way to draw. No card has a say in whether one comes.
    """

    def __init__(self, player: Player, games: Records, share: float) -> None:
        super().__init__(player.name)
        self._player, self._games, self._share = player, games, share

    def begin(self, key: int) -> NDArray[np.bool_]:
        """Returns where it will note the next hand's slips."""
        self._key, size = derive(key, -2), len(self._games)
        is_erratic, rates = np.random.default_rng(self._key).random((2, size), np.float32)
        self._rates = (is_erratic < self._share) * rates * MOST_SLIPS
        self._slips = np.zeros((size, MAX_TURNS, 2), np.bool_)
        return self._slips

    def choose(self, sights: Records, tables: Ints, keys: Ints) -> Ints:
        actions = self._player.choose(sights, tables, keys)
        if self._share:
            _slip(self._games, sights, tables, self._rates, self._key, actions, self._slips)
        return actions


@kernel
def _slip(
    games: Records,
    sights: Records,
    tables: Ints,
    rates: Floats,
    key: int,
    actions: Ints,
    slips: NDArray[np.bool_],
) -> None:
    for row, table in enumerate(tables):
        sight, throwing = sights[table], sights[table].phase == DISCARDING
        lot = derive(derive(key, table), 2 * sight.turns + throwing)
        has_a_choice = throwing or (sight.phase == DRAWING and is_legal(sight, TAKE))
        if games[table].mover == 0 and has_a_choice and lot / 2.0**63 < rates[table]:
            slips[table, sight.turns, int(throwing)] = True
            actions[row] = any_of(sight.playable, lot) if throwing else DRAW + TAKE - actions[row]
