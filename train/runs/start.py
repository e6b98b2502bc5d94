"""Starting and resuming runs. Torch is imported late, so that a mistake is reported at once."""

import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path

from agents import AgentError
from gin_env.common.errors import InputError
from gin_env.common.files import PathLike
from gin_env.common.stopping import Stop, stop_on_signals
from train.config.manifest import MANIFEST, write_manifest
from train.config.overrides import OTHER_BUDGET, Override, apply, read_override
from train.config.reading import convert_settings, unnamed_agents
from train.config.schema import PAST, SELF, Config, validate, with_model
from train.config.spelling import fold
from train.errors import TrainingError, TrainingInterruptedError
from train.objectives.registry import OBJECTIVES
from train.players import find_opponent
from train.runs.best import put_back_lost_checkpoints
from train.runs.folder import RunFolder, Save, free_folder, read_save
from train.runs.progress import Watcher, resume_command


def run(config: Config, out: PathLike, *, watcher: Watcher | None = None) -> Path:
    """Train in the new or empty folder `out`, and return the path of the best checkpoint.

    `watcher` is called with a `Progress` after each update and each evaluation.
    """
    folder = RunFolder(out)
    folder.check(new=True)
    return _begin(check_new_run(config), folder, watcher)


def run_in_a_free_folder(config: Config, stem: str, *, watcher: Watcher | None = None) -> Path:
    """As `run`, in the first of runs/STEM-1, runs/STEM-2, ... that is not there yet."""
    config = check_new_run(config)
    return _begin(config, RunFolder(free_folder(stem)), watcher)


def resume(
    path: PathLike,
    overrides: Iterable[str] = (),
    *,
    classes: Iterable[str] = (),
    watcher: Watcher | None = None,
) -> Path:
    """Go on from a run's last save, with another budget if `overrides` has one, like "steps=3e7".

    A stored run may not run code by itself, so any class or program in it must be in `classes`.
    """
    folder, changes = RunFolder(path), [read_override(each) for each in overrides]
    stored = (manifest := folder.read_manifest()).config()
    if unnamed := unnamed_agents(stored, changes, classes):
        raise InputError(
            f"This run imports {', '.join(unnamed)}, which a stored file may not do by itself. "
            f"If you trust it: {resume_command(folder.path, stored)}"
        )
    config = _with_budget(stored, changes)
    with stop_on_signals(_advice(folder, config), TrainingInterruptedError) as stop, folder.held():
        save = read_save(folder, stored)
        put_back_lost_checkpoints(folder, stored, save.elapsed.steps)
        if config != stored and save.elapsed.progress(config) >= 1:
            spent = f"{save.elapsed.steps:,} steps in {save.elapsed.seconds / 60:.3g} minutes"
            raise InputError(f"This run has had {spent} already. Give it a larger budget in all.")
        if not save.is_finished(config):
            is_extended = manifest.extended or config != stored
            config = _completed(manifest.with_copies(config))
            config = write_manifest(folder.path, config, is_extended=is_extended)
            _train(folder, config, save, watcher, stop)
    return folder.best


def _with_budget(config: Config, changes: Sequence[Override]) -> Config:
    """A run's config with another budget, which is all that can change once it has begun."""
    values = config.plain()
    fold(values)
    for change in changes:
        apply(change, values)
    changed = validate(with_model(values, values.get("model", {})), "--set")
    for key, value in changed:
        if key not in OTHER_BUDGET and value != getattr(config, key):
            raise InputError(
                f"A resumed run can change only steps or minutes, not {key}. For that, start a new "
                f"run from its {MANIFEST}, with --set start_from=FOLDER."
            )
    return config.model_copy(update={key: getattr(changed, key) for key in OTHER_BUDGET})


def check_new_run(config: Config) -> Config:
    """Refuse a run that could not learn, before its folder is made. Returns the whole config."""
    config = _completed(convert_settings(config))
    from train.learning.dry_run import check_that_it_learns  # Torch is slow to import.

    check_that_it_learns(config)
    return config


def _completed(config: Config) -> Config:
    """Open all that the config names, and fill in the default settings of its parts."""
    for name in config.agents:
        if name not in (SELF, PAST):
            with find_opponent(name, config).closing() as player:
                player.agent(0)
    for registry, part in config.parts.items():
        registry.find(part.name, config.sources.modules.get((registry.kind, part.name)))
        given = [*part.settings, *(config.ppo_settings if registry is OBJECTIVES else ())]
        whole = part.model_validate(registry.defaults(part.name, given) | part.model_dump())
        config = config.model_copy(update={registry.kind: whole})
    return config


def torchrun_rank() -> int | None:
    """This process's rank, if `torchrun` or the like started it."""
    is_launched = all(name in os.environ for name in ("RANK", "WORLD_SIZE", "MASTER_ADDR"))
    return int(os.environ["RANK"]) if is_launched else None


def join_torchruns_rank_0() -> None:
    """Take part in the run of rank 0, which alone reads the config and reports."""
    from train.distributed import join_torchrun
    from train.runs.loop import run_other_rank

    with join_torchrun() as group:
        try:
            run_other_rank(group)
        except InputError:
            if group.local_rank:  # Every rank has it, and one on each machine is enough to say so.
                sys.exit(2)
            raise


def _begin(config: Config, folder: RunFolder, watcher: Watcher | None) -> Path:
    advice = _advice(folder, config)
    with stop_on_signals(advice, TrainingInterruptedError) as stop, folder.held(new=True):
        _train(folder, write_manifest(folder.path, config), Save(), watcher, stop)
    return folder.best


def _train(
    folder: RunFolder, config: Config, save: Save, watcher: Watcher | None, stop: Stop
) -> None:
    from train.distributed import join_torchrun, start_ranks
    from train.runs.loop import run_loop, run_other_rank
    from train.runs.writer import RunWriter

    is_local = torchrun_rank() is None
    ranks = start_ranks(config.ranks, run_other_rank, stop) if is_local else join_torchrun()
    advice = _advice(folder, config)
    try:
        with closing(RunWriter(folder, config, save, watcher)) as writer, ranks as group:
            run_loop(group, writer, stop)
    except OSError as error:
        raise TrainingError(f"Cannot write: {error}. The last save is whole.\n{advice}") from error
    except (TrainingError, AgentError) as error:
        error.args = (f"{error}\n{advice}",)
        raise


def _advice(folder: RunFolder, config: Config) -> str:
    return f"Resume with: {resume_command(folder.path, config)}"
