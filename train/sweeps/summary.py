"""A setting's runs, as means over seeds. docs/sweeps.md defines each field."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from agents.arena.intervals import mean_interval
from train.sweeps.grid import Setting
from train.sweeps.trial import Point, Score


@dataclass(frozen=True, kw_only=True)
class Estimate:
    mean: float
    ci95: tuple[float, float] | None  # One seed has no spread to go by.
    values: list[float]  # By seed.


@dataclass(frozen=True, kw_only=True)
class CurvePoint:
    steps: float
    seconds: float
    win_rate: Estimate


@dataclass(frozen=True, kw_only=True)
class SettingResult:
    name: str
    changes: dict[str, str]
    folder: str
    seeds: list[int]
    failures: dict[int, str]
    games: int
    steps: float
    seconds: float
    win_rates: dict[str, Estimate]
    win_rate: Estimate | None
    gain: Estimate | None
    curve: list[CurvePoint]


def summarise(
    setting: Setting, folder: str, runs: Mapping[int, Score | str], first: Mapping[int, Score | str]
) -> SettingResult:
    """`runs` has each seed's score, or why it has none. `first` has those to compare them with."""
    scores = {seed: run for seed, run in runs.items() if isinstance(run, Score)}
    finals, ends = [s.best for s in scores.values()], [s.curve[-1] for s in scores.values()]
    gains = [
        _overall(score.best) - _overall(base.best)
        for seed, score in scores.items()
        if isinstance(base := first.get(seed), Score)
        and base.best.win_rates.keys() == score.best.win_rates.keys()
    ]
    in_minutes = setting.config.minutes is not None
    return SettingResult(
        name=setting.name,
        changes={key: value for key, _, value in (c.partition("=") for c in setting.changes)},
        folder=folder,
        seeds=list(scores),
        failures={seed: run for seed, run in runs.items() if isinstance(run, str)},
        games=min((score.games for score in scores.values()), default=0),
        steps=fmean([end.steps for end in ends] or [0]),
        seconds=fmean([end.seconds for end in ends] or [0]),
        win_rates={
            opponent: _estimate([final.win_rates[opponent] for final in finals])
            for opponent in (finals[0].win_rates if finals else ())
        },
        win_rate=_estimate([_overall(final) for final in finals]) if finals else None,
        gain=_estimate(gains, low=-1.0) if gains else None,
        curve=_mean_curve([s.curve for s in scores.values()], in_minutes) if scores else [],
    )


def _overall(point: Point) -> float:
    return fmean(point.win_rates.values())


def _estimate(values: Sequence[float], low: float = 0.0) -> Estimate:
    ci95 = None
    if len(values) > 1:
        bottom, top = mean_interval(values)
        ci95 = max(low, bottom), min(1.0, top)
    return Estimate(mean=fmean(values), ci95=ci95, values=list(values))


def _mean_curve(curves: Sequence[Sequence[Point]], in_minutes: bool) -> list[CurvePoint]:
    """Seeds are evaluated at different moments, so each is read at the same shares of its run."""
    shares = np.linspace(0, 1, max(map(len, curves)))
    read = []
    for curve in curves:
        steps, seconds, rates = np.array([(p.steps, p.seconds, _overall(p)) for p in curve]).T
        spent = seconds if in_minutes and seconds[-1] else steps
        read.append(
            [np.interp(shares * spent[-1], spent, each) for each in (steps, seconds, rates)]
        )
    return [
        CurvePoint(steps=fmean(steps), seconds=fmean(seconds), win_rate=_estimate(rates))
        for steps, seconds, rates in np.transpose(read).tolist()
    ]
