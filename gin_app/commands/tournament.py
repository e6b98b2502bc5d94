"""`gin tournament`."""

import dataclasses
import json
import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from gin_app.commands.evaluate import Adjust, AsJson, RulesText, Seed, Workers, print_results
from gin_app.console import announce_compiling, printable, progress_bar, tell
from gin_app.output import printing_results, stdout_diverted

if TYPE_CHECKING:
    from agents import Standings


def command(
    agents: Annotated[
        list[str],
        Argument(help="Agents as gin eval names them, or runs' folders."),
    ],
    games: Annotated[int | None, Option(help="Games a pairing. [default: 1000]")] = None,
    hands: Annotated[int | None, Option(help="Play this many single hands instead.")] = None,
    rules: RulesText = "birch-cove",
    seed: Seed = 0,
    workers: Workers = None,
    adjust: Adjust = "quick",
    plot: Annotated[Path | None, Option(help="Draw the ratings: a .png, .svg or .pdf.")] = None,
    as_json: AsJson = False,
) -> None:
    """Play a round robin, and rate the agents. A run's folder stands for its snapshots."""
    from agents import round_robin
    from gin_app.ratings_plot import check_plot, plot_ratings

    if plot:
        check_plot(plot := plot.expanduser())
    announce_compiling()
    unit = "games" if hands is None else "hands"
    finished: list[Standings] = []

    def announce(entrants: int, total: int) -> None:
        pairings = math.comb(entrants, 2)
        each = f"{pairings:,} pairing{'s' * (pairings > 1)} of {total // pairings:,} {unit}"
        tell(f"{entrants} agents, {each}: {total:,} {unit} in all.")

    try:
        with stdout_diverted(), progress_bar() as show:
            standings = round_robin(
                agents,
                games=games,
                hands=hands,
                rules=rules,
                seed=seed,
                workers=workers,
                adjust=adjust,
                on_start=announce,
                on_progress=lambda done, total: show(done / total, "played"),
                on_stop=finished.append,
            )
    except BaseException:
        if finished:
            _show(finished[0], unit, as_json)
        raise
    try:
        _show(standings, unit, as_json)
    finally:
        if plot:
            plot_ratings(standings.ratings, plot)


def _show(standings: "Standings", unit: str, as_json: bool) -> None:
    with printing_results():
        if as_json:
            print(json.dumps(dataclasses.asdict(standings)))
        elif standings.ratings:
            print_standings(standings, unit)
        else:
            for agent, results in standings.matches.items():
                if results:
                    print_results(agent, results, unit, standings.rules)


def print_standings(standings: "Standings", unit: str) -> None:
    from rich.box import SIMPLE_HEAD
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    ratings = standings.ratings
    order = sorted(range(len(ratings)), key=lambda agent: -ratings[agent].rating)
    numbers = ("Rating", "95% CI", *(str(place + 1) for place in range(len(order))))
    table = Table(
        Column("#", justify="right"),
        "Agent",
        *(Column(heading, justify="right") for heading in numbers),
        box=SIMPLE_HEAD,
        pad_edge=False,
    )
    for place, agent in enumerate(order, start=1):
        rating, rates = ratings[agent], [standings.cross_table[agent][other] for other in order]
        table.add_row(
            str(place),
            Text(printable(rating.agent)),
            f"{rating.rating:+z.0f}",
            f"{rating.ci95[0]:+z.0f} to {rating.ci95[1]:+z.0f}",
            *("-" if rate is None else f"{100 * rate:.1f}" for rate in rates),
        )
    Console(width=10_000).print(table)  # Squeezed into a narrow terminal, it would lose digits.
    played = standings.matches[ratings[0].agent][0].played
    print(f"Each cell is the percentage of {played:,} {unit} that its row won against its column.")
    print(f"Rules: {standings.rules}")
