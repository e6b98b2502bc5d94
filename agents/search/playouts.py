"""Hands played on in step, one move at a time, so that a caller can watch or cut them short."""

from collections.abc import Sequence

import numpy as np

from agents.players import Player, ask
from gin_env.core.actions import NO_ACTION
from gin_env.core.chance import derive
from gin_env.core.engine import OVER, play
from gin_env.core.sight import SIGHT, look
from gin_env.jit import Ints, Records, kernel


class Playouts:
    """One player has both seats. `tables` are those still playing, and `sights` their movers'."""

    def __init__(self, games: Records, player: Player) -> None:
        self.games, self._player = games, player.fresh()
        self.tables = np.arange(len(games))
        self.sights = np.empty(len(games), SIGHT)
        self._keys = np.empty(len(games), np.int64)
        self.play(self.tables, np.full(len(games), NO_ACTION))

    def choose(self) -> Ints:
        return self._player.choose(self.sights, self.tables, self._keys[self.tables])

    def play(self, tables: Ints, actions: Ints) -> None:
        """Make a move at each of `tables`, and leave the rest for good."""
        going_on = np.empty_like(tables)
        size = _play(self.games, self.sights, self._keys, tables, actions, going_on)
        self.tables = going_on[:size]


class BothSeats(Player):
    """Several players as one: `seated[table, seat]` says which moves in each of `games`."""

    def __init__(self, players: Sequence[Player], seated: Ints, games: Records) -> None:
        super().__init__("both seats")
        self._players, self._seated, self._movers = players, seated, games["mover"]

    def choose(self, sights: Records, tables: Ints, keys: Ints) -> Ints:
        return ask(self._players, self._seated[tables, self._movers[tables]], sights, tables, keys)


@kernel
def _play(
    games: Records, sights: Records, keys: Ints, tables: Ints, actions: Ints, going_on: Ints
) -> int:
    size = 0
    for row in range(len(tables)):
        table = tables[row]
        game = games[table]
        if actions[row] != NO_ACTION:
            play(game, actions[row])
        if game.phase != OVER:
            look(game, game.mover, sights[table])
            keys[table] = derive(derive(game.stream, -2 - game.turns), game.phase)
            going_on[size] = table
            size += 1
    return size
