"""`gin train`."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from gin_app.cli.console import announce_compiling, printable, tell
from gin_app.cli.evaluate import print_results

if TYPE_CHECKING:
    from train import Progress
    from train.runs.progress import Watcher

DEFAULT_SHARE = 0.25


def command(
    config: Annotated[
        str | None, Argument(help="A TOML file, a run's run.json, or a shipped config: quick...")
    ] = None,
    out: Annotated[Path | None, Option(help="The run's folder. [default: runs/CONFIG-N]")] = None,
    overrides: Annotated[
        list[str] | None, Option("--set", help="Override a key, as in --set steps=1e6.")
    ] = None,
    opponents: Annotated[
        list[str] | None,
        Option("--opponent", help="Also train against this agent or my_module:MyAgent[=SHARE]."),
    ] = None,
    resume: Annotated[
        Path | None, Option(help="Go on with the run in this folder. --set may raise its budget.")
    ] = None,
) -> None:
    """Train a policy, and report how it fares."""
    from train import TrainingError, TrainingInterruptedError
    from train.ranks import launched_rank

    try:
        if launched_rank():  # Rank 0 alone reads the config, and reports.
            from train.runs.follower import follow_launcher

            follow_launcher()
        else:
            announce_compiling()
            _report(_train(config, out, overrides or [], opponents or [], resume))
    except TrainingError as error:
        interrupted = isinstance(error, TrainingInterruptedError)
        tell(error if interrupted else f"Error: {error}")
        raise Exit(130 if interrupted else 1) from None


def _train(
    source: str | None,
    out: Path | None,
    overrides: list[str],
    opponents: list[str],
    resume: Path | None,
) -> Path:
    import train
    from gin_env import InputError
    from train.config.manifest import MANIFEST
    from train.config.reading import classes_in
    from train.runs.folder import free_folder
    from train.runs.start import check

    classes = [*opponents, *map(_without_share, opponents)]
    if resume is not None:
        if source or out:
            raise InputError("--resume keeps the run's own settings: drop CONFIG and --out.")
        with _progress_bar() as watcher:
            return train.resume(resume, overrides, classes=classes, watcher=watcher)
    if source is None:
        raise InputError("Name a config, as in `gin train quick`, or a run to --resume.")
    placed = classes_in(source)  # Naming one of these only lets it be imported.
    shares = [
        f"opponents.{each}" + f"={DEFAULT_SHARE}" * (each == _without_share(each))
        for each in opponents
        if each not in placed
    ]
    config = train.load_config(source, [*overrides, *shares], classes=classes)
    if out is None:
        check(config)  # A mistake should leave no folder behind.
        file = Path(source)
        out = free_folder(file.resolve().parent.name if file.name == MANIFEST else file.stem)
    with _progress_bar() as watcher:
        return train.run(config, out, watcher=watcher)


def _without_share(opponent: str) -> str:
    """A program's name holds "=" too, so a share is known by being a number."""
    is_a_program = opponent.startswith("exec=")
    return re.sub(r"=\s*[\d.]+(e-?\d+)?$" if is_a_program else "=.*", "", opponent)


@contextmanager
def _progress_bar() -> "Iterator[Watcher]":
    """A live bar on a terminal, and a line for each evaluation everywhere."""
    from rich import progress as rich
    from rich.console import Console

    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    columns = rich.BarColumn(), rich.TaskProgressColumn(), rich.TimeRemainingColumn()
    hidden = not console.is_terminal
    with rich.Progress(*columns, "{task.description}", console=console, disable=hidden) as bar:
        task, first = bar.add_task("starting", total=1), True

        def watch(progress: "Progress") -> None:
            nonlocal first
            if first:
                console.print(printable(f"Curves: tensorboard --logdir {progress.folder}"))
                first = False
            steps = f"{progress.steps:,} steps"
            speed = f", {progress.steps / progress.seconds:,.0f}/s" if progress.seconds else ""
            bar.update(task, completed=progress.fraction, description=steps + speed)
            if progress.win_rates:
                rates = "  ".join(f"{name} {rate:.1%}" for name, rate in progress.win_rates.items())
                console.print(printable(f"{progress.seconds:6.0f} s {steps:>18}   {rates}"))

        yield watch


def _report(best: Path) -> None:
    """Score the best checkpoint on deals that neither training nor selection has used."""
    from agents.arena.matches import Match, play_match
    from agents.loading import find_player
    from train.config.devices import on_device
    from train.config.opponents import find_opponent
    from train.runs import folder

    config, manifest = folder.read(best.parent)
    if games := config.evaluation.final_games:
        config = manifest.with_copies(config)
        player = on_device(find_player(best), config.device)
        match = Match(size=games, rules=config.main_rules)
        opponents = [find_opponent(name, config) for name in config.evaluation.opponents]
        print_results(str(best), [play_match(player, each, match) for each in opponents], "games")
    else:
        print(printable(best))
