"""`gin tournament`."""

import dataclasses
import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from gin_app.cli.evaluate import print_results
from gin_app.cli.options import Adjust, AsJson, Overwrite, RulesText, Workers
from gin_app.cli.output import print_table, printing_results, stdout_diverted
from gin_app.console import printable, progress_bar, tell

if TYPE_CHECKING:
    from agents import Standings


def command(
    agents: Annotated[
        list[str],
        Argument(
            help="Two or more agents, named as for gin eval. A run's folder enters all of its "
            "snapshots. Write NAME=AGENT to give one a short name."
        ),
    ],
    games: Annotated[
        int | None, Option(help="The number of games between each two agents. [default: 1000]")
    ] = None,
    hands: Annotated[
        int | None, Option(help="Play this many single hands instead of whole games.")
    ] = None,
    rules: RulesText = "birch-cove",
    seed: Annotated[
        int | None,
        Option(
            help="The seed from which the cards are dealt. [default: a secret one if a class or a "
            "program plays or you give --out, and otherwise 0]"
        ),
    ] = None,
    workers: Workers = None,
    adjust: Adjust = "quick",
    out: Annotated[
        Path | None,
        Option(
            help="Keep the results and a leaderboard in this folder. A later run with the same "
            "folder plays only what is missing."
        ),
    ] = None,
    again: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="Play this entrant's pairings again, although the folder has their results. You "
            "may give this more than once.",
        ),
    ] = None,
    plot: Annotated[
        Path | None, Option(help="Draw the ratings in this .png, .svg or .pdf file.")
    ] = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Play every agent against every other, and rate them.

    If an agent fails, the others are rated without it, and the exit status is 2.
    """
    from agents import round_robin
    from agents.arena.leaderboard import LEADERBOARD, plot_path, plot_ratings

    plot = plot_path(plot, overwrite=overwrite) if plot else None
    unit = "games" if hands is None else "hands"
    finished: list[Standings] = []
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
                out=out,
                again=again or (),
                keep_going=True,
                on_news=tell,
                on_progress=lambda done, total: show(done / total, "played"),
                on_stop=finished.append,
            )
    except BaseException as error:
        if finished:
            _show(finished[0], unit, as_json)
        if out and (finished or isinstance(error, KeyboardInterrupt)):
            tell("Stopped. The same command goes on from here.")
        raise
    try:
        _show(standings, unit, as_json)
    finally:
        if plot and standings.ratings:
            plot_ratings(standings.ratings, plot)
    if out:
        tell(f"Leaderboard: {out / LEADERBOARD}")
    if standings.failed:
        hint = " The same command tries them again." if out else ""
        tell(f"Error: {len(standings.failed)} of the entrants failed.{hint}")
        raise Exit(2)


def _show(standings: "Standings", unit: str, as_json: bool) -> None:
    with printing_results():
        if as_json:
            print(json.dumps(dataclasses.asdict(standings)))
            return
        if standings.ratings:
            _print_ratings(standings, unit)
        else:
            for agent, results in standings.matches.items():
                if results:
                    print_results(agent, results, unit, standings.rules)
        for name, cause in standings.failed.items():
            print(printable(f"{name} failed: {cause}".replace("\n", "\n    ")))
        if standings.seed:
            print(f"Seed: {standings.seed} (give it as --seed to deal the same cards again)")


def _print_ratings(standings: "Standings", unit: str) -> None:
    from agents.arena.ratings import ranking

    ratings, order, rows = standings.ratings, ranking(standings), []
    places = [str(place + 1) for place in range(len(order))]
    for place, agent in zip(places, order, strict=True):
        rating, rates = ratings[agent], [standings.cross_table[agent][other] for other in order]
        interval = f"{rating.ci95[0]:+z.0f} to {rating.ci95[1]:+z.0f}"
        cells = ["-" if rate is None else f"{100 * rate:.1f}" for rate in rates]
        rows.append([place, rating.agent, f"{rating.rating:+z.0f}", interval, *cells])
    # Squeezed into a narrow terminal, it would lose digits.
    print_table(["#", "Agent", "Rating", "95% CI", *places], rows, names_at=1, wide=True)
    played = standings.matches[ratings[0].agent][0].played
    print(f"Each cell is the percentage of {played:,} {unit} that its row won against its column.")
    print(f"Rules: {standings.rules}")
