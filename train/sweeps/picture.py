"""A sweep as one picture: the learning curves, beside the final win rates."""

import importlib.util
import io
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gin_env.common.errors import InputError, one_of
from gin_env.common.files import write_atomically
from train.sweeps.summary import Estimate, SettingResult

FORMATS = (".png", ".svg", ".pdf")


def can_draw() -> bool:
    return importlib.util.find_spec("matplotlib") is not None


def checked(path: Path, out: Path) -> Path:
    """Refuse now what would fail after the training. The folder `out` is about to be made."""
    if not can_draw():
        raise InputError("A plot needs matplotlib: pip install matplotlib")
    one_of("picture format", path.suffix.lower(), FORMATS)
    has_a_folder = os.access(path.parent, os.W_OK) and path.parent.is_dir()
    if path.is_dir() or not (has_a_folder or path.parent.resolve() == out.resolve()):
        raise InputError(f"The plot cannot be written to {path}.")
    return path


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
        curves.plot(spent, means, color=colour, linestyle=("-", "--", ":")[row // 10 % 3], lw=2)
        curves.fill_between(spent, lows, highs, color=colour, alpha=0.1, linewidth=0)
        by_seed = 100 * np.array([point.win_rate.values for point in result.curve])
        curves.plot(spent, by_seed, color=colour, alpha=0.5, linewidth=0.6)
        low, mean, high = _percentages(result.win_rate)
        finals.hlines(row, low, high, color=colour)
        finals.plot(mean, row, "D", color=colour)
        ends = 100 * np.array(result.win_rate.values)
        # Each seed has its own height, so that equal results do not hide one another.
        heights = row + np.linspace(0.12, 0.32, len(ends))
        finals.plot(ends, heights, "o", color=colour, markersize=3, alpha=0.7)
    curves.set(xlabel="Minutes" if in_minutes else "Steps", ylabel="Games won, %")
    figure.suptitle("Each seed, and their mean with its 95% interval", fontsize="medium")
    finals.set(xlabel="Games won by the best checkpoint, %", ylim=(len(results) - 0.5, -0.5))
    finals.set_yticks(range(len(results)), [each.name[:80] for each in results], parse_math=False)
    finals.yaxis.tick_right()
    for axes in (curves, finals):
        axes.grid(alpha=0.3)
    picture = io.BytesIO()
    figure.savefig(picture, format=path.suffix[1:].lower(), dpi=120)
    write_atomically(path, picture.getvalue())


def _percentages(estimate: Estimate) -> tuple[float, float, float]:
    low, high = estimate.ci95 or (estimate.mean, estimate.mean)
    return 100 * low, 100 * estimate.mean, 100 * high
