"""`gin bench`: its options, and its tables."""

import dataclasses
import enum
import json
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from gin_app.cli.output import printing_results
from gin_app.console import tell

if TYPE_CHECKING:
    from rich.table import Table

    from gin_app.benchmark import EngineRow, SearchRow, TrainerRow, WaitRow

WORK = {
    "aec": "PettingZoo env, random play",
    "batched": "Tables, random play",
    "vector": "Vector env against beginner",
    "beginner": "beginner against itself",
    "sharp": "sharp against itself",
    "threads-1": "16,384 vector envs, one thread",
    "threads-2": "16,384 vector envs, two threads",
    "champion": "champion-1 against itself",
    "worlds": "Sampling the hidden cards",
    "rollouts": "Rollouts by champion-2",
    "analyses": "Analyses at the default budget",
}
JOBS = {
    "first-run": "Compiling, then two games and an analysis",
    "first-table": "Compiling, then a move in the browser",
    "analysis": "An analysis",
    "review": "A game's review",
    "review-again": "The same review again",
    "mlp": "Training mlp, 500,000 decisions",
    "card-net": "Training card-net, 500,000 decisions",
    "self-play": "1,000 games of champion-1",
    "play": "Playing 10,000 hands",
    "export": "Exporting them",
}


class Benchmark(enum.StrEnum):
    ENGINE = "engine"
    SEARCH = "search"
    TRAINER = "trainer"
    WAITS = "waits"


def command(
    only: Annotated[
        Benchmark | None,
        Option(
            help="Measure only this part. The part called waits times whole jobs, such as "
            "reviewing a game. It takes minutes, so it runs only if you name it here."
        ),
    ] = None,
    seconds: Annotated[
        float | None,
        Option(help="Seconds to spend on each row. [default: 2, or 10 for the trainer]"),
    ] = None,
    wait: Annotated[
        list[str] | None,
        Option(
            metavar="JOB",
            help=f"With --only waits, time only this job: {', '.join(JOBS)}. May be repeated.",
        ),
    ] = None,
    rounds: Annotated[int, Option(help="With --only waits, run each job this many times.")] = 1,
    as_json: Annotated[bool, Option("--json", help="Print JSON instead of tables.")] = False,
) -> None:
    """Measure how fast the engine, search and the trainer run on this computer.

    If OpenSpiel is installed, it does the same work as the engine, for comparison.
    """
    from gin_app import benchmark
    from gin_env.common.errors import InputError

    if only != Benchmark.WAITS and (wait or rounds != 1):
        raise InputError("--wait and --rounds go with --only waits.")
    if only == Benchmark.WAITS and seconds is not None:
        raise InputError("--seconds does not apply to the waits. Use --rounds to repeat them.")

    def measure_waits() -> "Iterator[WaitRow]":
        for row in benchmark.measure_waits(wait or (), rounds=rounds):
            tell(f"Measured {row.name}: {row.seconds:.3g} s")
            yield row

    parts: dict[Benchmark, tuple[Callable[..., Iterable[Any]], Callable[[list[Any]], None]]] = {
        Benchmark.ENGINE: (benchmark.measure_engine, print_engine),
        Benchmark.SEARCH: (benchmark.measure_search, print_search),
        Benchmark.TRAINER: (benchmark.measure_trainer, print_trainer),
        Benchmark.WAITS: (measure_waits, print_waits),
    }
    rows: dict[Benchmark, list[Any]] = {part: [] for part in Benchmark}
    for part in [only] if only else [Benchmark.ENGINE, Benchmark.SEARCH, Benchmark.TRAINER]:
        measure, show = parts[part]
        rows[part] = list(measure() if seconds is None else measure(seconds))
        if not as_json:
            with printing_results():
                show(rows[part])
    if as_json:
        with printing_results():
            print(json.dumps(rows, default=dataclasses.asdict))


def print_engine(rows: "list[EngineRow]") -> None:
    table = _table("Engine", "Unit", "Per second", "OpenSpiel", "Ratio")
    for row in rows:
        beside = (
            ("-", "-") if row.ratio is None else (f"{row.open_spiel:,.0f}", f"{row.ratio:,.1f}x")
        )
        table.add_row(WORK[row.name], row.unit, f"{row.per_second:,.0f}", *beside)
    _print(table)
    if rows[0].ratio is None:
        print("To compare with OpenSpiel: pip install open_spiel")


def print_search(rows: "list[SearchRow]") -> None:
    table = _table("Search, one core", "Unit", "Per second")
    for row in rows:
        rate = f"{row.per_second:.1f}" if row.per_second < 100 else f"{row.per_second:,.0f}"
        table.add_row(WORK[row.name], row.unit, rate)
    _print(table)


def print_trainer(rows: "list[TrainerRow]") -> None:
    tasks = list(dict.fromkeys(task for row in rows for task in row.shares))
    table = _table("Trainer", "1 process", "2 processes")
    table.add_row("Learner decisions a second", *(f"{row.per_second:,.0f}" for row in rows))
    table.add_row("Ratio to one process", *(f"{row.ratio:.2f}x" for row in rows))
    for task in tasks:
        table.add_row(f"Time: {task}", *(f"{row.shares.get(task, 0):.0%}" for row in rows))
    _print(table)


def print_waits(rows: "list[WaitRow]") -> None:
    table = _table("Waits", "Seconds", "CPU seconds")
    for row in rows:
        table.add_row(JOBS[row.name], f"{row.seconds:.3g}", f"{row.cpu_seconds:.3g}")
    _print(table)
    took = {row.name: row.seconds for row in rows}
    if took.keys() >= {"play", "export"}:
        print(f"Exporting takes {took['export'] / took['play']:.1f} times as long as playing.")


def _print(table: "Table") -> None:
    from rich.console import Console

    Console().print(table)


def _table(first: str, *numbers: str) -> "Table":
    from rich.box import SIMPLE_HEAD
    from rich.table import Column, Table

    columns = (Column(heading, justify="right", no_wrap=True) for heading in numbers)
    return Table(first, *columns, box=SIMPLE_HEAD, pad_edge=False)
