"""Running a sweep, or what is left of it."""

import dataclasses
import os
import tempfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from agents.workers import count_workers, report, run_all
from gin_env.common.errors import InputError, brief, whole_number
from train.config.reading import load_config
from train.config.schema import Config
from train.errors import TrainingError, TrainingInterruptedError
from train.runs.start import check
from train.sweeps import code, folder, picture
from train.sweeps.grid import Setting, lay_out
from train.sweeps.summary import SettingResult, summarise
from train.sweeps.trial import TrialScore, read_score, run_trial

MAX_SEEDS = 100


class _Trial(NamedTuple):
    config: Config
    path: Path
    sources: dict[str, Path]  # Of the user's own code.
    digests: code.Digests


def sweep(
    config: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    vary: Iterable[str] = (),
    ablate: Iterable[str] = (),
    overrides: Iterable[str] = (),
    seeds: int = 3,
    classes: Iterable[str] = (),
    workers: int | None = None,
    on_progress: Callable[[float, int, int], None] = lambda share, finished, runs: None,
    plot: str | os.PathLike[str] | None = None,
    on_notice: Callable[[str], None] = lambda notice: None,
) -> list[SettingResult]:
    """Train each setting with each seed in the folder `out`, going on from whatever is there.

    `vary` is like ["ppo.entropy=0.02,0.08"]. docs/sweeps.md explains the rest.
    """
    seeds = whole_number("seeds", seeds, 1, MAX_SEEDS)
    vary, ablate, overrides, classes = map(_texts, (vary, ablate, overrides, classes))
    settings = lay_out(config, vary, ablate, overrides, classes)
    whole_number("seed", settings[0].config.seed, 0, 2**63 - seeds)
    at_once = count_workers(workers)
    if workers is None:  # Runs that shared a core would not get equal time.
        at_once = max(1, at_once // max(each.config.ranks for each in settings))
    path = Path(out).expanduser()
    pictures = [path / folder.PICTURE] * picture.can_draw()
    if plot is not None:
        pictures.append(picture.checked(Path(plot).expanduser(), path))

    def redo(old: Setting) -> Config | None:
        with suppress(InputError):
            return load_config(config, [*overrides, *old.changes], classes=classes)
        return None

    plan = folder.Plan.read(path)
    plan.extend(settings, redo)
    with tempfile.TemporaryDirectory(prefix="gin-sweep-") as scratch:
        configs = folder.freeze(settings, plan, Path(scratch), on_notice)
        trials = [_trials(*each, plan, seeds) for each in zip(settings, configs, strict=True)]
        with plan.held():
            # Taken seed by seed, settings share a machine's slow spells.
            in_turn = [each[number] for number in range(seeds) for each in trials]
            outcomes = _run(in_turn, at_once, on_progress)
            runs = [{t.config.seed: outcomes[t.path] for t in each} for each in trials]
            results = summarise(settings, [str(plan.home(each)) for each in settings], runs)
            folder.write_json(path / folder.RESULTS, as_json(results))
            for file in pictures:
                picture.draw(results, all(each.minutes for each in configs), file)
    return results


def as_json(results: Sequence[SettingResult]) -> dict[str, object]:
    return {"settings": [dataclasses.asdict(result) for result in results]}


def _texts(given: Iterable[str]) -> list[str]:
    if isinstance(given, str | dict):
        raise InputError(f'Give a list, such as ["ppo.entropy=0.02,0.08"], not {brief(given)}.')
    return list(given)


def _trials(setting: Setting, config: Config, plan: folder.Plan, seeds: int) -> list[_Trial]:
    check(config)
    sources = code.files_of(config)
    plan.note_code(setting, digests := code.digests_of(sources))
    home = plan.home(setting)
    return [
        _Trial(config.model_copy(update={"seed": seed}), home / f"seed-{seed}", sources, digests)
        for seed in range(config.seed, config.seed + seeds)
    ]


def _run(
    trials: Sequence[_Trial], workers: int, on_progress: Callable[[float, int, int], None]
) -> dict[Path, TrialScore | str]:
    outcomes: dict[Path, TrialScore | str] = {
        trial.path: score for trial in trials if (score := read_score(trial.path))
    }
    left = [trial for trial in trials if trial.path not in outcomes]
    shares = dict.fromkeys(outcomes, 1.0)

    def note(news: dict[Path, float]) -> None:
        shares.update(news)
        on_progress(sum(shares.values()) / len(trials), len(outcomes), len(trials))

    def keep(index: int, outcome: TrialScore | str) -> None:
        outcomes[left[index].path] = outcome
        note({left[index].path: 1.0})

    note({})
    run_all([partial(_try, trial) for trial in left], workers, keep, note)
    return outcomes


def _try(trial: _Trial) -> TrialScore | str:
    """A setting that diverges is a result too, and no reason to stop the others."""
    if change := code.first_change(trial.digests, code.digests_of(trial.sources)):
        return f"{change} changed while the sweep ran, so this run was not started."
    try:
        return run_trial(trial.config, trial.path, lambda share: report({trial.path: share}))
    except TrainingInterruptedError:
        raise
    except (TrainingError, InputError) as error:
        return str(error).partition("\nResume with:")[0]
