"""`gin train`."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from gin_app.cli.evaluate import print_results
from gin_app.console import printable, progress_bar, tell

if TYPE_CHECKING:
    from agents.arena.matches import MatchResult
    from train import Progress
    from train.runs.progress import Watcher

DEFAULT_SHARE = 0.25


def command(
    config: Annotated[
        str | None,
        Argument(
            help="The settings: a TOML file, the run.json of an earlier run, or the name of a "
            "shipped config such as quick, card-net or exploit."
        ),
    ] = None,
    out: Annotated[
        Path | None, Option(help="A new or empty folder for the run. [default: runs/CONFIG-N]")
    ] = None,
    overrides: Annotated[
        list[str] | None,
        Option(
            "--set",
            metavar="KEY=VALUE",
            help="Change one setting, as in --set steps=1e6 or --set ppo.entropy=0.02. You may "
            "give this more than once.",
        ),
    ] = None,
    opponents: Annotated[
        list[str] | None,
        Option(
            "--opponent",
            metavar="AGENT[=SHARE]",
            help=f"Also train against this agent, whose share of the games is {DEFAULT_SHARE} "
            "unless you give one. A class or program that the config names must be named here too.",
        ),
    ] = None,
    resume: Annotated[
        Path | None,
        Option(
            help="Go on with the run in this folder. To train for longer than it planned, add "
            "--set steps=N or --set minutes=N."
        ),
    ] = None,
) -> None:
    """Train an agent from a config, and print how often it wins."""
    from train import TrainingError, TrainingInterruptedError
    from train.runs.start import join_torchruns_rank_0, torchrun_rank

    try:
        if torchrun_rank():
            join_torchruns_rank_0()
        else:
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
    from agents.loading import names_a_class
    from gin_env import InputError
    from train.config.overrides import names_in
    from train.config.reading import ConfigFile
    from train.runs.start import run_in_a_free_folder

    classes = [*opponents, *map(_without_share, opponents)]
    if resume is not None:
        if source or out:
            raise InputError("--resume keeps the run's own settings: drop CONFIG and --out.")
        with _showing_progress() as watcher:
            return train.resume(resume, overrides, classes=classes, watcher=watcher)
    if source is None:
        raise InputError("Name a config, as in `gin train quick`, or a run to --resume.")
    file = ConfigFile.read(source)
    # A class that the file has given a place already is named only so that it may be imported.
    placed = set(filter(names_a_class, names_in(file.values)))
    shares = [
        f"opponents.{each}={DEFAULT_SHARE}" if each == _without_share(each) else f"opponents.{each}"
        for each in opponents
        if each not in placed
    ]
    config = file.with_overrides([*overrides, *shares], classes)
    with _showing_progress() as watcher:
        if out is not None:
            return train.run(config, out, watcher=watcher)
        stem = file.path.resolve().parent.name if file.manifest else file.path.stem
        return run_in_a_free_folder(config, stem, watcher=watcher)


def _without_share(opponent: str) -> str:
    """A program's name holds "=" too, so a share is known by being a number."""
    is_a_program = opponent.startswith("exec=")
    return re.sub(r"=\s*[\d.]+(e-?\d+)?$" if is_a_program else "=.*", "", opponent)


@contextmanager
def _showing_progress() -> "Iterator[Watcher]":
    """A progress bar, and a line for each evaluation."""
    with progress_bar() as show:
        has_begun = False

        def watch(progress: "Progress") -> None:
            nonlocal has_begun
            if not has_begun:
                tell(f"Curves: tensorboard --logdir {progress.folder}")
                has_begun = True
            steps = f"{progress.steps:,} steps"
            speed = f", {progress.steps / progress.seconds:,.0f}/s" if progress.seconds else ""
            show(progress.fraction, steps + speed)
            if progress.win_rates:
                rates = "  ".join(f"{name} {rate:.1%}" for name, rate in progress.win_rates.items())
                tell(f"{progress.seconds:6.0f} s {steps:>18}   {rates}")

        yield watch


def _report(best: Path) -> None:
    """Score the best checkpoint on deals that neither training nor selection has used."""
    from train.config.schema import START
    from train.runs.best import play_evaluation_opponents
    from train.runs.folder import RunFolder

    config = RunFolder(best.parent).read_config()
    games, met = (
        config.evaluation.final_games,
        [n for n, share in config.opponents.items() if share],
    )
    is_exploit = met == [START] and START in config.evaluation.opponents
    if not (games or is_exploit):
        print(printable(best))
        return
    results = play_evaluation_opponents(best, config, games or config.evaluation.games)
    print_results(str(best), results, "games")
    if is_exploit:
        against_start = results[config.evaluation.opponents.index(START)]
        print(printable(_what_it_found(str(config.start_from), against_start)))


def _what_it_found(target: str, result: "MatchResult") -> str:
    """An agent wins half of its games against itself, so only what is over 50% is a weakness."""
    low, high = result.ci95
    won = f"{result.win_rate:.1%} of {result.played:,} games (95% interval {low:.1%} to {high:.1%})"
    if low > 0.5:
        found = f"So {target} can be exploited by about {100 * result.win_rate - 50:.1f} points."
    else:
        found = f"That is not clearly over 50%, so this run found no weakness in {target}."
    return (
        f"\nTrained only to beat {target}, this agent won {won}.\n{found}\n"
        "This is a lower bound: a longer run or another method may find more."
    )
