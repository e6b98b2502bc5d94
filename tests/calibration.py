"""How well a network's chance of winning the game is calibrated.

python -m tests.calibration [GAMES] prints the figure in docs/champion.md.
"""

import sys

import numpy as np

from agents.loading import find_player
from agents.networks.policy import Policy
from agents.runner import Runner
from gin_env import Rules
from gin_env.core.chance import Purpose, stream
from gin_env.core.engine import new_games


class Forecaster(Policy):
    def __init__(self, policy):
        super().__init__("forecaster")
        self.policy, self.tables, self.chances = policy, [], []

    def predict(self, sights, tables):
        prediction = self.policy.predict(sights, tables)
        self.tables.append(tables)
        self.chances.append(
            prediction.values[np.arange(len(tables)), prediction.log_probs.argmax(1)]
        )
        return prediction


def forecasts(size):
    """The champion against itself: seat 0's chance at each decision, and whether it won."""
    champion, games, tables = find_player("champion"), new_games(size, Rules()), np.arange(size)
    games["stream"] = stream(Purpose.EVALUATION, 2)
    forecaster = Forecaster(champion)
    runner = Runner(games, [forecaster, champion], np.tile([0, 1], (size, 1)))
    runner.start_games(tables, tables)
    list(runner.play_games(tables))
    won = games["winner"][np.concatenate(forecaster.tables)] == 0
    return np.concatenate(forecaster.chances), won


def bands(chances, won, number):
    """For each band of forecasts: its share of them, their mean, and how many came true."""
    band = np.minimum(chances * number, number - 1).astype(int)
    return np.array(
        [
            (at.mean(), chances[at].mean(), won[at].mean())
            for at in np.arange(number)[:, None] == band
        ]
    )


if __name__ == "__main__":
    chances, won = forecasts(int(sys.argv[1]) if sys.argv[1:] else 10_000)
    shares, said, happened = bands(chances, won, 10).T
    for name, row in (("Said", said), ("Won", happened)):
        print("|", name, *(f"| {100 * each:.1f}" for each in row), "|")
    print(f"{len(won):,} forecasts; mean gap {shares @ abs(said - happened):.3f};", end=" ")
    print(f"Brier score {np.mean((chances - won) ** 2):.3f}")
