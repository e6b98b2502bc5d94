"""Hands played on in step, one move at a time, so that a caller can watch or cut them short."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from agents.networks.policy import Policy
from agents.players import Player, ask
from gin_env.core.actions import DRAW, NO_ACTION, PASS, TAKE
from gin_env.core.cards import NO_CARD, VALUES, holds
from gin_env.core.chance import derive
from gin_env.core.engine import DISCARDING, DRAWING, OVER, UPCARD, play
from gin_env.core.melds import completing
from gin_env.core.rules import MAX_TURNS
from gin_env.core.sight import SIGHT, Sight, look
from gin_env.jit import Ints, Records, kernel

UNDERSTUDY = "champion-2"  # Four times as quick as the champion. The stored parts are fitted to it.
LATE = 4  # Cards in the stock: a seat's last turn.
LOW = 3  # Points. An upcard of more, which melds with nothing, makes a plain draw.


class Playouts:
    """One player has both seats. `tables` are those still playing, and `sights` their movers'."""

    def __init__(self, games: Records, player: Player) -> None:
        self.games, self._player = games, player.fresh()
        self.tables = np.arange(len(games))
        self.sights = np.empty(len(games), SIGHT)
        self._keys = np.empty(len(games), np.int64)
        self.play(self.tables, np.full(len(games), NO_ACTION))

    def choose(self) -> Ints:
        if not len(self.tables):
            return np.empty_like(self.tables)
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


class Understudy(Player):
    """A cheap player in the place of a costly `network`, which still decides on the last knocks.

    Most moves are close, and either's will do. But a hand left to die misprices a whole position.
    """

    def __init__(self, cheap: Player, network: Player) -> None:
        super().__init__(network.name)
        self._players = cheap, network

    def choose(self, sights: Records, tables: Ints, keys: Ints) -> Ints:
        actions, who = np.full_like(tables, DRAW), np.empty_like(tables)
        _share_out(sights, tables, who)
        rows = np.flatnonzero(who >= 0)
        actions[rows] = ask(self._players, who[rows], sights, tables[rows], keys[rows])
        return actions


class ThisTurn(Player):
    """For worlds of one position: a costly `thrower` ends its `turn`, and `player` goes on.

    Worlds that gave him the same cards look the same, so he is asked once for them all.
    """

    def __init__(self, turn: int, thrower: Player, player: Player) -> None:
        super().__init__(player.name)
        self._turn, self._thrower, self._player = turn, thrower, player
        self._throws: dict[int, int] = {}

    def choose(self, sights: Records, tables: Ints, keys: Ints) -> Ints:
        now = (sights["turns"][tables] == self._turn) & (sights["phase"][tables] == DISCARDING)
        if not now.any():
            return self._player.choose(sights, tables, keys)
        actions, hands = np.empty_like(tables), sights["hand"][tables[now]].tolist()
        new = {
            h: row for h, row in zip(hands, *now.nonzero(), strict=True) if h not in self._throws
        }
        if rows := list(new.values()):
            throws = self._thrower.choose(sights, tables[rows], keys[rows])
            self._throws.update(zip(new, throws.tolist(), strict=True))
        actions[now] = [self._throws[hand] for hand in hands]
        actions[~now] = self._player.choose(sights, tables[~now], keys[~now])
        return actions


def for_rollouts(player: Player, find_player: Callable[[str], Player]) -> Player:
    """A network with values is costly, so rollouts leave most of its moves to the understudy."""
    has_values = isinstance(player, Policy) and player.knows_values
    return Understudy(find_player(UNDERSTUDY), player) if has_values else player


def replay(dealt: Records, ended: Records) -> Iterator[tuple[Records, Ints, Ints]]:
    """Play finished hands again, a move at a time, up to their last draw.

    Yields the games, the tables still playing, and the move that each is about to make.
    """
    games, tables = copies(dealt, np.arange(len(dealt))), np.arange(len(dealt))
    while len(tables):
        actions = np.empty_like(tables)
        _recall(games, ended, tables, actions)
        yield games, tables, actions
        tables, actions = tables[actions != NO_ACTION], actions[actions != NO_ACTION]
        _play_each(games, tables, actions)


def copies(records: Records, rows: Ints) -> Records:
    """NumPy copies bytes many times faster than it copies fields."""
    as_bytes = records.view(np.uint8).reshape(len(records), records.itemsize)
    return as_bytes[rows].view(records.dtype)[:, 0]


@kernel
def is_a_plain_draw(sight: Sight) -> bool:
    """A third of all decisions. `champion-2` takes one such upcard in 100, and gains little."""
    return bool(
        sight.phase == DRAWING
        and VALUES[sight.upcard] > LOW
        and not holds(completing(sight.hand), sight.upcard)
    )


@kernel
def _share_out(sights: Records, tables: Ints, who: Ints) -> None:
    for row, table in enumerate(tables):
        sight = sights[table]
        who[row] = -1 if is_a_plain_draw(sight) else sight.knockable != 0 and sight.stock <= LATE


@kernel
def _recall(games: Records, ended: Records, tables: Ints, actions: Ints) -> None:
    """The move that was made next. The one that ended the hand is given as NO_ACTION."""
    for row, table in enumerate(tables):
        game, past, turn = games[table], ended[table], games[table].turns
        if game.phase == DISCARDING:
            is_last = turn + 1 == MAX_TURNS or past.draws[turn + 1] == NO_CARD
            actions[row] = NO_ACTION if is_last else past.throws[turn]
        elif game.passes < past.passes:
            actions[row] = PASS
        else:
            actions[row] = TAKE if past.draws[turn] == UPCARD else DRAW


@kernel
def _play_each(games: Records, tables: Ints, actions: Ints) -> None:
    for row, table in enumerate(tables):
        play(games[table], actions[row])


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
