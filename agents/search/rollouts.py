"""Rollouts: games in which both hands are known, played on for a few turns and then valued.

All results are for seat 0. The games of one batch have the same rules.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from agents.networks.policy import Policy
from agents.players import Player, ask
from agents.search.payoffs import (
    ENDINGS,
    Payoffs,
    mark_endings,
    points_for_seat_0,
    win_chances_under,
)
from agents.search.value_network import ValueNetwork, shipped_value_network
from gin_env.core.actions import DRAW, NO_ACTION, PASS, TAKE
from gin_env.core.cards import NO_CARD, VALUES, holds
from gin_env.core.chance import derive
from gin_env.core.engine import DISCARDING, DRAWING, OVER, UPCARD, play
from gin_env.core.melds import completing
from gin_env.core.rules import MAX_TURNS, unpack
from gin_env.core.sight import SIGHT, Sight, look
from gin_env.jit import Flags, Floats, Ints, Records, kernel

# It is several times quicker than the champion, and the stored parts are fitted to its play.
ROLLOUT_NETWORK = "champion-2"
LAST_TURN_STOCK = 4  # With so few cards in the stock, a seat is in its last turn.
UNTIL_NEXT_DRAW = -MAX_TURNS  # As `turns` for `roll_out`: stop at the first draw from the stock.
_LOW_CARD = 3  # Points. An upcard this low may be worth taking even if it melds with nothing.


class RolloutResults(NamedTuple):
    """Each array has a row for each game."""

    win_chances: Floats
    points: Floats
    endings: Floats  # [games, ENDINGS]: the chance of each way that the hand can end.
    truncated: Flags  # Whether the value network took over before the hand ended.
    taken: Flags  # Whether the turn after the first began by taking the upcard.
    work: int  # The moves made and the positions valued, in all the games together.


def roll_out(
    games: Records,
    actions: Ints | None,
    player: Player,
    turns: int | Ints,
    payoffs: Payoffs,
    styles: Ints | None = None,
    network: ValueNetwork | None = None,
) -> RolloutResults:
    """Make an action in each of `games`, and let `player` play on in both seats, in place.

    With no `actions`, the player chooses the first move too. A game that lasts `turns` more turns
    stops at its next draw from the stock, where the value network says how the hand will end. The
    network's estimate of the luck of each earlier draw is subtracted, which lessens the noise and
    leaves the mean as it is. `styles` is as for `ValueNetwork.before_draws`.
    """
    network = network or shipped_value_network()
    first_turn = games["turns"].copy()
    horizon = first_turn + turns
    endings = np.zeros((len(games), ENDINGS), np.float32)
    luck = np.zeros(len(games), np.float32)
    truncated = np.zeros(len(games), np.bool_)
    work = 0

    with player.fresh().closing() as player:
        simulator = Simulator(games, player)
        if actions is None:
            actions = simulator.choose()
        while len(tables := simulator.tables):
            drawing = tables[actions == DRAW]
            if len(drawing):
                estimate = network.before_draws(games, drawing, styles)
                stops = truncated[drawing] = games["turns"][drawing] >= horizon[drawing]
                endings[drawing[stops]] = estimate.endings[stops]
                luck[drawing] += np.where(stops, 0, estimate.luck)
            work += len(tables) + len(drawing)

            _skip_a_card(games, tables[actions == TAKE])
            going_on = ~truncated[tables]
            simulator.play(tables[going_on], actions[going_on])
            actions = simulator.choose()

    mark_endings(games, endings)
    after_hand = win_chances_under(unpack(games[0].rules)).after_hand(games)
    win_chances = np.where(truncated, _expected(endings, payoffs.win_chances), after_hand)
    points = np.where(truncated, _expected(endings, payoffs.points), points_for_seat_0(games))
    next_draws = games["draws"][np.arange(len(games)), np.minimum(first_turn + 1, MAX_TURNS - 1)]
    return RolloutResults(
        win_chances=win_chances - luck * payoffs.chance_per_point,
        points=(points - luck).astype(np.float32),
        endings=endings,
        truncated=truncated,
        taken=next_draws == UPCARD,
        work=work,
    )


def position_values(games: Records, player: Player, styles: Ints | None = None) -> Floats:
    """The chance of winning each of `games`, whose hands are not over.

    `player` moves, in a copy, only until a seat is about to draw from the stock. So the answer does
    not depend on the stock's order.
    """
    copies = games.take(np.arange(len(games)))
    return roll_out(copies, None, player, UNTIL_NEXT_DRAW, Payoffs.of(copies), styles).win_chances


def _expected(endings: Floats, payoffs: Floats) -> Floats:
    means: Floats = np.einsum("ij,ij->i", endings, np.broadcast_to(payoffs, endings.shape))
    return means


@kernel
def _skip_a_card(games: Records, tables: Ints) -> None:
    """Put the top of the stock at the bottom, as a seat takes the upcard.

    Nobody knows the order, so no chance changes. But later turns then draw the same cards whether
    or not this one took the upcard, and the gap between two moves is far less noisy.
    """
    for table in tables:
        deck, top = games[table].deck, 52 - games[table].stock
        skipped = deck[top]
        for place in range(top, 51):
            deck[place] = deck[place + 1]
        deck[51] = skipped


class Simulator:
    """Steps a batch of hands a move at a time, with one player in both seats.

    `tables` are the games that are still being played, and `sights` holds what their movers see.
    """

    def __init__(self, games: Records, player: Player) -> None:
        self.games, self._player = games, player
        self.tables = np.arange(len(games))
        self.sights = np.empty(len(games), SIGHT)
        self._keys = np.empty(len(games), np.int64)
        self.play(self.tables, np.full(len(games), NO_ACTION))

    def choose(self) -> Ints:
        """The player's move at each of `tables`."""
        if not len(self.tables):
            return np.empty_like(self.tables)
        return self._player.choose(self.sights, self.tables, self._keys[self.tables])

    def play(self, tables: Ints, actions: Ints) -> None:
        """Make a move at each of `tables`. Any other game is left where it stands, for good."""
        going_on = np.empty_like(tables)
        size = _step(self.games, self.sights, self._keys, tables, actions, going_on)
        self.tables = going_on[:size]


