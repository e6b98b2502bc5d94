"""Plays a batch of games with a player in every seat, for the arena, search and the trainer."""

from collections.abc import Iterator, Sequence

import numpy as np

from agents.players import NOT_SCRIPTED, Player, ask
from agents.scripted.levels import scripted_move
from gin_env.core.actions import NO_ACTION
from gin_env.core.chance import derive, next_key
from gin_env.core.engine import OVER, PLAYING, Game, next_hand, play, start_game
from gin_env.core.sight import SIGHT, Sight, look
from gin_env.jit import Ints, Records, kernel


class Runner:
    """A table is a place in `games`, and `players[seated[table, seat]]` moves for that seat."""

    def __init__(self, games: Records, players: Sequence[Player], seated: Ints) -> None:
        self.games, self.players, self.seated = games, list(players), seated
        self.sights = np.zeros(len(games), SIGHT)
        self.keys = np.zeros((len(games), 2), np.int64)

    @property
    def levels(self) -> Ints:
        """By table and seat: the scripted level that plays there, if any."""
        levels: Ints = np.array([player.level for player in self.players])[self.seated]
        return levels

    def start_games(self, tables: Ints, numbers: Ints) -> None:
        _start_games(self.games, self.keys, tables, numbers)

    def play_hand(self, tables: Ints) -> None:
        """Play the current hand to its end at each of `tables`."""
        levels, actions, all_tables = self.levels, np.full(len(tables), NO_ACTION), tables
        while len(tables):
            movers = np.empty_like(tables)
            _advance(self.games, self.sights, levels, self.keys, tables, actions, movers)
            tables, movers = tables[movers >= 0], movers[movers >= 0]
            who, keys = self.seated[tables, movers], self.keys[tables, movers]
            actions = ask(self.players, who, self.sights, tables, keys)
        for index, player in enumerate(self.players):
            rows, seats = np.nonzero(self.seated[all_tables] == index)
            own = all_tables[rows]
            player.end_hands(self.games, own, seats, self.keys[own, seats])

    def play_games(self, tables: Ints) -> Iterator[Ints]:
        """Play each game to its end. Yields the tables at which a hand has just ended."""
        while len(tables):
            self.play_hand(tables)
            yield tables
            tables = tables[self.games["status"][tables] == PLAYING]
            deal_next_hands(self.games, tables)


@kernel
def start_game_with_keys(game: Game, keys: Ints, number: int) -> None:
    """Start a game. Like its deals, each seat's key comes from the game's stream and number."""
    start_game(game, number)
    for seat in range(2):
        keys[seat] = derive(derive(game.stream, number), -2 - seat)


@kernel
def play_scripted(game: Game, sight: Sight, levels: Ints, keys: Ints) -> None:
    """Play until the hand ends or a seat with no script must move, as `sight` then shows."""
    while game.phase != OVER:
        look(game, game.mover, sight)
        if levels[game.mover] == NOT_SCRIPTED:
            return
        play(game, scripted_move(levels[game.mover], sight, next_key(keys, game.mover)))


@kernel
def _start_games(games: Records, keys: Ints, tables: Ints, numbers: Ints) -> None:
    for row in range(len(tables)):
        start_game_with_keys(games[tables[row]], keys[tables[row]], numbers[row])


@kernel
def _advance(
    games: Records,
    sights: Records,
    levels: Ints,
    keys: Ints,
    tables: Ints,
    actions: Ints,
    movers: Ints,
) -> None:
    """Make each table's move, and say which seat is awaited next: -1 once the hand is over."""
    for row in range(len(tables)):
        table = tables[row]
        game = games[table]
        if actions[row] != NO_ACTION:
            play(game, actions[row])
        play_scripted(game, sights[table], levels[table], keys[table])
        movers[row] = -1 if game.phase == OVER else game.mover


@kernel
def deal_next_hands(games: Records, tables: Ints) -> None:
    for row in range(len(tables)):
        next_hand(games[tables[row]])
