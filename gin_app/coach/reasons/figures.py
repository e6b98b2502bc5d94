"""A figure from the rollouts, to follow an idea. It too speaks only for the better move."""

import math

from gin_app.coach.reasons.facts import Idea, Pair, doing

LEAST_GAP = 0.03  # Between two shares that are worth a sentence.
_FOR_A_TOPIC = {"safety": "taken", "gin": "gin", "undercut": "undercut"}
_WORDS = {  # Whether more of it is better, and what happened.
    "won": (True, "$you won the hand"),
    "gin": (True, "$you went gin"),
    "undercut": (False, "$they won by an undercut"),
    "taken": (False, "$they took"),
}


def figure(pair: Pair, topic: str | None) -> Idea | None:
    """What bears on the `topic`. With no idea to follow, whatever tells the two moves apart."""
    move, rival = doing(pair.move), doing(pair.rival)
    for name in _WORDS if topic is None else (_FOR_A_TOPIC.get(topic, "won"),):
        if (shares := _apart(pair, name)) and not pair.move.is_gin:
            first, second = (f"{share:.0%}" for share in shares)
            often = f"{first} of the time after {move}, and {second} after {rival}"
            if name == "taken":
                safe, risky = pair.move.card, pair.rival.card
                often = f"the {risky} in {second} of hands, and the {safe} in {first}"
            return Idea(0, "figure", f"In the coach's trials, {_WORDS[name][1]} {often}.")
    if topic is not None or not pair.verdict.options:
        return None
    best, other = (pair.verdict.option(each.action) for each in (pair.move, pair.rival))
    if (points := best.points - other.points) >= 0.05:
        text = f"{move} did {points:.1f} points better than {rival}"
    else:
        chances = f"{best.win_chance:.1%} of the time after {move}, and {other.win_chance:.1%}"
        text = f"$you won the game {chances} after {rival}"
    return Idea(0, "figure", f"In the coach's trials, {text}.")


def _apart(pair: Pair, name: str) -> tuple[float, float] | None:
    """The two moves' shares, if the better move's is surely the better one."""
    if not pair.trials or None in (shares := [getattr(each, name) for each in pair.trials]):
        return None
    pooled = sum(shares) / 2
    variance = max(pooled * (1 - pooled), 0) * sum(1 / each.worlds for each in pair.trials)
    gap = (shares[0] - shares[1]) * (1 if _WORDS[name][0] else -1)
    return (shares[0], shares[1]) if gap > max(2 * math.sqrt(variance), LEAST_GAP) else None
