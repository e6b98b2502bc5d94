"""Is the chance between hands true of real games? python -m measurements.win_chances [GAMES]"""

import sys

import numpy as np

from agents.loading import find_player
from agents.runner import Runner
from agents.search.payoffs import win_chances_under
from gin_env import Rules
from gin_env.core.chance import Purpose, stream
from gin_env.core.engine import PLAYING, new_games


def measure(rules, size):
    games, everywhere = new_games(size, rules), np.arange(size)
    games["stream"] = stream(Purpose.EVALUATION, 2026)
    runner = Runner(games, [find_player("champion-2")], np.zeros((size, 2), np.int64))
    runner.start_games(everywhere, everywhere)
    tables, said = [], []
    for ended in runner.play_games(everywhere):
        tables.append(ended[games["status"][ended] == PLAYING])
        said.append(win_chances_under(rules).after_hand(games[tables[-1]]))
    said, winners = np.concatenate(said), games["winner"][np.concatenate(tables)]
    won = np.where(winners < 0, 0.5, winners == (said < 0.5))  # By whoever was ahead.
    said = np.maximum(said, 1 - said)
    bands = np.digitize(said, [0.6, 0.7, 0.8, 0.9])
    cells = [f"{said[bands == n].mean():.1%} / {won[bands == n].mean():.1%}" for n in range(5)]
    print(f"{rules}, {size} games, said / won:", ", ".join(cells), flush=True)


if __name__ == "__main__":
    size = int(sys.argv[1]) if sys.argv[1:] else 10_000
    measure(Rules(), size)
    measure(Rules.parse("classic"), size)
    measure(Rules.parse("oklahoma:target=250,spades_double=yes"), size // 2)
    measure(Rules(target=1000), size // 10)
