"""The standings in forms that are safe to publish: a self-contained page, and a plot.

They show short names and kinds of failure. They never show the seed, a path, a program's arguments
or the text of an error, which may give away cards.
"""

import io
import math
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from pathlib import Path

from agents.arena.entrants import short_names
from agents.arena.matches import Match
from agents.arena.ratings import Rating, Standings, ranking
from agents.external.boundary import Fault
from gin_env.common.errors import InputError, one_of
from gin_env.common.files import PathLike, contains, output_path, write_atomically

LEADERBOARD = Path("public", "index.html")  # Within a league's folder.
PLOT_FORMATS = (".png", ".svg", ".pdf")
_PLOT_MARK = "gin tournament"  # In a plot's metadata, so that a later run may replace it.

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Gin rummy league</title>
<style>
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif; }
body { max-width: 64rem; margin: 2rem auto; padding: 0 1rem; }
div { overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .25rem .6rem; border-bottom: 1px solid #8884; text-align: right; }
td { white-space: nowrap; }
.name { min-width: 6rem; max-width: 22rem; text-align: left; overflow-wrap: anywhere; }
.range { width: 14rem; }
.range span { display: block; min-width: 2px; height: .5rem; background: #3987d8; }
dt { font-weight: bold; }
dd { margin: 0 0 .75rem 1rem; }
</style>
<h1>Gin rummy league</h1>"""


def leaderboard(standings: Standings, match: Match, faults: Mapping[str, Fault]) -> bytes:
    """The page. `faults` has the kind of failure of each entrant that failed."""
    shown = short_names([*standings.matches, *faults])
    names = [shown[name] for name in standings.matches]
    parts = [
        _HEAD,
        f"<p>Each pairing plays {match.size:,} {match.unit}, on mirrored deals. "
        f"Rules: {escape(standings.rules)}.</p>",
        *_ratings(standings, names),
        *_cross_table(standings, names),
        *_failures({shown[name]: fault for name, fault in faults.items()}),
        "</html>\n",
    ]
    return "\n".join(parts).encode(errors="backslashreplace")


def _ratings(standings: Standings, names: Sequence[str]) -> Iterator[str]:
    yield "<h2>Ratings</h2>"
    if not (ratings := standings.ratings):
        played = sum(map(len, standings.matches.values()))
        if pairings := math.comb(len(standings.matches), 2):
            yield f"<p>None yet: {played:,} of {pairings:,} pairings are finished.</p>"
        else:
            yield "<p>None: fewer than two entrants are left.</p>"
        return
    yield "<p>A lead of 400 means odds of ten to one. The mean is 0.</p>"
    yield '<div><table><tr><th>#<th class="name">Entrant<th>Rating<th>95% interval<td>'
    least, most = min(r.ci95[0] for r in ratings), max(r.ci95[1] for r in ratings)
    for place, index in enumerate(ranking(standings), start=1):
        low, high = (rating := ratings[index]).ci95
        left, width = (low - least) / (most - least), (high - low) / (most - least)
        yield (
            f"<tr><td>{place}{_name(names[index])}<td>{rating.rating:+z.0f}"
            f'<td>{low:+z.0f} to {high:+z.0f}<td class="range">'
            f'<span style="margin-left: {left:.1%}; width: {width:.1%}"></span>'
        )
    yield "</table></div>"


def _cross_table(standings: Standings, names: Sequence[str]) -> Iterator[str]:
    order = ranking(standings)
    if len(names) < 2:
        return
    yield "<h2>Cross table</h2><p>The percentage that each row won against each column.</p>"
    yield '<div><table><tr><th>#<th class="name">Entrant'
    for place, column in enumerate(order, start=1):
        yield f'<th scope="col" title="{escape(names[column])}">{place}'
    for place, row in enumerate(order, start=1):
        cells = "".join(_cell(standings.cross_table[row][column]) for column in order)
        yield f"<tr><td>{place}{_name(names[row])}{cells}"
    yield "</table></div>"


def _failures(faults: Mapping[str, Fault]) -> Iterator[str]:
    if faults:
        yield "<h2>Failures</h2><p>These entrants' games are left out.</p><dl>"
        for name, fault in faults.items():
            yield f"<dt>{escape(name)}</dt><dd>It {fault}.</dd>"
        yield "</dl>"


def _name(name: str) -> str:
    return f'<th scope="row" class="name">{escape(name)}</th>'


def _cell(rate: float | None) -> str:
    if rate is None:
        return "<td>–"
    tint = f"{'57 135 216' if rate > 0.5 else '230 126 34'} / {abs(rate - 0.5):.0%}"
    return f'<td style="background: rgb({tint})">{100 * rate:.1f}'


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
