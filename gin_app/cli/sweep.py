"""`gin sweep`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from gin_app.cli.console import announce_compiling, printable, progress_bar, tell
from gin_app.cli.output import printing_results, stdout_diverted

if TYPE_CHECKING:
    from train.sweeps.summary import Estimate, SettingResult


def command(
    config: Annotated[str, Argument(help="A TOML file or a shipped config, as for gin train.")],
    out: Annotated[
        Path, Option(help="The sweep's folder. Name it again to go on, or to add values.")
    ],
    vary: Annotated[
        list[str] | None, Option(help="As in ppo.entropy=0.02,0.08. Several make a grid.")
    ] = None,
    ablate: Annotated[
        list[str] | None, Option(help="A single change to compare with the base, as key=value.")
    ] = None,
    overrides: Annotated[
        list[str] | None, Option("--set", help="Override a key in every run.")
    ] = None,
    seeds: Annotated[int, Option(help="Runs of each setting.")] = 3,
    classes: Annotated[
        list[str] | None, Option("--opponent", help="Allow a class that the config names.")
    ] = None,
    workers: Annotated[int | None, Option(help="Runs at once. [default: cores / ranks]")] = None,
    plot: Annotated[
        Path | None, Option(help="Draw the picture here too, as .png, .svg or .pdf.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON instead of a table.")] = False,
) -> None:
    """Train a grid of settings over several seeds, and compare them."""
    import train
    from train.sweeps import folder, picture, start

    if not (picture.can_draw() or plot):
        tell(
            "The picture needs matplotlib: pip install matplotlib, then run this again to draw it."
        )
    announce_compiling()
    told = -1
    try:
        with stdout_diverted(), progress_bar() as show:

            def on_progress(share: float, finished: int, runs: int) -> None:
                nonlocal told
                show(share, words := f"{finished} of {runs} runs finished")
                if finished != told:
                    told = finished
                    tell(f"{words}.")

            results = train.sweep(
                config,
                out,
                vary=vary or (),
                ablate=ablate or (),
                overrides=overrides or (),
                seeds=seeds,
                classes=classes or (),
                workers=workers,
                on_progress=on_progress,
                plot=plot,
                on_notice=tell,
            )
    except (KeyboardInterrupt, train.TrainingInterruptedError):
        tell("Stopped. The same command goes on from here.")
        raise Exit(130) from None

    with printing_results():
        if as_json:
            print(json.dumps(start.as_json(results)))
        else:
            _print_table(results)
    if picture.can_draw():
        tell(f"Picture: {plot or out / folder.PICTURE}")
    for result in results:
        for seed, why in result.failures.items():
            tell(f"Error: {result.name}, seed {seed}: {why}")
    if any(result.failures for result in results):
        raise Exit(1)


def _print_table(results: "list[SettingResult]") -> None:
    from rich.box import SIMPLE_HEAD
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    opponents = list(dict.fromkeys(name for result in results for name in result.win_rates))
    numbers = ("Seeds", "Steps", *map(printable, opponents), "Gain")
    table = Table(
        "Setting",
        *(Column(Text(heading), justify="right") for heading in numbers),
        box=SIMPLE_HEAD,
        pad_edge=False,
    )
    for result in results:
        table.add_row(
            Text(printable(result.name)),
            str(len(result.seeds)),
            f"{result.steps:,.0f}",
            *(_cell(result.win_rates.get(opponent), ".1f") for opponent in opponents),
            _cell(result.gain, "+z.1f"),
        )
    Console(width=10_000).print(table)  # Squeezed into a narrow terminal, it would lose digits.
    print("Percentages of games won: the mean over seeds and, with two or more, its 95% interval.")
    if compared := sum(result.gain is not None for result in results):
        wider = f" Its intervals allow for {compared} comparisons." * (compared > 1)
        print(f"Gain is over the first row, in the mean over opponents.{wider}")


def _cell(estimate: "Estimate | None", style: str) -> str:
    if estimate is None:
        return "-"
    ends = " to ".join(f"{100 * end:{style}}" for end in estimate.ci95 or ())
    return f"{100 * estimate.mean:{style}}" + (ends and f" ({ends})")
