"""Do the coach's reasons teach, and are they true? python -m measurements.reasons [MOVES] [BUDGET]

Players of every strength meet under several rules, until so many of their moves are marked. Each
reason is counted by the idea that leads it, and each sentence is checked as the tests check it.
"""

import itertools
import random
import sys
from collections import Counter

import agents
import gin_env
from gin_app.coach.reasons import argument, reason
from gin_app.coach.search import Search
from gin_app.coach.situations import Situation
from gin_env.records import HandRecord

PLAYERS = ("random", "beginner", "gentle", "steady", "sharp", "level-1", "level-3", "level-5")
RULES = ("birch-cove", "standard", "oklahoma:spades_double=yes", "classic:target=50", "birch-cove")
SHARE = {"random": 0.05}  # Of a player's moves that are priced. By default, a third.


def marked_moves(budget):
    """Each with its view and its verdict, without end."""
    judge, coin = Search(budget), random.Random(0)
    for game in itertools.count():
        env, names = gin_env.env(RULES[game % len(RULES)], version=1), coin.sample(PLAYERS, 2)
        env.reset(seed=game)
        players = [agents.load(name, game) for name in names]
        for seat in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                break
            env.step(action := players[at := int(seat[-1])].act(observation))
            if coin.random() < SHARE.get(names[at], 1 / 3):
                situation = Situation(at, HandRecord(0, ()), observation)
                if (verdict := judge.advise(situation)).option(action).grade:
                    yield situation.view, verdict, action


def main(moves):
    from tests.gin_app.coach.claims import check

    topics, sentences = Counter(), 0
    for view, verdict, action in moves:
        topics[argument(view, verdict, action)[0].topic] += 1
        sentences += len(check(view, verdict, action, reason(view, verdict, action)))
    ideas = topics.total() - topics["figure"] - topics["plain"]
    print(f"{ideas} of {topics.total()} lead with an idea; all {sentences} sentences are true")
    print(dict(topics.most_common()))


if __name__ == "__main__":
    number, budget = map(int, sys.argv[1:] + ["1000", "10000"][len(sys.argv) - 1 :])
    main(itertools.islice(marked_moves(budget), number))
