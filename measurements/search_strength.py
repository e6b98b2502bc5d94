"""What search wins. python -m measurements.search_strength AGENT+search OPPONENT [GAMES]

Games won need thousands of games to show a few points, so there is a sharper figure beside them.
Wherever search leaves its network's move, both moves are rolled out from the true position, by the
network and the real opponent. A game's sum of those gaps has the gain in win rate as its mean
(the performance difference lemma of Kakade and Langford, 2002). It does not trust the belief model
or the value network, only the chance between hands, which is for equals.
"""

import sys
import time

import numpy as np

import gin_env
from agents.loading import find_player
from agents.players import Player
from agents.room import Room
from agents.search.playouts import Playouts
from agents.search.win_chances import win_chances_under
from gin_env.core.chance import Purpose, stream
from gin_env.core.engine import new_games
from measurements.positions import mean_and_interval

RULES, SEED = gin_env.Rules(), 2026
BATCH, STOCKS = 20, 96


class Audited(Player):
    def __init__(self, searcher, opponent, games):
        super().__init__(searcher.name)
        self.searcher, self.opponent, self.games = searcher, opponent, games
        self.gains, self.random = np.zeros(len(games)), np.random.default_rng(SEED)
        self.decisions = self.changes = self.seconds = 0

    def choose(self, sights, tables, keys):
        start = time.process_time()
        actions = self.searcher.choose(sights, tables, keys)
        self.seconds += time.process_time() - start
        self.decisions += len(tables)
        usual = self.searcher.network.choose(sights, tables, keys)
        for row in np.flatnonzero(actions != usual):
            self.gains[tables[row]] += self.gap(tables[row], actions[row], usual[row])
            self.changes += 1
        return actions

    def gap(self, table, action, usual):
        games, seat = self.games[[table] * STOCKS], self.games["mover"][table]
        stocks = games["deck"][:, 52 - games["stock"][0] :]
        self.random.permuted(stocks, axis=1, out=stocks)
        hands = Playouts(np.tile(games, 2), self.searcher.network)
        hands.play(hands.tables, np.repeat([action, usual], STOCKS))
        seated = np.tile([seat, 1 - seat], (2 * STOCKS, 1))
        Room(hands.games, [self.searcher.network, self.opponent], seated).play_hand(hands.tables)
        chances = win_chances_under(RULES).after_hand(hands.games).reshape(2, -1).mean(1)
        return (chances[0] - chances[1]) * (1 - 2 * seat)


def play(make_agent, opponent, start):
    """A batch of the games that `gin eval --seed 2026` would play. The agent, and which it won."""
    games = new_games(BATCH, RULES)
    games["stream"] = stream(Purpose.EVALUATION, SEED)
    agent, (pairs, seats) = make_agent(games), np.divmod(np.arange(start, start + BATCH), 2)
    room = Room(games, [agent, opponent], np.stack([seats, 1 - seats], axis=1))
    room.start_games(np.arange(BATCH), pairs)
    list(room.play_games(np.arange(BATCH)))
    return agent, 100.0 * (games["winner"] == seats)


def by_pair(batches):
    return mean_and_interval(np.reshape(batches, (-1, 2)).mean(1))


if __name__ == "__main__":
    searcher, opponent = map(find_player, sys.argv[1:3])
    audits, won, won_without = [], [], []
    for start in range(0, int(sys.argv[3]) if sys.argv[3:] else 2000, BATCH):
        audit, wins = play(lambda games: Audited(searcher, opponent, games), opponent, start)
        audits.append(audit)
        won.append(wins)
        won_without.append(play(lambda _: searcher.network, opponent, start)[1])
        decisions = sum(audit.decisions for audit in audits)
        print(
            f"{start + BATCH} games: won {by_pair(won)}%, network alone {np.mean(won_without):.1f}%"
            f" (gain {by_pair(np.subtract(won, won_without))}); "
            f"gain by rollouts {by_pair([100 * audit.gains for audit in audits])}; "
            f"{sum(audit.changes for audit in audits) / decisions:.1%} of moves changed, "
            f"{1000 * sum(audit.seconds for audit in audits) / decisions:.0f} ms a decision",
            flush=True,
        )
