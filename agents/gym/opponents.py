"""Who sits across each table of a one-seat env: one agent, or one drawn for each game."""

import contextlib
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from agents.external.player import ExternalPlayer
from agents.loading import AgentName, find_player
from agents.players import NOT_SCRIPTED, Player, ask
from gin_env.common.errors import InputError
from gin_env.core.chance import derive
from gin_env.envs.options import as_weight
from gin_env.jit import Ints, Records, kernel

Choice: TypeAlias = AgentName | Sequence[AgentName] | Mapping[Any, float]

_DRAW = -4  # An index into a game's key. Its hands use 0 and up, and its seats -2 and -3.


class Mix:
    """What `opponent=` was given: an agent, a list of equally likely ones, or their shares."""

    def __init__(self, choice: Choice) -> None:
        self.choice = choice
        names: list[Any] = list(choice) if isinstance(choice, Mapping | list | tuple) else [choice]
        shares = [1.0] * len(names)
        if isinstance(choice, Mapping):
            shares = [as_weight(f"The share of {name}", choice[name]) for name in names]
        if not any(shares):
            raise InputError("opponent needs at least one agent with a share above 0.")
        self.players = [find_player(name) for name in names]
        self.levels = np.array([player.level for player in self.players])
        totals = np.cumsum(np.divide(shares, max(shares)))
        self._bounds = totals / totals[-1]

    def draw(self, games: Records, tables: Ints) -> Ints:
        """Which player each game gets. As with its deals, its own key decides."""
        keys = np.empty_like(tables)
        _draw_keys(games, tables, keys)
        fractions = (keys >> 10) / 2**53  # As many of the 63 bits as a float holds.
        return np.searchsorted(self._bounds, fractions, side="right")


class Opponents:
    """Each table's mix, and which of the mix's players was drawn for the current game."""

    def __init__(self, count: int, choice: Choice) -> None:
        self._mixes = [Mix(choice)]
        self._mix_at = np.zeros(count, np.int64)
        self._drawn = np.zeros(count, np.int64)
        self._update_summary()

    def choice_at(self, table: int) -> Choice:
        return self._mix(table).choice

    def player_at(self, table: int) -> Player:
        return self._mix(table).players[int(self._drawn[table])]

    @contextlib.contextmanager
    def replacing(self, choices: Mapping[int, Choice]) -> Iterator[None]:
        """Give tables new choices. Each is loaded once, and a bad one changes nothing.

        The old opponents are closed after the block, in which the caller seats the new ones. So
        an opponent that fails to close still leaves an env that works.
        """
        distinct = {_identity(choice): choice for choice in choices.values()}
        mixes = self._mixes + [Mix(choice) for choice in distinct.values()]
        places = dict(zip(distinct, itertools.count(len(self._mixes))))
        leaving = {table: self.player_at(table) for table in choices}
        self._mix_at[list(choices)] = [places[_identity(each)] for each in choices.values()]
        in_use, self._mix_at = np.unique(self._mix_at, return_inverse=True)
        self._mixes = [mixes[place] for place in in_use]
        self._update_summary()
        yield
        with _closing_all([mix for mix in mixes if mix not in self._mixes]):
            for table, player in leaving.items():
                player.forget(table)

    def draw(self, games: Records, tables: Ints) -> Ints:
        """Seat a player for the game at each of `tables`. Returns their scripted levels."""
        levels = np.empty_like(tables)
        for mix, rows in self._by_mix(tables):
            self._drawn[tables[rows]] = drawn = mix.draw(games, tables[rows])
            levels[rows] = mix.levels[drawn]
        return levels

    def choose(self, sights: Records, tables: Ints, keys: Ints) -> Ints:
        """Ask each player for its moves, in one batch."""
        if not self.varied:
            return self._mixes[0].players[0].choose(sights, tables, keys)
        actions = np.empty_like(tables)
        for mix, rows in self._by_mix(tables):
            own = tables[rows]
            actions[rows] = ask(mix.players, self._drawn[own], sights, own, keys[rows])
        return actions

    def forget(self, tables: Ints) -> None:
        """Tell the players at `tables` that their games are over, however they ended."""
        if not self.all_scripted:
            for table in tables.tolist():
                self.player_at(table).forget(table)

    def end_hands(self, games: Records, tables: Ints, seat: int, keys: Ints) -> None:
        for table in tables.tolist():
            here = np.array([table])
            self.player_at(table).end_hands(games, here, np.array([seat]), keys[here])

    def close(self) -> None:
        _closing_all(self._mixes).close()

    def _mix(self, table: int) -> Mix:
        return self._mixes[int(self._mix_at[table])]

    def _by_mix(self, tables: Ints) -> Iterator[tuple[Mix, Ints]]:
        places = self._mix_at[tables]
        for place in np.unique(places):
            yield self._mixes[place], np.flatnonzero(places == place)

    def _update_summary(self) -> None:
        """Note what kinds of player there are, so that the commonest envs can skip work."""
        levels = np.concatenate([mix.levels for mix in self._mixes])
        self.varied, self.all_scripted = len(levels) > 1, NOT_SCRIPTED not in levels
        self.any_external = any(
            isinstance(player, ExternalPlayer) for mix in self._mixes for player in mix.players
        )


def _closing_all(mixes: Sequence[Mix]) -> contextlib.ExitStack:
    """A context that closes every player of `mixes` at its end, even if some of them fail."""
    stack = contextlib.ExitStack()
    for mix in mixes:
        for player in mix.players:
            stack.callback(player.close)
    return stack


def _identity(choice: Choice) -> object:
    return choice if isinstance(choice, str) else id(choice)  # Lists and dicts have no hash.


@kernel
def _draw_keys(games: Records, tables: Ints, keys: Ints) -> None:
    for row, table in enumerate(tables):
        keys[row] = derive(derive(games[table].stream, games[table].number), _DRAW)
