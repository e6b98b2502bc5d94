"""`gin eval`, and the tables in which the other commands show a match too."""

import dataclasses
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from gin_app.cli.options import AGENT, Adjust, AsJson, Overwrite, RulesText, Seed, Workers
from gin_app.cli.output import print_table, printing_results, stdout_diverted
from gin_app.console import printable, progress_bar, tell

if TYPE_CHECKING:
    from agents import MatchResult
    from agents.arena.matches import Match

BASELINES = "gentle,steady,sharp"
_WAYS = ("knock", "gin", "undercut")  # To win a hand.


def command(
    agent: Annotated[str, Argument(help=f"The agent to measure. {AGENT}")],
    vs: Annotated[str, Option(help="Its opponents, separated by commas.")] = BASELINES,
    games: Annotated[
        int | None, Option(help="The number of games against each opponent. [default: 4000]")
    ] = None,
    hands: Annotated[
        int | None, Option(help="Play this many single hands instead of whole games.")
    ] = None,
    rules: RulesText = "birch-cove",
    seed: Seed = 0,
    workers: Workers = None,
    adjust: Adjust = "auto",
    as_json: AsJson = False,
    record: Annotated[
        Path | None, Option(help="Write the games to this file, which gin replay can read.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Measure how often an agent wins against others.

    Each deal is played twice, with the seats swapped. If you stop the command, it reports the games
    that were finished.
    """
    from agents.arena.evaluation import play_each
    from agents.arena.matches import match_of
    from agents.arena.recording import Recorder
    from agents.loading import find_player

    match = match_of(games=games, hands=hands, rules=rules, seed=seed, adjust=adjust)
    recorder = Recorder(record, overwrite=overwrite) if record else None
    names, results = _names_in(vs), list["MatchResult"]()
    try:
        with stdout_diverted(), progress_bar() as show:
            player, *opponents = [find_player(name.strip()) for name in (agent, *names)]

            def on_progress(done: int, total: int) -> None:
                show(done / total, "played")

            play_each(player, opponents, match, workers, results, recorder, on_progress)
    finally:
        if recorder and recorder.saved:
            kept = f"{recorder.saved:,} of {match.size * len(names):,} {match.unit}"
            cut = " The rest would have made it too big to replay." if recorder.is_full else ""
            tell(f"Recorded {kept} in {recorder.path}.{cut}")
        if results:
            with printing_results():
                _show(agent, results, match, as_json)


def _names_in(listed: str) -> list[str]:
    """A comma that is quoted in a program's command is part of the command."""
    return re.findall(r"""(\s*exec=(?:"[^"]*"|'[^']*'|[^,])*|[^,]*),""", listed + ",")


def _show(agent: str, results: "Sequence[MatchResult]", match: "Match", as_json: bool) -> None:
    finished = [each for each in results if each.played == match.size]
    unfinished = [each for each in results if each.played < match.size]
    if as_json:
        rows = {"results": finished} | ({"unfinished": unfinished} if unfinished else {})
        print(json.dumps({**rows, "rules": str(match.rules)}, default=dataclasses.asdict))
        return
    if finished:
        print_results(agent, finished, match.unit, str(match.rules))
    for result in unfinished:
        played = f"stopped after {result.played:,} of {match.size:,} {match.unit}"
        _print_tables(f"{agent}: {played}, under {match.rules}", [result], match.unit)


def print_results(agent: str, results: "Sequence[MatchResult]", unit: str, rules: str = "") -> None:
    """Show an agent's matches of equal length, in `unit`s such as "games"."""
    under = f", under {rules}" if rules else ""
    _print_tables(f"{agent}: {results[0].played:,} {unit} each{under}", results, unit)


def _print_tables(title: str, results: "Sequence[MatchResult]", unit: str) -> None:
    print(printable(title))
    headings = [f"{unit.capitalize()}\nwon", "95%\ninterval"]
    if is_adjusted := results[0].adjusted_ci95 is not None:
        headings += ["Luck-\nadjusted", "95%\ninterval"]
    print_table(["Against", *headings, "Points a hand\nfor : against"], map(_win_rates, results))
    if is_adjusted:
        print("The luck-adjusted rate is a more precise estimate of the same win rate.")
        print("It allows for how lucky the agent's deals and draws were.\n")
    print("How the hands ended, as shares of all hands:")
    headings = [f"{side}\n{way}" for side in ("Won by", "Lost to") for way in _WAYS]
    print_table(["Against", *headings, "Drawn"], map(_hand_endings, results))


def _win_rates(result: "MatchResult") -> list[str]:
    def interval(ends: tuple[float, float]) -> str:
        return f"{100 * ends[0]:.1f}-{100 * ends[1]:.1f}"

    row = [result.opponent, f"{result.win_rate:.1%}", interval(result.ci95)]
    if result.adjusted_ci95:
        row += [f"{result.adjusted_win_rate:.1%}", interval(result.adjusted_ci95)]
    return [*row, f"{result.points_per_hand:.1f} : {result.opponent_points_per_hand:.1f}"]


def _hand_endings(result: "MatchResult") -> list[str]:
    shares = [side[way] for side in (result.shares, result.opponent_shares) for way in _WAYS]
    return [result.opponent, *(f"{share:.1%}" for share in (*shares, result.shares["draw"]))]
