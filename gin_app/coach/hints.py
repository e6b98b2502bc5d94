"""A judge's move, with its reason."""

from collections.abc import Sequence
from dataclasses import dataclass

from gin_app.coach.judges import Judge
from gin_app.coach.prices import PricedMove, Verdict
from gin_app.coach.reasons import reason
from gin_app.coach.situations import Situation
from gin_app.text.choices import Choice, Odds, choice
from gin_app.text.names import YOU, whose
from gin_env.view import View


@dataclass(frozen=True)
class Hint:
    adviser: str
    move: Choice
    reason: str
    odds: tuple[Odds, ...] = ()  # From a network: its top moves.
    win_chance: float | None = None  # From the coach or a network, in a game to a target.
    whose: str = "Your"  # Move and chance it is.
    options: tuple[PricedMove, ...] = ()  # From the coach: the leading moves.
    in_points: bool = False


def hint(judge: Judge, situation: Situation, *, longer: bool = False) -> Hint:
    laying_off = situation.view.phase == "layoff"
    verdict = judge.layoff(situation) if laying_off else judge.advise(situation, longer=longer)
    return hint_from(judge.title, situation.view, verdict)


def hint_from(
    title: str,
    view: View,
    verdict: Verdict,
    played: int | None = None,
    names: Sequence[str] = (YOU, ""),
) -> Hint:
    """`played` and `names` are as for `reason`."""
    assert verdict.best is not None
    in_points = view.single_hand and bool(verdict.options)
    chance = verdict.options[0].win_chance if verdict.options else verdict.win_chance
    return Hint(
        title,
        choice(view, verdict.best),
        reason(view, verdict, played, names),
        verdict.odds,
        None if in_points else chance,
        whose(names[0]),
        verdict.leading(),
        in_points,
    )
