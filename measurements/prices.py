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
import gin_env
from agents.arena.intervals import paired_interval
from agents.neural.levels import TEMPERATURES
from gin_app.coach.prices import price
from gin_app.display.opponents import described
from measurements.positions import mean_and_interval

PLAYERS = ("gentle", "steady", "sharp", *TEMPERATURES)
GAMES, MATCH, A_ROUND, WORLDS, CHECKED = 40, 1000, 20, 4096, 1 / 2


def decisions_of(name):
    """The real decisions of GAMES games, shuffled."""
    env, found = gin_env.env(version=1), []
    for game in range(GAMES):
        env.reset(seed=2026 + game)
        players = {"player_0": agents.load(name, game), "player_1": agents.load("champion")}
        for seat in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                break
            env.step(action := players[seat].act(observation))
            if seat == "player_0" and observation["action_mask"].sum() > 1:
                found.append((observation, action))
    return random.Random(0).sample(found, len(found))


def true_gap(observation, priced):
    worlds = agents.sample_worlds(observation, WORLDS, seed=10**6)
    best, played = (
        worlds.roll_out(o.action).win_chances for o in (priced.options[0], priced.played)
    )
    return priced.played.price, float((best - played).mean())


def against_ratings(losses):
    """How mean losses, by player, rank beside the ratings; and each level's on a fitted curve."""
    ratings, means = [described(name).rating for name in losses], list(losses.values())
    ranks = np.argsort(np.argsort([ratings, np.negative(means)]))
    curve = np.polyfit(ratings, np.log(np.maximum(means, 1e-4)), 1)
    fitted = np.exp(np.polyval(curve, [described(name).rating for name in TEMPERATURES]))
    return f"rank correlation {np.corrcoef(ranks)[0, 1]:.2f}; LOSSES = {fitted.round(4).tolist()}"


def report(prices, decisions, given_up, gaps):
    for name, priced in prices.items():
        losses, a_game = 100 * np.array([p.loss for p in priced]), len(decisions[name]) / GAMES
        whole = 100 * np.array([p.played.price for p in priced])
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
                prices[name].append(priced := price(observation, action))
                if priced.grade in ("mistake", "blunder") and coin.random() < CHECKED:
                    gaps.append(true_gap(observation, priced))
        report(prices, decisions, given_up, gaps)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 30)
