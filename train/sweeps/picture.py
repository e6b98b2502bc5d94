"""A sweep as one picture: the learning curves, beside the final win rates."""

import importlib.util
import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from agents.files import write_atomically
from train.sweeps.summary import Estimate, SettingResult


def can_draw() -> bool:
    return importlib.util.find_spec("matplotlib") is not None


def draw(results: Sequence[SettingResult], in_minutes: bool, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, max(4, 1 + 0.3 * len(results))), layout="constrained")
    curves, finals = figure.subplots(1, 2, width_ratios=(2, 1))
    for row, result in enumerate(results):
        if result.win_rate is None:
            continue
        colour = f"C{row}"
        spent = [p.seconds / 60 if in_minutes else p.steps for p in result.curve]
        lows, means, highs = np.transpose([_percentages(p.win_rate) for p in result.curve])
        curves.plot(spent, means, color=colour, linestyle=("-", "--", ":")[row // 10 % 3])
        curves.fill_between(spent, lows, highs, color=colour, alpha=0.15, linewidth=0)
        low, mean, high = _percentages(result.win_rate)
        finals.hlines(row, low, high, color=colour)
        finals.plot(mean, row, "o", color=colour)
    curves.set(xlabel="Minutes" if in_minutes else "Steps", ylabel="Games won, %")
    curves.set_title("Mean over opponents and seeds, with its 95% interval", fontsize="medium")
    finals.set(xlabel="Games won by the best checkpoint, %", ylim=(len(results) - 0.5, -0.5))
    finals.set_yticks(range(len(results)), [each.name[:80] for each in results], parse_math=False)
    finals.yaxis.tick_right()
    for axes in (curves, finals):
        axes.grid(alpha=0.3)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=120)
    write_atomically(path, picture.getvalue())


def _percentages(estimate: Estimate) -> tuple[float, float, float]:
    low, high = estimate.ci95 or (estimate.mean, estimate.mean)
    return 100 * low, 100 * estimate.mean, 100 * high
