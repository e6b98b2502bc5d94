"""The standings as one page, with no script and nothing to fetch."""

import math
from collections.abc import Iterator
from html import escape

from agents.arena.matches import Match
from agents.arena.standings import Standings, ranking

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
dd { margin: 0 0 .75rem 1rem; white-space: pre-wrap; overflow-wrap: anywhere; }
</style>
<h1>Gin rummy league</h1>"""


def leaderboard(standings: Standings, match: Match) -> bytes:
    """It leaves out the seed, so it can be published while the league goes on."""
    each = f"{match.size:,} {'hands' if match.single_hands else 'games'} a pairing"
    parts = [_HEAD, f"<p>{each}, on mirrored deals. Rules: {escape(standings.rules)}.</p>"]
    parts += [*_ratings(standings), *_cross_table(standings), *_failures(standings), "</html>\n"]
    return "\n".join(parts).encode(errors="backslashreplace")


def _ratings(standings: Standings) -> Iterator[str]:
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
            f"<tr><td>{place}{_name(rating.agent)}<td>{rating.rating:+z.0f}"
            f'<td>{low:+z.0f} to {high:+z.0f}<td class="range">'
            f'<span style="margin-left: {left:.1%}; width: {width:.1%}"></span>'
        )
    yield "</table></div>"


def _cross_table(standings: Standings) -> Iterator[str]:
    names, order = list(standings.matches), ranking(standings)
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


def _failures(standings: Standings) -> Iterator[str]:
    if standings.failed:
        yield "<h2>Failures</h2><p>These entrants' games are left out.</p><dl>"
        for name, cause in standings.failed.items():
            yield f"<dt>{escape(name)}</dt><dd>{escape(cause)}</dd>"
        yield "</dl>"


def _name(name: str) -> str:
    return f'<th scope="row" class="name">{escape(name)}</th>'


def _cell(rate: float | None) -> str:
    if rate is None:
        return "<td>–"
    tint = f"{'57 135 216' if rate > 0.5 else '230 126 34'} / {abs(rate - 0.5):.0%}"
    return f'<td style="background: rgb({tint})">{100 * rate:.1f}'
