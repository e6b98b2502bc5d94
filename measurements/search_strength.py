"""What search wins. python -m measurements.search_strength AGENT+search OPPONENT [GAMES [BELIEF]]

It takes thousands of games to show a few points, so two sharper figures stand beside games won.
Wherever search leaves its network's move, both moves are rolled out by the network and the real
opponent. A game's sum of those gaps has the gain in win rate as its mean (the performance
difference lemma of Kakade and Langford, 2002), if the chances between hands are right.

The first figure rolls out against the opponent's true hand. The second uses fresh worlds, which is
far less noisy, but trusts BELIEF: give one that was fitted to the opponent.
"""

import sys
import time
from functools import partial

import numpy as np
from agents.runner import Runner

import gin_env
from agents.loading import find_player
from agents.players import Player
from agents.search.belief import find_belief
from agents.search.payoffs import win_chances_under
from agents.search.rollouts import Simulator
from agents.search.sampling import WorldSampler
from gin_env.core.chance import Purpose, stream
from gin_env.core.engine import GAME, new_games
from measurements.positions import mean_and_interval

RULES, SEED = gin_env.Rules(), 2026
BATCH, STOCKS, WORLDS = 10, 48, 128


class Audited(Player):
    def __init__(self, searcher, opponent, belief, games):
        super().__init__(searcher.name)
        self.searcher, self.opponent, self.belief, self.games = searcher, opponent, belief, games
        self.gains, self.random = np.zeros((2, len(games))), np.random.default_rng(SEED)
        self.decisions = self.changes = self.seconds = 0

    def choose(self, sights, tables, keys):
        start = time.process_time()
        actions = self.searcher.choose(sights, tables, keys)
        self.seconds += time.process_time() - start
        self.decisions += len(tables)
        usual = self.searcher.network.choose(sights, tables, keys)
        for row in np.flatnonzero(actions != usual):
            table, key = tables[row], int(self.random.integers(2**62))
            true = self.games[[table] * STOCKS]
            stocks = true["deck"][:, 52 - true["stock"][0] :]
            self.random.permuted(stocks, axis=1, out=stocks)
            believed = WorldSampler(sights[[table]], self.belief, key).draw(WORLDS)
            gaps = self.gaps(np.concatenate([true, believed]), actions[row], usual[row])
            self.gains[:, table] += gaps[:STOCKS].mean(), gaps[STOCKS:].mean()
            self.changes += 1
        return actions

    def gaps(self, games, action, usual):
        games = np.tile(games.view(GAME), 2)
        seats, hands = games["mover"].copy(), Simulator(games, self.searcher.network)
        hands.play(hands.tables, np.repeat([action, usual], len(games) // 2))
        seated = np.stack([seats, 1 - seats], axis=1)
        Runner(games, [self.searcher.network, self.opponent], seated).play_hand(hands.tables)
        chances = win_chances_under(RULES).after_hand(games) * (1 - 2 * seats)
        return 100 * np.subtract(*chances.reshape(2, -1))


def play(make_agent, opponent, start):
    """A batch of the games that `gin eval --seed 2026` would play. The agent, and which it won."""
    games = new_games(BATCH, RULES)
    games["stream"] = stream(Purpose.EVALUATION, SEED)
    agent, (pairs, seats) = make_agent(games), np.divmod(np.arange(start, start + BATCH), 2)
    runner = Runner(games, [agent, opponent], np.stack([seats, 1 - seats], axis=1))
    runner.start_games(np.arange(BATCH), pairs)
    list(runner.play_games(np.arange(BATCH)))
    return agent, 100.0 * (games["winner"] == seats)


def by_pair(batches):
    return mean_and_interval(np.reshape(batches, (-1, 2)).mean(1))


if __name__ == "__main__":
    searcher, opponent = map(find_player, sys.argv[1:3])
    belief = find_belief(sys.argv[4] if sys.argv[4:] else "champion")
    audits, won, won_alone = [], [], []
    for start in range(0, int(sys.argv[3]) if sys.argv[3:] else 2000, BATCH):
        audit, wins = play(partial(Audited, searcher, opponent, belief), opponent, start)
        audits.append(audit)
        won.append(wins)
        won_alone.append(play(lambda _: searcher.network, opponent, start)[1])
        decisions = sum(audit.decisions for audit in audits)
        true, believed = np.concatenate([audit.gains for audit in audits], axis=1)
        print(
            f"{start + BATCH} games: won {by_pair(won)}%, the network alone "
            f"{np.mean(won_alone):.1f}% (gain {by_pair(np.subtract(won, won_alone))}); gain with "
            f"true hands {mean_and_interval(true)}, in worlds {mean_and_interval(believed)}; "
            f"{sum(audit.changes for audit in audits) / decisions:.1%} of moves changed; "
            f"{1000 * sum(audit.seconds for audit in audits) / decisions:.0f} ms a decision",
            flush=True,
        )
