"""`gin eval`."""

import contextlib
import dataclasses
import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from gin_app.console import announce_compiling, printable
from gin_app.output import printing_results, stdout_diverted

if TYPE_CHECKING:
    from agents import MatchResult
    from agents.arena.matches import Match

MURRAY = "gentle,steady,sharp"


def command(
    agent: Annotated[str, Argument(help="A built-in name, a checkpoint, or my_module:MyAgent.")],
    vs: Annotated[str, Option(help="Opponents, separated by commas.")] = MURRAY,
    games: Annotated[int | None, Option(help="Games against each. [default: 4000]")] = None,
    hands: Annotated[int | None, Option(help="Play this many single hands instead.")] = None,
    rules: Annotated[str, Option(help="A preset's name.")] = "birch-cove",
    seed: Annotated[int, Option(help="Chooses the deals.")] = 0,
    as_json: Annotated[bool, Option("--json", help="Print JSON instead of a table.")] = False,
    record: Annotated[Path | None, Option(help="Write the games to this file.")] = None,
) -> None:
    """Measure an agent against others, on mirrored deals."""
    from agents.arena.matches import match_of

    announce_compiling()
    match = match_of(games=games, hands=hands, rules=rules, seed=seed)
    results: list[MatchResult] = []
    try:
        with stdout_diverted():
            _play([agent, *vs.split(",")], match, record, results.append)
    finally:  # Whatever stopped the rest, the finished matches are shown.
        with printing_results():
            if results and as_json:
                print(json.dumps({"results": [dataclasses.asdict(result) for result in results]}))
            elif results:
                print_results(agent, results, "hands" if match.single_hands else "games")


def _play(
    names: list[str], match: "Match", record: Path | None, keep: "Callable[[MatchResult], None]"
) -> None:
    """The first of `names` plays each of the others."""
    from agents.arena.matches import play_match
    from agents.loading import find_player

    player, *opponents = [find_player(name.strip()) for name in names]
    with contextlib.ExitStack() as stack:
        play = play_match
        if record:
            from gin_app.recording import recording

            games = match.size * len(opponents)
            play = stack.enter_context(recording(record.expanduser(), games)).play_match
        for opponent in opponents:
            keep(play(player, opponent, match))


def print_results(agent: str, results: "list[MatchResult]", unit: str) -> None:
    from rich.box import SIMPLE_HEAD
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    numbers = ("Won", "95% CI", "Pts/hand", "Knock", "Gin", "Undercut", "Draw")
    table = Table(
        Column("Against", overflow="fold"),
        *(Column(heading, justify="right", no_wrap=True) for heading in numbers),
        title=Text(f"{printable(agent)}: {results[0].played:,} {unit} each"),
        caption="Points are for:against. Knock, gin, undercut: share of all hands won that way.",
        box=SIMPLE_HEAD,
        collapse_padding=True,
        pad_edge=False,
    )
    for result in results:
        table.add_row(
            Text(printable(result.opponent)),
            f"{result.win_rate:.1%}",
            f"{100 * result.ci95[0]:.1f}-{100 * result.ci95[1]:.1f}",
            f"{result.points_per_hand:.1f}:{result.opponent_points_per_hand:.1f}",
            *(f"{share:.1%}" for share in result.shares.values()),
        )
    Console().print(table)
