"""Running a sweep, or what is left of it."""

import dataclasses
import functools
import tempfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from gin_env.common.errors import InputError, brief, whole_number
from gin_env.common.files import PathLike, write_json
from gin_env.common.processes import count_workers, run_all
from train.config.reading import ConfigFile
from train.config.schema import Config
from train.errors import TrainingInterruptedError
from train.runs.start import check_new_run
from train.sweeps import figure
from train.sweeps.folder import FIGURE, FORMAT, RESULTS, VERSION, SweepFolder
from train.sweeps.grid import Setting, lay_out
from train.sweeps.summary import SettingResult, summarise
from train.sweeps.trial import Trial, TrialScore

MAX_SEEDS = 100
SECONDS_TO_SAVE = 30  # That the runs in other processes get when the sweep is stopped.


def sweep(
    config: PathLike,
    out: PathLike,
    *,
    vary: Iterable[str] = (),
    ablate: Iterable[str] = (),
    overrides: Iterable[str] = (),
    seeds: int = 3,
    classes: Iterable[str] = (),
    workers: int | None = None,
    on_progress: Callable[[float, int, int], None] = lambda share, finished, runs: None,
    plot: PathLike | None = None,
    overwrite: bool = False,
    on_notice: Callable[[str], None] = lambda notice: None,
) -> list[SettingResult]:
    """Train each setting with each seed in the folder `out`, going on from whatever is there.

    `vary` is like ["ppo.entropy=0.02,0.08"]. docs/sweeps.md explains the rest.
    """
    seeds = whole_number("seeds", seeds, 1, MAX_SEEDS)
    vary, ablate, overrides, classes = map(_texts, (vary, ablate, overrides, classes))
    file, folder = ConfigFile.read(config), SweepFolder(out)

    def read(changes: Sequence[str]) -> Config:
        load = file.as_release_0_3_read_it if folder.has_defaults_of_0_3 else file.with_overrides
        return load([*overrides, *changes], classes)

    def redo(old: Setting) -> Config | None:
        with suppress(InputError):
            return read(old.changes)
        return None

    settings = lay_out(read, vary, ablate)
    whole_number("seed", settings[0].config.seed, 0, 2**63 - seeds)
    at_once = count_workers(workers)
    if workers is None:  # Runs that shared a core would not get equal time.
        at_once = max(1, at_once // max(each.config.ranks for each in settings))
    figures = [folder.path / FIGURE] if figure.can_draw() else []
    if plot is not None:
        figures.append(figure.checked_path(plot, folder.path, overwrite=overwrite))

    folder.extend(settings, redo)
    tell = functools.cache(on_notice)  # Each notice is given once.
    with tempfile.TemporaryDirectory(prefix="gin-sweep-") as scratch:
        configs = folder.with_fixed_checkpoints(settings, Path(scratch), tell)
        trials = [
            _trials(*pair, folder, seeds, tell) for pair in zip(settings, configs, strict=True)
        ]
        with folder.running():
            # Taken seed by seed, the settings are all slowed alike when the machine is busy.
            in_turn = [each[number] for number in range(seeds) for each in trials]
            outcomes = _run(in_turn, at_once, on_progress)
            runs = [{t.config.seed: outcomes[t.path] for t in each} for each in trials]
            results = summarise(settings, [str(folder.home(each)) for each in settings], runs)
            write_json(folder.path / RESULTS, FORMAT, VERSION, as_json(results))
            for path in figures:
                figure.draw(results, all(each.minutes for each in configs), path)
    return results


def as_json(results: Sequence[SettingResult]) -> dict[str, object]:
    return {"settings": [dataclasses.asdict(result) for result in results]}


def _texts(given: Iterable[str]) -> list[str]:
    if isinstance(given, str | dict):
        raise InputError(f'Give a list, such as ["ppo.entropy=0.02,0.08"], not {brief(given)}.')
    return list(given)


def _trials(
    setting: Setting, config: Config, folder: SweepFolder, seeds: int, tell: Callable[[str], None]
) -> list[Trial]:
    try:
        config = check_new_run(config)
    except InputError as error:
        error.add_note(f"In the setting {setting.name}.")
        raise
    behaviour, home = folder.check_code(setting, config, tell), folder.home(setting)
    return [
        Trial(config.model_copy(update={"seed": seed}), home / f"seed-{seed}", behaviour)
        for seed in range(config.seed, config.seed + seeds)
    ]


def _run(
    trials: Sequence[Trial], workers: int, on_progress: Callable[[float, int, int], None]
) -> dict[Path, TrialScore | str]:
    outcomes: dict[Path, TrialScore | str] = {
        trial.path: score for trial in trials if (score := trial.stored_score())
    }
    left = [trial for trial in trials if trial.path not in outcomes]
    shares = dict.fromkeys(outcomes, 1.0)

    def note(news: dict[Path, float]) -> None:
        shares.update(news)
        on_progress(sum(shares.values()) / len(trials), len(outcomes), len(trials))

    def keep(index: int, outcome: TrialScore | str) -> None:
        outcomes[left[index].path] = outcome
        note({left[index].path: 1.0})

    try:
        note({})
        jobs = [trial.score_or_failure for trial in left]
        run_all(jobs, workers, keep, note, seconds_to_save=SECONDS_TO_SAVE)
    except (KeyboardInterrupt, TrainingInterruptedError) as stop:
        finished = sum(trial.stored_score() is not None for trial in trials)
        begun = sum(trial.has_a_save and not trial.stored_score() for trial in trials)
        kept = f"{finished} of {len(trials)} runs finished, and {begun} more saved on the way"
        stop.args = (f"Stopped with {kept}. The same command goes on from here.",)
        raise
    return outcomes