@kernel
def _step(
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


# Who plays the rollouts.


class BothSeats(Player):
    """Several players as one: `seated[table, seat]` says which of them sits there."""

    def __init__(self, players: Sequence[Player], seated: Ints, games: Records) -> None:
        super().__init__("both seats")
        self._players, self._seated, self._movers = players, seated, games["mover"]

    def choose(self, sights: Records, tables: Ints, keys: Ints) -> Ints:
        return ask(self._players, self._seated[tables, self._movers[tables]], sights, tables, keys)


class RolloutPolicy(Player):
    """A `cheap` player in place of a costly `network`, which decides only the last turn's knocks.

    Most moves are close, so that either player's will do. But to let a hand run out, when a knock
    would have won it, gives a wrong value to the whole position.
    """

    def __init__(self, cheap: Player, network: Player) -> None:
        super().__init__(network.name)
        self._players = cheap, network

    def choose(self, sights: Records, tables: Ints, keys: Ints) -> Ints:
        actions, who = np.full_like(tables, DRAW), np.empty_like(tables)
        _who_decides(sights, tables, who)
        rows = np.flatnonzero(who >= 0)
        actions[rows] = ask(self._players, who[rows], sights, tables[rows], keys[rows])
        return actions


def rollout_policy_for(player: Player, find_player: Callable[[str], Player]) -> Player:
    """The player itself, unless it is a network with values, which is too costly for rollouts."""
    if isinstance(player, Policy) and player.knows_values:
        return RolloutPolicy(find_player(ROLLOUT_NETWORK), player)
    return player


@kernel
def _who_decides(sights: Records, tables: Ints, who: Ints) -> None:
    """0 for the cheap player, 1 for the network, and -1 where nobody need be asked."""
    for row, table in enumerate(tables):
        sight = sights[table]
        if is_obvious_draw(sight):
            who[row] = -1
        else:
            who[row] = sight.knockable != 0 and sight.stock <= LAST_TURN_STOCK


@kernel
def is_obvious_draw(sight: Sight) -> bool:
    """Whether the upcard is neither low nor makes a meld, as in a third of all decisions.

    `champion-2` takes one such upcard in 100, and gains little by it.
    """
    return bool(
        sight.phase == DRAWING
        and VALUES[sight.upcard] > _LOW_CARD
        and not holds(completing(sight.hand), sight.upcard)
    )


class RootTurnPolicy(Player):
    """For worlds of one position: `thrower` ends the `turn` being searched, and `player` goes on.

    The thrower may be costly. Worlds that gave it the same cards look the same to it, so it is
    asked once for them all.
    """

    def __init__(self, turn: int, thrower: Player, player: Player) -> None:
        super().__init__(player.name)
        self._turn, self._thrower, self._player = turn, thrower, player
        self._throws: dict[int, int] = {}  # By the hand that it held.

    def choose(self, sights: Records, tables: Ints, keys: Ints) -> Ints:
        at_root = (sights["turns"][tables] == self._turn) & (sights["phase"][tables] == DISCARDING)
        if not at_root.any():
            return self._player.choose(sights, tables, keys)
        hands = sights["hand"][tables[at_root]].tolist()
        row_of_hand = dict(zip(hands, np.flatnonzero(at_root), strict=True))
        new_hands = [hand for hand in row_of_hand if hand not in self._throws]
        if new_hands:
            rows = [row_of_hand[hand] for hand in new_hands]
            throws = self._thrower.choose(sights, tables[rows], keys[rows])
            self._throws.update(zip(new_hands, throws.tolist(), strict=True))
        actions = np.empty_like(tables)
        actions[at_root] = [self._throws[hand] for hand in hands]
        actions[~at_root] = self._player.choose(sights, tables[~at_root], keys[~at_root])
        return actions


# Finished hands, played again to fit the stored parts.


def replay(dealt: Records, ended: Records) -> Iterator[tuple[Records, Ints, Ints]]:
    """Play finished hands again, a move at a time, up to their last draw.

    Yields the games, the tables still playing, and the move that each is about to make.
    """
    tables = np.arange(len(dealt))
    games = dealt.take(tables)
    while len(tables):
        actions = np.empty_like(tables)
        _recall(games, ended, tables, actions)
        yield games, tables, actions
        tables, actions = tables[actions != NO_ACTION], actions[actions != NO_ACTION]
        _play_each(games, tables, actions)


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
