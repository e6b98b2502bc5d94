"""Starting and resuming runs. Torch is imported late, so that a mistake is reported at once."""

import os
import shlex
import threading
from collections.abc import Iterable
from pathlib import Path

from agents.levels import LEVELS
from agents.loading import find_player, names_a_class
from gin_env.errors import InputError
from train import folder
from train.config import PAST, SELF, START, Config
from train.errors import TrainingError
from train.progress import Watcher
from train.signals import stop_on_signals


def run(config: Config, out: str | os.PathLike[str], *, watcher: Watcher | None = None) -> Path:
    """Train in the new or empty folder `out`. Returns the path of the best checkpoint."""
    check(config)
    with stop_on_signals() as stop, folder.create(Path(out), config) as run_folder:
        return _lead(run_folder, watcher, stop)


def resume(
    path: str | os.PathLike[str], *, classes: Iterable[str] = (), watcher: Watcher | None = None
) -> Path:
    """Go on from a run's last save. Any `my_module:MyAgent` in it must be named in `classes`."""
    with stop_on_signals() as stop, folder.reopen(Path(path)) as run_folder:
        if unnamed := set(filter(names_a_class, run_folder.config.agents)) - set(classes):
            raise InputError(
                f"This run imports {', '.join(sorted(unnamed))}, which a stored file may not do "
                f"by itself. If you trust it: {_resume_command(run_folder)}"
            )
        check(run_folder.config)
        return _lead(run_folder, watcher, stop)


def check(config: Config) -> None:
    """Open every file and class that the config names, before any work starts."""
    for name in config.agents:
        if name not in (SELF, PAST, START, *LEVELS):
            find_player(name).agent(0)
    if config.start_from is not None or config.device not in ("auto", "cpu"):
        from train.trainer import choose_device, first_learner

        first_learner(config, choose_device(config.device))


def _lead(run_folder: folder.RunFolder, watcher: Watcher | None, stop: threading.Event) -> Path:
    from train.leader import Leader
    from train.loop import run_loop
    from train.ranks import assemble

    advice = f"Resume with: {_resume_command(run_folder)}"
    try:
        leader = Leader(run_folder, watcher)
        with assemble(run_folder.config.ranks) as team:
            run_loop(team, leader, stop)
    except OSError as error:
        raise TrainingError(f"Cannot write: {error}. The last save is whole.\n{advice}") from error
    except TrainingError as error:
        raise type(error)(f"{error}\n{advice}") from error
    return run_folder.file("best")


def _resume_command(run_folder: folder.RunFolder) -> str:
    words = ["gin", "train", "--resume", str(run_folder.path)]
    for name in filter(names_a_class, run_folder.config.agents):
        words += ["--opponent", name]
    return shlex.join(words)
