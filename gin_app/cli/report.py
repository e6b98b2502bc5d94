"""`gin report`."""

import dataclasses
import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from gin_app.cli.options import AGENT, AsJson, Overwrite, Seed
from gin_app.cli.output import printing_results, stdout_diverted
from gin_app.console import progress_bar, tell

if TYPE_CHECKING:
    from gin_app.coach.habits import Report


def command(
    source: Annotated[
        str,
        Argument(
            metavar="AGENT_OR_RECORD",
            help=f"The agent to play. {AGENT} Or a file of recorded games, to report on the "
            "player who has seat A in its first game.",
        ),
    ],
    vs: Annotated[
        str | None,
        Option(
            help="The opponent. For a record, this picks the games against the player of that "
            "name. [default: sharp]"
        ),
    ] = None,
    games: Annotated[
        int | None,
        Option(help="How many games to play or to read. [default: 200, or all of a record]"),
    ] = None,
    seed: Seed = 0,
    rules: Annotated[
        str | None,
        Option(help="The rules to play by, as in oklahoma:target=150. [default: birch-cove]"),
    ] = None,
    out: Annotated[
        Path | None,
        Option(
            metavar="PAGE.html",
            help="Also write the report as one web page, with the worst positions drawn as cards.",
        ),
    ] = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Show where an agent loses its points, and the three habits that cost it most."""
    from gin_app.study import report

    with stdout_diverted(), progress_bar() as show:
        found = report(
            source,
            vs,
            games=games,
            seed=seed,
            rules=rules,
            out=out,
            overwrite=overwrite,
            on_progress=show,
        )
    with printing_results():
        if as_json:
            print(json.dumps(dataclasses.asdict(found)))
        else:
            _draw(found)
    if out:
        tell(f"Wrote {out}.")


def _draw(report: "Report") -> None:
    from gin_app.coach.habits import LEADING
    from gin_app.terminal.prices import draw_figures
    from gin_app.terminal.screen import Screen
    from gin_app.text.words import counted

    screen, unit = Screen(), report.unit
    screen.say(f"{report.agent} against {report.opponent}, in {counted(report.games, unit)}.")
    screen.rule("The habits that cost most, with 95% intervals")
    for place, each in enumerate(report.weaknesses[:LEADING], start=1):
        screen.say(f"{place}. {each.habit.capitalize()}", "bold")
        screen.say(f"   {each.sentence(unit)}")
    if not report.weaknesses:
        screen.say("None was found.")

    screen.rule(f"Points lost per {unit}, compared with the champion's moves")
    rows: list[tuple[str, ...]] = [("", report.agent, report.opponent)]
    for group in report.table():
        rows += [*((label, *lost.in_words()) for label, lost in group.items()), ()]
    draw_figures(screen, rows[:-1])
    for note in report.notes:
        screen.say(note)
