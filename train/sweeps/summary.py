"""A setting's runs, as means over seeds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from agents.arena.intervals import mean_interval
from train.config.overrides import split_override
from train.sweeps.grid import Setting
from train.sweeps.trial import Milestone, TrialScore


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
    seeds: list[int]  # Those that finished.
    failures: dict[int, str]  # The error of each other one.
    games: int  # The final ones of a run, against each opponent.
    steps: float  # With `seconds`, a run's mean length.
    seconds: float
    win_rates: dict[str, Estimate]  # By opponent.
    win_rate: Estimate | None  # The mean over opponents.
    gain: Estimate | None  # In that, over the first setting.
    curve: list[CurvePoint]  # At even shares of a run, read between its snapshots.


def summarise(
    settings: Sequence[Setting],
    folders: Sequence[str],
    runs: Sequence[Mapping[int, TrialScore | str]],
) -> list[SettingResult]:
    """`runs` has each seed's score, or why it has none. The first setting is the control."""
    gains = [[], *(_gains(each, runs[0]) for each in runs[1:])]
    compared = sum(map(bool, gains))
    return [
        _result(setting, folder, its_runs, _gain(gain, compared) if gain else None)
        for setting, folder, its_runs, gain in zip(settings, folders, runs, gains, strict=True)
    ]


def _gains(
    runs: Mapping[int, TrialScore | str], control: Mapping[int, TrialScore | str]
) -> list[float]:
    return [
        _overall(run.best) - _overall(base.best)
        for seed, run in runs.items()
        if isinstance(run, TrialScore)
        and isinstance(base := control.get(seed), TrialScore)
        and base.best.win_rates.keys() == run.best.win_rates.keys()
    ]


def _gain(by_seed: Sequence[float], compared: int) -> Estimate:
    """With few games, seeds may gain alike by chance. An interval of no width would claim proof."""
    gain = _estimate(by_seed, -1.0, compared)
    return replace(gain, ci95=None) if by_seed[0] and np.allclose(by_seed, by_seed[0]) else gain


def _result(
    setting: Setting, folder: str, runs: Mapping[int, TrialScore | str], gain: Estimate | None
) -> SettingResult:
    scores = {seed: run for seed, run in runs.items() if isinstance(run, TrialScore)}
    finals, ends = [s.best for s in scores.values()], [s.curve[-1] for s in scores.values()]
    in_minutes = setting.config.minutes is not None
    return SettingResult(
        name=setting.name,
        changes=dict(map(split_override, setting.changes)),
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
        gain=gain,
        curve=_mean_curve([s.curve for s in scores.values()], in_minutes) if scores else [],
    )


def _overall(point: Milestone) -> float:
    return fmean(point.win_rates.values())


def _estimate(values: Sequence[float], low: float = 0.0, among: int = 1) -> Estimate:
    ci95 = None
    if len(values) > 1:
        bottom, top = mean_interval(values, among)
        ci95 = max(low, bottom), min(1.0, top)
    return Estimate(mean=fmean(values), ci95=ci95, values=list(values))


def _mean_curve(curves: Sequence[Sequence[Milestone]], in_minutes: bool) -> list[CurvePoint]:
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
