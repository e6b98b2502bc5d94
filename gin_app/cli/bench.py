"""`gin bench`."""

import dataclasses
import enum
import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from gin_app.cli.output import printing_results
from gin_app.console import announce_compiling, tell

if TYPE_CHECKING:
    from rich.table import Table

    from gin_app.benchmark import EngineRow, SearchRow, TrainerRow, WaitRow

WORK = {
    "aec": "AEC env, random play",
    "batched": "Batched engine, random play",
    "vector": "Vector env against beginner",
    "beginner": "beginner against itself",
    "sharp": "sharp against itself",
    "aec-v1": "AEC env, version 1",
    "batched-v1": "Batched engine, version 1",
    "vector-v1": "Vector env, version 1",
    "threads-1": "16,384 such envs, one thread",
    "threads-2": "16,384 such envs, two threads",
    "champion": "champion-1 against itself",
    "worlds": "Worlds from the belief model",
    "rollouts": "Rollouts by champion-2",
    "analyses": "Analyses at the default budget",
    "first-run": "Empty cache: env, games, analysis",
    "first-table": "Empty cache: a move in the browser",
    "analysis": "An analysis",
    "review": "A game's review",
    "review-again": "The same review again",
    "mlp": "Training mlp, 500,000 moves",
    "transformer": "Training a transformer, 100,000",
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
        Option(help="Measure one part alone. Waits take minutes, so only if named."),
    ] = None,
    seconds: Annotated[
        float | None, Option(help="For each row. [default: 2, or 10 for the trainer]")
    ] = None,
    wait: Annotated[
        list[str] | None, Option(help="For waits: only this one, such as review. Repeatable.")
    ] = None,
    beside: Annotated[
        Path | None, Option(help="For waits: another checkout, to be run by turns with this.")
    ] = None,
    rounds: Annotated[int, Option(help="For waits: how many times each is run.")] = 1,
    as_json: Annotated[bool, Option("--json", help="Print JSON instead of tables.")] = False,
) -> None:
    """Measure the engine, beside OpenSpiel if it is installed, search, the trainer or waits."""
    from gin_app import benchmark
    from gin_env.common.errors import InputError

    if only != Benchmark.WAITS and (wait or beside or rounds != 1):
        raise InputError("--wait, --beside and --rounds go with --only waits.")
    if only == Benchmark.WAITS and seconds is not None:
        raise InputError("A wait takes as long as it takes: give --rounds, not --seconds.")

    def measure_waits() -> "Iterator[WaitRow]":
        for row in benchmark.measure_waits(wait or (), beside=beside, rounds=rounds):
            other = f", beside {row.beside_seconds:.3g} s" if row.beside_seconds else ""
            tell(f"Measured {row.name}: {row.seconds:.3g} s{other}")
            yield row

    announce_compiling()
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
    from rich import print as show

    table = _table("Engine", "Counting", "A second", "OpenSpiel", "Ratio")
    for row in rows:
        beside = (
            ("-", "-") if row.ratio is None else (f"{row.open_spiel:,.0f}", f"{row.ratio:,.1f}x")
        )
        table.add_row(WORK[row.name], row.unit, f"{row.per_second:,.0f}", *beside)
    show(table)
    if rows[0].ratio is None:
        print("To compare with OpenSpiel: pip install open_spiel")


def print_search(rows: "list[SearchRow]") -> None:
    from rich import print as show

    table = _table("Search, one core", "Counting", "A second")
    for row in rows:
        table.add_row(WORK[row.name], row.unit, f"{row.per_second:,.{int(row.per_second < 100)}f}")
    show(table)


def print_trainer(rows: "list[TrainerRow]") -> None:
    from rich import print as show

    tasks = list(dict.fromkeys(task for row in rows for task in row.shares))
    table = _table("Trainer", *(f"{row.ranks} rank{'s' * (row.ranks > 1)}" for row in rows))
    table.add_row("Learner decisions a second", *(f"{row.per_second:,.0f}" for row in rows))
    table.add_row("Ratio to one rank", *(f"{row.ratio:.2f}x" for row in rows))
    for task in tasks:
        table.add_row(f"Time: {task}", *(f"{row.shares.get(task, 0):.0%}" for row in rows))
    show(table)


def print_waits(rows: "list[WaitRow]") -> None:
    from rich import print as show

    table = _table("Waits", "Seconds", "CPU", *["Beside", "CPU", "Ratio"] * bool(rows[0].ratio))
    for row in rows:
        times = row.seconds, row.cpu_seconds, row.beside_seconds, row.beside_cpu_seconds
        ratio = [f"{row.ratio:.2f}x"] if row.ratio else []
        table.add_row(WORK[row.name], *(f"{x:.3g}" for x in times if x is not None), *ratio)
    show(table)
    took = {row.name: row.seconds for row in rows}
    if took.keys() >= {"play", "export"}:
        print(f"Exporting takes {took['export'] / took['play']:.1f} times as long as playing.")


def _table(first: str, *numbers: str) -> "Table":
    from rich.box import SIMPLE_HEAD
    from rich.table import Column, Table

    columns = (Column(heading, justify="right", no_wrap=True) for heading in numbers)
    return Table(first, *columns, box=SIMPLE_HEAD, pad_edge=False)
