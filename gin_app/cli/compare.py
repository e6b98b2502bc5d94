"""`gin compare`."""

import dataclasses
import json
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from gin_app.cli.options import AGENT, Adjust, AsJson, RulesText, Seed, Workers
from gin_app.cli.output import printing_results, stdout_diverted
from gin_app.console import printable, progress_bar

if TYPE_CHECKING:
    from agents import Comparison


def command(
    a: Annotated[str, Argument(help=f"The first agent. {AGENT}")],
    b: Annotated[str, Argument(help="The second agent.")],
    margin: Annotated[
        float,
        Option(help="Stop and call them even once A's win rate is known to be this close to 0.5."),
    ] = 0.02,
    games: Annotated[int | None, Option(help="The most games to play. [default: 50000]")] = None,
    hands: Annotated[
        int | None, Option(help="Play up to this many single hands instead of whole games.")
    ] = None,
    rules: RulesText = "birch-cove",
    seed: Seed = 0,
    workers: Workers = None,
    adjust: Adjust = "auto",
    as_json: AsJson = False,
) -> None:
    """Find out which of two agents is stronger.

    They play only until it is clear that one is stronger, or that neither is by much.
    """
    from agents.arena.evaluation import DEFAULT_CAP, compare

    unit, cap = ("games", games or DEFAULT_CAP) if hands is None else ("hands", hands)
    latest: Comparison | None = None
    try:
        with stdout_diverted(), progress_bar() as show:

            def on_progress(so_far: "Comparison") -> None:
                nonlocal latest
                latest = so_far
                show(so_far.played / cap, f"{so_far.played:,} {unit}: A scores {_score(so_far)}")

            compare(
                a,
                b,
                margin=margin,
                games=games,
                hands=hands,
                rules=rules,
                seed=seed,
                workers=workers,
                adjust=adjust,
                on_progress=on_progress,
            )
    finally:  # The interval holds whenever the games stop.
        with printing_results():
            if latest and as_json:
                print(json.dumps({"a": a, "b": b, **dataclasses.asdict(latest)}))
            elif latest:
                print(printable(_in_words(a, b, latest, unit, adjust != "off")))


def _score(result: "Comparison") -> str:
    return f"{result.score:.1%} ({result.ci95[0]:.1%} to {result.ci95[1]:.1%})"


def _in_words(a: str, b: str, result: "Comparison", unit: str, adjusted: bool) -> str:
    from agents.arena.evaluation import UNDECIDED, WITHIN

    verdict = {
        WITHIN: f"They are within the margin of {100 * result.margin:g} percentage points",
        UNDECIDED: f"Undecided: it takes more {unit} or a wider --margin",
    }.get(result.verdict, result.verdict)
    score = "luck-adjusted score" if adjusted else "score"
    return (
        f"A: {a}\nB: {b}\n{verdict}.\n"
        f"A won {result.wins:,} and lost {result.losses:,} of {result.played:,} {unit} "
        f"under {result.rules}.\n"
        f"Its {score} is {_score(result)}."
    )
