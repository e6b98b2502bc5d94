"""Starting and resuming runs. Torch is imported late, so that a mistake is reported at once."""

import os
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from agents import AgentError
from agents.loading import names_a_class
from agents.networks.registry import export_registrations
from gin_env.common.errors import InputError
from gin_env.core.rules import Rules
from train.config.devices import choose_device
from train.config.manifest import write_manifest
from train.config.opponents import find_opponent
from train.config.reading import with_budget
from train.config.schema import PAST, SELF, Config
from train.errors import TrainingError
from train.objectives.registry import OBJECTIVES, REWARDS
from train.ranks.signals import Stop, stop_on_signals
from train.runs import folder
from train.runs.progress import Watcher, resume_command

if TYPE_CHECKING:
    from train.runs.saves import RunSave


def run(config: Config, out: str | os.PathLike[str], *, watcher: Watcher | None = None) -> Path:
    """Train in the new or empty folder `out`. Returns the path of the best checkpoint."""
    config = check(config)
    path = Path(out)
    with stop_on_signals(_advice(path, config)) as stop, folder.create(path, config) as run_folder:
        from train.runs.saves import RunSave

        _lead(run_folder, RunSave(), watcher, stop)
    return run_folder.file("best")


def resume(
    path: str | os.PathLike[str],
    overrides: Iterable[str] = (),
    *,
    classes: Iterable[str] = (),
    watcher: Watcher | None = None,
) -> Path:
    """Go on from a run's last save, with another budget if `overrides` has one, like "steps=3e7".

    Any `my_module:MyAgent` in the run must be named in `classes`.
    """
    path = Path(path)
    stored, manifest = folder.read(path)
    if unnamed := set(filter(names_a_class, stored.agents)) - set(classes):
        raise InputError(
            f"This run imports {', '.join(sorted(unnamed))}, which a stored file may not do "
            f"by itself. If you trust it: {resume_command(path, stored)}"
        )
    config, as_stored = with_budget(stored, overrides), folder.RunFolder(path, stored)
    with stop_on_signals(_advice(path, config)) as stop, folder.held(path):
        from train.runs.saves import check_results, ended_on_time, read_save

        check_results(as_stored, save := read_save(as_stored))
        if config != stored and save.course.progress(config) >= 1:
            spent = f"{save.course.steps:,} steps in {save.course.seconds / 60:.3g} minutes"
            raise InputError(f"This run has had {spent} already. Give it a larger budget in all.")
        if config == stored and manifest.inputs is None and ended_on_time(as_stored, save):
            return as_stored.file("best")
        if not save.is_finished(config):
            config = check(manifest.with_copies(config))
            _lead(folder.RunFolder(path, write_manifest(path, config)), save, watcher, stop)
    return as_stored.file("best")


def check(config: Config) -> Config:
    """Open all that the config names before any work starts, and fill in its parts' defaults."""
    for name in config.agents:
        if name in (SELF, PAST):
            continue
        with closing(find_opponent(name, config)) as player:
            for rules in config.rules if name in config.opponents else ():
                player.check_rules(Rules.parse(rules))
            player.check_rules(config.main_rules)
            player.agent(0)
    if config.model or config.start_from is not None or config.device not in ("auto", "cpu"):
        from train.learning.origin import first_learner

        design = first_learner(config, choose_device(config.device)).design
        if config.model:
            config = config.model_copy(update={"model": design})
    for registry in (OBJECTIVES, REWARDS):
        part = config.registered[registry]
        if part != Config.model_fields[registry.kind].default:  # Which need no wait for torch.
            registry.find(part.name, config.home_of(registry.kind))
            said = [*part.settings, *(config.ppo_settings if registry is OBJECTIVES else ())]
            defaults = registry.defaults(part.name, said)
            spelt_out = part.model_validate(defaults | part.model_dump())
            config = config.model_copy(update={registry.kind: spelt_out})
    return config


def _lead(
    run_folder: folder.RunFolder, save: "RunSave", watcher: Watcher | None, stop: Stop
) -> None:
    from train.ranks.team import assemble
    from train.runs.loop import Leader, run_loop

    advice = _advice(run_folder.path, run_folder.config)
    try:
        leader = Leader(run_folder, save, watcher)
        follower = ("train.runs.follower", "train", export_registrations())
        with assemble(run_folder.config.ranks, follower, stop) as team:
            run_loop(team, leader, stop)
    except OSError as error:
        raise TrainingError(f"Cannot write: {error}. The last save is whole.\n{advice}") from error
    except (TrainingError, AgentError) as error:
        error.args = (f"{error}\n{advice}",)
        raise


def _advice(path: Path, config: Config) -> str:
    return f"Resume with: {resume_command(path, config)}"
