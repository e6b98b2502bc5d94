"""`gin sweep`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from gin_app.cli.options import AsJson, Overwrite
from gin_app.cli.output import printing_results, stdout_diverted
from gin_app.console import printable, progress_bar, tell

if TYPE_CHECKING:
    from train.sweeps.summary import Estimate, SettingResult


def command(
    config: Annotated[str, Argument(help="A TOML file or a shipped config, as for gin train.")],
    out: Annotated[
        Path,
        Option(help="The sweep's folder. Name it again to go on, or to add values or seeds."),
    ],
    vary: Annotated[
        list[str] | None,
        Option(
            metavar="KEY=A,B",
            help="Try each of these values, as in ppo.entropy=0.02,0.08. With several of these "
            "options, every combination is tried.",
        ),
    ] = None,
    ablate: Annotated[
        list[str] | None,
        Option(metavar="KEY=VALUE", help="Compare the config with and without this change."),
    ] = None,
    overrides: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="Change this setting in every run."),
    ] = None,
    seeds: Annotated[int, Option(help="The number of runs of each setting.")] = 3,
    classes: Annotated[
        list[str] | None,
        Option(
            "--opponent", metavar="AGENT", help="Allow a class or program that the config names."
        ),
    ] = None,
    workers: Annotated[
        int | None,
        Option(help="The number of runs that train at once. [default: as many as the cores allow]"),
    ] = None,
    plot: Annotated[
        Path | None, Option(help="Also save the figure in this .png, .svg or .pdf file.")
    ] = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Train several settings of a config with several seeds each, and compare them."""
    import train
    from train.sweeps import figure, folder, start

    if not (figure.can_draw() or plot):
        tell("The picture needs matplotlib. Install it, and run this again to draw the picture.")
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
                overwrite=overwrite,
                on_notice=tell,
            )
    except (KeyboardInterrupt, train.TrainingInterruptedError) as stop:
        tell(str(stop) or "Stopped. The same command goes on from here.")
        raise Exit(130) from None

    with printing_results():
        if as_json:
            print(json.dumps(start.as_json(results)))
        else:
            _print_table(results)
    if figure.can_draw():
        tell(f"Picture: {plot or out / folder.FIGURE}")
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
        wider = f" Its intervals allow for {compared} comparisons." if compared > 1 else ""
        print(f"Gain is the difference from the first row, averaged over the opponents.{wider}")


def _cell(estimate: "Estimate | None", style: str) -> str:
    if estimate is None:
        return "-"
    mean = f"{100 * estimate.mean:{style}}"
    if estimate.ci95 is None:
        return mean
    low, high = estimate.ci95
    return f"{mean} ({100 * low:{style}} to {100 * high:{style}})"
