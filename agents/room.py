"""A room of tables with a player in every seat. The arena and the trainer both play in one."""

from collections.abc import Sequence

import numpy as np

from agents.levels import scripted_move
from agents.players import NOT_SCRIPTED, Player, roll
from gin_env.chance import derive
from gin_env.engine import OVER, Game, next_hand, play, start_game
from gin_env.jit import Ints, Records, kernel
from gin_env.sight import SIGHT, Sight, look

NO_MOVE = -1


class Room:
    """`seated[table, seat]` says which of `players` sits there."""

    def __init__(self, games: Records, players: Sequence[Player], seated: Ints) -> None:
        self.games, self.players, self.seated = games, list(players), seated
        self.sights = np.zeros(len(games), SIGHT)
        self.dice = np.zeros((len(games), 2), np.int64)

    @property
    def levels(self) -> Ints:
        """By table and seat: the scripted level that plays there, if any."""
        levels: Ints = np.array([player.level for player in self.players])[self.seated]
        return levels

    def start_games(self, tables: Ints, numbers: Ints) -> None:
        _start_games(self.games, self.dice, tables, numbers)

    def play_hand(self, tables: Ints) -> None:
        """Play the current hand to its end at each of `tables`."""
        levels, actions = self.levels, np.full(len(tables), NO_MOVE)
        while len(tables):
            movers = np.empty_like(tables)
            _advance(self.games, self.sights, levels, self.dice, tables, actions, movers)
            tables, movers = tables[movers >= 0], movers[movers >= 0]
            actions = self.choose(tables, movers)

    def choose(self, tables: Ints, movers: Ints) -> Ints:
        """Ask each player for its moves, in one batch."""
        actions, waiting = np.empty_like(tables), self.seated[tables, movers]
        for index in np.flatnonzero(np.bincount(waiting)):
            rows = np.flatnonzero(waiting == index)
            dice = self.dice[tables[rows], movers[rows]]
            actions[rows] = self.players[index].choose(self.sights, tables[rows], dice)
        return actions


@kernel
def start_game_with_dice(game: Game, dice: Ints, number: int) -> None:
    """Start a game. Like its deals, each seat's luck comes from the game's stream and number."""
    start_game(game, number)
    for seat in range(2):
        dice[seat] = derive(derive(game.stream, number), -2 - seat)


@kernel
def play_scripted(game: Game, sight: Sight, levels: Ints, dice: Ints) -> None:
    """Play on until the hand is over, or `sight` shows a move for a seat with no script."""
    while game.phase != OVER:
        look(game, game.mover, sight)
        if levels[game.mover] == NOT_SCRIPTED:
            return
        play(game, scripted_move(levels[game.mover], sight, roll(dice, game.mover)))


@kernel
def _start_games(games: Records, dice: Ints, tables: Ints, numbers: Ints) -> None:
    for row in range(len(tables)):
        start_game_with_dice(games[tables[row]], dice[tables[row]], numbers[row])


@kernel
def _advance(
    games: Records,
    sights: Records,
    levels: Ints,
    dice: Ints,
    tables: Ints,
    actions: Ints,
    movers: Ints,
) -> None:
    """Make each table's move, and say which seat is awaited next: -1 once the hand is over."""
    for row in range(len(tables)):
        table = tables[row]
        game = games[table]
        if actions[row] != NO_MOVE:
            play(game, actions[row])
        play_scripted(game, sights[table], levels[table], dice[table])
        movers[row] = -1 if game.phase == OVER else game.mover


@kernel
def deal_next_hands(games: Records, tables: Ints) -> None:
    for row in range(len(tables)):
        next_hand(games[tables[row]])
