"""The standings in forms that are safe to publish: a self-contained page, and a plot.

They show short names and kinds of failure. They never show the seed, a path, a program's arguments
or the text of an error, which may give away cards.
"""

import contextlib
import io
import math
from collections.abc import Mapping, Sequence
from pathlib import Path

from agents.arena.entrants import exists, scripts_in
from agents.arena.matches import Match
from agents.arena.ratings import Rating, Standings, ranking
from agents.external.boundary import Fault
from agents.external.programs import PREFIX, words_of
from gin_env.common.errors import InputError, one_of
from gin_env.common.files import PathLike, contains, output_path, user_path, write_atomically

LEADERBOARD = Path("public", "index.html")  # Within a league's folder.
PLOT_FORMATS = (".png", ".svg", ".pdf")
_PLOT_MARK = "gin tournament"  # In a plot's metadata, so that a later run may replace it.


def leaderboard(standings: Standings, match: Match, faults: Mapping[str, Fault]) -> bytes:
    """The page. `faults` has the kind of failure of each entrant that failed."""
    import jinja2  # Slow to import, and only a league needs it.

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("agents.arena", ""), autoescape=True, trim_blocks=True
    )
    templates.filters["spec"] = format
    shown = short_names([*standings.matches, *faults])
    page = templates.get_template("leaderboard.html").render(
        match=match,
        rules=standings.rules,
        names=[shown[name] for name in standings.matches],
        order=ranking(standings),
        ratings=standings.ratings,
        cross_table=standings.cross_table,
        finished=sum(map(len, standings.matches.values())),
        pairings=math.comb(len(standings.matches), 2),
        faults={shown[name]: fault for name, fault in faults.items()},
    )
    return page.encode(errors="backslashreplace")


def short_names(names: Sequence[str]) -> dict[str, str]:
    """A distinct name for each entrant that shows no folder and none of a program's arguments."""
    shown: dict[str, str] = {}
    for name in names:
        short = _short_name(name)
        candidates = [short, *(f"{short} ({n})" for n in range(2, len(names) + 1))]
        shown[name] = next(each for each in candidates if each not in shown.values())
    return shown


def _short_name(name: str) -> str:
    if name.startswith(PREFIX):
        with contextlib.suppress(ValueError, IndexError):  # It may be no command at all.
            words = words_of(name)
            word = (scripts_in(words) or words)[0]
            if "=" not in word:  # As in "KEY=secret ./bot", which only a shell could run.
                return Path(word).name
        return "a program"
    if not (exists(name) or Path(name).is_absolute()):
        return name
    path = user_path(name).absolute()
    if path.parent.name == "snapshots":
        return f"{path.parent.parent.name}/{path.stem}"
    return path.name


def plot_path(path: PathLike, *, overwrite: bool = False) -> Path:
    """Check, before the games are played, that `plot_ratings` can write to `path`."""
    try:
        import matplotlib  # noqa: F401
    except ImportError as error:
        raise InputError("A plot needs matplotlib: pip install matplotlib") from error
    one_of("picture format", Path(path).suffix.lower(), PLOT_FORMATS)
    return output_path(path, overwrite=overwrite, is_ours=contains(_PLOT_MARK.encode()))


def plot_ratings(ratings: Sequence[Rating], path: Path) -> None:
    """Draw a row for each agent in the order given, so that a run's snapshots show its progress."""
    import matplotlib
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 1 + 0.3 * len(ratings)))
    axes, rows = figure.subplots(), range(len(ratings))
    axes.hlines(rows, [each.ci95[0] for each in ratings], [each.ci95[1] for each in ratings])
    axes.plot([each.rating for each in ratings], rows, "o", markersize=4)
    labels = [
        "".join(filter(str.isprintable, name))
        for name in short_names([each.agent for each in ratings]).values()
    ]
    axes.set_yticks(rows, labels, parse_math=False)
    axes.set_ylim(len(ratings) - 0.5, -0.5)
    axes.set_xlabel("Bradley-Terry rating (Elo scale), with its 95% interval")
    axes.grid(alpha=0.3)
    picture, kind, metadata = io.BytesIO(), path.suffix[1:].lower(), {"Creator": _PLOT_MARK}
    with matplotlib.rc_context({"pdf.fonttype": 42}):  # Many journals refuse Type 3 fonts.
        figure.savefig(picture, format=kind, dpi=150, bbox_inches="tight", metadata=metadata)
    try:
        write_atomically(path, picture.getvalue())
    except OSError as error:
        error.add_note("The plot was not written, and any old one is kept.")
        raise
