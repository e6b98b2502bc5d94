"""`gin bench`."""

import dataclasses
import enum
import json
from typing import TYPE_CHECKING, Annotated

from typer import Option

from gin_app.console import announce_compiling
from gin_app.output import printing_results

if TYPE_CHECKING:
    from rich.table import Table

    from gin_app.benchmark import EngineRow, SearchRow, TrainerRow

WORK = {
    "aec": "AEC env, random play",
    "batched": "Batched engine, random play",
    "vector": "Vector env against beginner",
    "beginner": "beginner against itself",
    "sharp": "sharp against itself",
    "aec-v1": "AEC env, version 1",
    "batched-v1": "Batched engine, version 1",
    "vector-v1": "Vector env, version 1",
    "champion": "champion-1 against itself",
    "worlds": "Worlds from the belief model",
    "rollouts": "The champion's rollouts",
    "analyses": "Analyses at the default budget",
}


class Part(enum.StrEnum):
    ENGINE = "engine"
    SEARCH = "search"
    TRAINER = "trainer"


def command(
    only: Annotated[Part | None, Option(help="Measure one part alone.")] = None,
    seconds: Annotated[
        float | None, Option(help="For each row. [default: 2, or 10 for the trainer]")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON instead of tables.")] = False,
) -> None:
    """Measure the engine, beside OpenSpiel if it is installed, search and the trainer."""
    from gin_app.benchmark import measure_engine, measure_search, measure_trainer

    announce_compiling()
    timing = {} if seconds is None else {"seconds": seconds}
    engine = measure_engine(**timing) if only in (None, Part.ENGINE) else []
    if engine and not as_json:
        with printing_results():
            print_engine(engine)
    search = measure_search(**timing) if only in (None, Part.SEARCH) else []
    if search and not as_json:
        with printing_results():
            print_search(search)
    trainer = measure_trainer(**timing) if only in (None, Part.TRAINER) else []
    with printing_results():
        if trainer and not as_json:
            print_trainer(trainer)
        if as_json:
            parts = {"engine": engine, "search": search, "trainer": trainer}
            print(json.dumps(parts, default=dataclasses.asdict))


def print_engine(rows: "list[EngineRow]") -> None:
    from rich import print as show

    table = _table("Engine, one core", "Counting", "A second", "OpenSpiel", "Ratio")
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


def _table(first: str, *numbers: str) -> "Table":
    from rich.box import SIMPLE_HEAD
    from rich.table import Column, Table

    columns = (Column(heading, justify="right", no_wrap=True) for heading in numbers)
    return Table(first, *columns, box=SIMPLE_HEAD, pad_edge=False)
