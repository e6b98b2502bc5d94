"""Why one move is worse than another, from the rollouts that priced them. `$you` is the mover."""

import math
from string import Template

from agents.search.analysis import MoveValue
from gin_app.display.choices import choice
from gin_app.display.names import YOU, voice
from gin_app.display.words import pretty
from gin_env.view import View

LEAST_GAP = 0.03  # Between two shares that are worth a sentence.
# For each ending: about how many points it is worth to the mover, and its words.
_ENDINGS = {
    "gin": (40, "$You $go gin"),
    "undercut": (28, "$You undercut$s $your opponent"),
    "knock": (14, "$You win$s by a knock"),
    "opponent_knock": (-14, "$Your opponent wins by a knock"),
    "opponent_undercut": (-28, "$You $are undercut"),
    "opponent_gin": (-40, "$Your opponent goes gin"),
}
_DOING = {
    "pass": "passing",
    "take": "taking the {}",
    "draw": "drawing",
    "discard": "throwing the {}",
    "knock": "knocking with the {}",
    "big_gin": "big gin",
    "layoff": "laying off the {}",
    "done": "stopping",
}


def contrast(view: View, worse: MoveValue, better: MoveValue) -> str:
    """Only what speaks against `worse`, and only where the worlds are enough to show it."""
    this, that = (choice(view, each.action) for each in (worse, better))
    after_this, after_that = (_DOING[each.kind].format(each.card) for each in (this, that))
    facts = []
    taken = (worse.taken, better.taken)
    if None not in taken and _tenths(worse) > _tenths(better) + 1 and _differ(worse, better, None):
        times = f"{_tenths(worse)} times in 10, and the {that.card} {_tenths(better)} in 10"
        facts.append(f"$Your opponent takes the {this.card} {times}.")

    costs = {
        name: worth * (better.endings[name] - worse.endings[name])
        for name, (worth, _) in _ENDINGS.items()
        if _differ(worse, better, name)
    }
    if costs and costs[name := max(costs, key=costs.__getitem__)] > 0:
        facts.append(
            f"{_ENDINGS[name][1]} {worse.endings[name]:.0%} of the time after {after_this}, "
            f"and {better.endings[name]:.0%} after {after_that}."
        )
    elif not facts and (points := better.points - worse.points) >= 0.05:
        facts.append(
            f"On average the hand is {points:.1f} points worse for $you after {after_this} "
            f"than after {after_that}."
        )
    elif not facts:
        facts.append(
            f"At this score $you win$s {worse.win_chance:.1%} of games after {after_this}, "
            f"and {better.win_chance:.1%} after {after_that}."
        )
    return " ".join(facts)


def spoken(text: str, mover: str) -> str:
    """A contrast, as said of the player who is called `mover`."""
    verbs = {"are": "are", "go": "go"} if mover == YOU else {"are": "is", "go": "goes"}
    return Template(pretty(text)).safe_substitute(voice(mover) | verbs)


def _tenths(value: MoveValue) -> int:
    return round(10 * (value.taken or 0))


def _differ(one: MoveValue, other: MoveValue, ending: str | None) -> bool:
    """Whether an ending's shares, or those of being taken, are two standard errors apart."""
    shares = [each.endings[ending] if ending else each.taken or 0.0 for each in (one, other)]
    pooled = sum(shares) / 2
    variance = max(pooled * (1 - pooled), 0) * (1 / one.worlds + 1 / other.worlds)
    return abs(shares[0] - shares[1]) > max(2 * math.sqrt(variance), LEAST_GAP)
