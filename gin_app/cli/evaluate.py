"""`gin eval`."""

import contextlib
import dataclasses
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from gin_app.cli.output import printing_results, stdout_diverted
from gin_app.console import announce_compiling, printable, progress_bar

if TYPE_CHECKING:
    from agents import MatchResult
    from agents.arena.matches import Match
    from agents.arena.schedule import PlayBatch

MURRAY = "gentle,steady,sharp"
AGENT = 'A built-in name, a checkpoint, my_module:MyAgent, or "exec=COMMAND".'

# Options that every command of the arena has.
RulesText = Annotated[str, Option(help="A preset, with any changes: oklahoma:target=150.")]
Seed = Annotated[int, Option(help="Chooses the deals.")]
Workers = Annotated[int | None, Option(help="Processes. [default: one a core]")]
Adjust = Annotated[str, Option(help="Effort on taking out the luck: auto, full, quick or off.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON instead.")]


def command(
    agent: Annotated[str, Argument(help=AGENT)],
    vs: Annotated[str, Option(help="Opponents, separated by commas.")] = MURRAY,
    games: Annotated[int | None, Option(help="Games against each. [default: 4000]")] = None,
    hands: Annotated[int | None, Option(help="Play this many single hands instead.")] = None,
    rules: RulesText = "birch-cove",
    seed: Seed = 0,
    workers: Workers = None,
    adjust: Adjust = "auto",
    as_json: AsJson = False,
    record: Annotated[Path | None, Option(help="Write the games to this file.")] = None,
) -> None:
    """Measure an agent against others, on mirrored deals."""
    from agents.arena.matches import match_of

    announce_compiling()
    match = match_of(games=games, hands=hands, rules=rules, seed=seed, adjust=adjust)
    results: list[MatchResult] = []
    try:
        with stdout_diverted():
            _play([agent, *_names_in(vs)], match, workers, record, results.append)
    finally:  # Whatever stopped the rest, the finished games are shown.
        if results:
            with printing_results():
                _show(agent, results, match, as_json)


def _show(agent: str, results: "list[MatchResult]", match: "Match", as_json: bool) -> None:
    finished = [each for each in results if each.played == match.size]
    unfinished = [each for each in results if each.played < match.size]
    if as_json:
        rows = {"results": finished} | ({"unfinished": unfinished} if unfinished else {})
        print(json.dumps({**rows, "rules": str(match.rules)}, default=dataclasses.asdict))
        return
    unit = "hands" if match.single_hands else "games"
    if finished:
        print_results(agent, finished, unit, str(match.rules))
    for result in unfinished:
        print_results(agent, [result], f"of {match.size:,} {unit}", str(match.rules), each="")


def _names_in(listed: str) -> list[str]:
    """A comma that is quoted in a program's command is part of it."""
    return re.findall(r"""(\s*exec=(?:"[^"]*"|'[^']*'|[^,])*|[^,]*),""", listed + ",")


def _play(
    names: list[str],
    match: "Match",
    workers: int | None,
    record: Path | None,
    keep: "Callable[[MatchResult], None]",
) -> None:
    """The first of `names` plays each of the others."""
    from agents.arena.evaluation import play_each
    from agents.arena.matches import play_batch
    from agents.loading import find_player

    player, *opponents = [find_player(name.strip()) for name in names]
    with contextlib.ExitStack() as stack:
        play: PlayBatch = play_batch
        if record:
            from gin_app.cli.recording import recording

            recorder = recording(record.expanduser(), match.size * len(opponents))
            play, workers = stack.enter_context(recorder).play_batch, 1
        show = stack.enter_context(progress_bar())
        play_each(
            player, opponents, match, workers, keep, lambda n, of: show(n / of, "played"), play
        )


def print_results(
    agent: str, results: "list[MatchResult]", unit: str, rules: str = "", each: str = " each"
) -> None:
    from rich.box import SIMPLE_HEAD
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    under = rules and f", under {rules}"
    numbers = ("Won", "95% CI", "Pts/hand", "Knock", "Gin", "Undercut", "Draw")
    table = Table(
        Column("Against", overflow="fold"),
        *(Column(heading, justify="right", no_wrap=True) for heading in numbers),
        title=Text(f"{printable(agent)}: {results[0].played:,} {unit}{each}{under}"),
        caption="Points are for:against. Knock, gin, undercut: share of all hands won that way.",
        box=SIMPLE_HEAD,
        collapse_padding=True,
        pad_edge=False,
    )
    for result in results:
        table.add_row(
            Text(printable(result.opponent)),
            f"{result.win_rate:.1%}",
            _interval(result.ci95),
            f"{result.points_per_hand:.1f}:{result.opponent_points_per_hand:.1f}",
            *(f"{share:.1%}" for share in result.shares.values()),
        )
        if result.adjusted_win_rate is not None and result.adjusted_ci95:
            rate, interval = f"{result.adjusted_win_rate:.1%}", _interval(result.adjusted_ci95)
            table.add_row("  less luck", rate, interval, style="dim")
    Console().print(table)


def _interval(ends: tuple[float, float]) -> str:
    return f"{100 * ends[0]:.1f}-{100 * ends[1]:.1f}"
