"""Are the prices true? python -m measurements.prices [ROUNDS]

Each player meets the champion. Every round prices 20 of each player's decisions, and three times as
many of Steady's. They are drawn at random from whole games, so a game's summed price is their mean
times the decisions in a game. Some moves marked mistake or worse are rolled out to the end of the
hand beside the best, in fresh worlds.
"""

import random
import sys

import numpy as np

import agents
from agents.arena.intervals import paired_interval
from agents.networks.levels import TEMPERATURES
from gin_app.coach.search import Search
from gin_app.coach.situations import Situation
from gin_app.text.opponents import described
from gin_env.records import HandRecord
from measurements.positions import GAMES, decisions_of, mean_and_interval

PLAYERS = ("gentle", "steady", "sharp", *TEMPERATURES)
MATCH, A_ROUND, WORLDS, CHECKED = 1000, 20, 4096, 1 / 2


def price(observation, action):
    """The move played, and the best."""
    situation = Situation(0, HandRecord(0, ()), observation)
    verdict = Search().price(situation, action)
    return verdict.option(action), verdict.options[0]


def true_gap(observation, played, best):
    worlds = agents.sample_worlds(observation, WORLDS, seed=10**6)
    gaps = worlds.roll_out(best.action).win_chances - worlds.roll_out(played.action).win_chances
    return played.price, float(gaps.mean())


def against_ratings(losses):
    """How mean losses, by player, rank beside the ratings."""
    ratings, means = [described(name).rating for name in losses], list(losses.values())
    ranks = np.argsort(np.argsort([ratings, np.negative(means)]))
    return f"rank correlation {np.corrcoef(ranks)[0, 1]:.2f}"


def report(prices, decisions, given_up, gaps):
    for name, priced in prices.items():
        losses, a_game = 100 * np.array([p.loss for p in priced]), len(decisions[name]) / GAMES
        whole = 100 * np.array([p.price for p in priced])
        print(
            f"{name:8} gives up {given_up[name]}; {a_game:.0f} decisions a game; of {len(priced)}: "
            f"loss {mean_and_interval(losses, 2)}, summed {mean_and_interval(losses * a_game, 0)}, "
            f"with the gaps within their error {mean_and_interval(whole * a_game, 0)}"
        )
    print(against_ratings({name: np.mean([p.loss for p in each]) for name, each in prices.items()}))
    if len(gaps) > 1:
        said, found = 100 * np.array(gaps).T
        low, high = paired_interval(np.repeat(found > 0, 2).astype(np.int64))
        print(
            f"{(found > 0).sum()} of {len(gaps)} mistakes confirmed ({low:.0%} to {high:.0%}); "
            f"said {mean_and_interval(said)}, found {mean_and_interval(found)}\n",
            flush=True,
        )


def main(rounds):
    decisions, given_up = {name: decisions_of(name) for name in PLAYERS}, {}
    for name in PLAYERS:
        match = agents.evaluate(name, "champion", games=MATCH, seed=2026, adjust="off")
        given_up[name] = f"{50 - 100 * match.win_rate:.1f} ± {50 * np.ptp(match.ci95):.1f}"
    prices, gaps, coin = {name: [] for name in PLAYERS}, [], random.Random(0)
    for _ in range(rounds):
        for name in (*PLAYERS, "steady", "steady"):
            start = len(prices[name])
            for observation, action in decisions[name][start : start + A_ROUND]:
                played, best = price(observation, action)
                prices[name].append(played)
                if played.grade in ("mistake", "blunder") and coin.random() < CHECKED:
                    gaps.append(true_gap(observation, played, best))
        report(prices, decisions, given_up, gaps)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 30)
