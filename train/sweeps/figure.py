"""A sweep as one figure: the learning curves, beside the final win rates."""

import importlib.util
import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gin_env.common.errors import InputError, one_of
from gin_env.common.files import PathLike, contains, output_path, user_path, write_atomically
from train.sweeps.summary import Estimate, SettingResult

FORMATS = (".png", ".svg", ".pdf")
CREATOR = "gin-rummy-lab sweep"  # In each file's metadata, by which we know one that we wrote.


def can_draw() -> bool:
    return importlib.util.find_spec("matplotlib") is not None


def checked_path(plot: PathLike, out: Path, *, overwrite: bool) -> Path:
    """Refuse now what would fail after the training. The folder `out` may be about to be made."""
    if not can_draw():
        raise InputError("A plot needs matplotlib: pip install matplotlib")
    path = user_path(plot)
    one_of("picture format", path.suffix.lower(), FORMATS)
    if path.parent.resolve() == out.resolve() and not out.exists():
        return path
    return output_path(path, overwrite=overwrite, is_ours=contains(CREATOR.encode()))


def draw(results: Sequence[SettingResult], in_minutes: bool, path: Path) -> None:
    import matplotlib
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
    title = f"{_against(results)}\nEach seed, and their mean with its 95% interval"
    figure.suptitle(title, fontsize="medium", parse_math=False, wrap=True)
    finals.set(xlabel="Games won by the best checkpoint, %", ylim=(len(results) - 0.5, -0.5))
    finals.set_yticks(range(len(results)), [each.name[:80] for each in results], parse_math=False)
    finals.yaxis.tick_right()
    for axes in (curves, finals):
        axes.grid(alpha=0.3)
    data, kind = io.BytesIO(), path.suffix[1:].lower()
    with matplotlib.rc_context({"pdf.fonttype": 42}):  # Journals refuse the default, Type 3.
        figure.savefig(data, format=kind, dpi=120, metadata={"Creator": CREATOR})
    write_atomically(path, data.getvalue())


def _against(results: Sequence[SettingResult]) -> str:
    groups = dict.fromkeys(", ".join(each.win_rates) for each in results if each.win_rates)
    if len(groups) > 1:
        return f"Games won against each setting's own opponents: {'; '.join(groups)}"
    is_a_mean = any(len(each.win_rates) > 1 for each in results)
    return f"Games won against {''.join(groups)}" + (", on average" if is_a_mean else "")


def _percentages(estimate: Estimate) -> tuple[float, float, float]:
    low, high = estimate.ci95 or (estimate.mean, estimate.mean)
    return 100 * low, 100 * estimate.mean, 100 * high
