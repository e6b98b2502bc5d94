"""A tournament's ratings as a picture."""

import io
import os
from collections.abc import Sequence
from pathlib import Path

from agents.arena.standings import Rating
from gin_app.console import printable
from gin_env.common.errors import InputError, one_of
from gin_env.common.files import write_atomically

FORMATS = (".png", ".svg", ".pdf")


def check_plot(path: Path) -> None:
    """Raise now if `plot_ratings` would fail after the games were played."""
    try:
        import matplotlib  # noqa: F401
    except ImportError as error:
        raise InputError("A plot needs matplotlib: pip install matplotlib") from error
    one_of("picture format", path.suffix.lower(), FORMATS)
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent} for the plot.")
    needed = [path, _target(path).parent] if path.exists() else [path.parent]
    if path.is_dir() or not all(os.access(each, os.W_OK) for each in needed):
        raise InputError(f"The plot cannot be written to {path}.")


def plot_ratings(ratings: Sequence[Rating], path: Path) -> None:
    """A row for each agent in the order given, so that a run's snapshots show its progress."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 1 + 0.3 * len(ratings)))
    axes, rows = figure.subplots(), range(len(ratings))
    axes.hlines(rows, [each.ci95[0] for each in ratings], [each.ci95[1] for each in ratings])
    axes.plot([each.rating for each in ratings], rows, "o", markersize=4)
    axes.set_yticks(rows, [printable(each.agent) for each in ratings], parse_math=False)
    axes.set_ylim(len(ratings) - 0.5, -0.5)
    axes.set_xlabel("Bradley-Terry rating (Elo scale), with its 95% interval")
    axes.grid(alpha=0.3)
    picture = io.BytesIO()
    figure.savefig(picture, format=path.suffix[1:].lower(), dpi=150, bbox_inches="tight")
    try:
        if path.exists() and not path.is_file():  # A pipe or a device must not be replaced.
            path.write_bytes(picture.getvalue())
        else:
            write_atomically(_target(path), picture.getvalue())
    except OSError as error:
        error.filename = str(path)
        error.add_note("The plot was not written, and any old one is kept.")
        raise


def _target(path: Path) -> Path:
    """A link to a picture stays a link."""
    return path.resolve() if path.is_symlink() and path.is_file() else path
