"""Running a sweep, or what is left of it."""

import dataclasses
import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from agents.workers import count_workers, report, run_all
from gin_env.errors import InputError, brief, whole_number
from train.config.manifest import MANIFEST, Manifest
from train.config.schema import Config
from train.errors import TrainingError, TrainingInterruptedError
from train.runs.start import check
from train.sweeps import folder, picture
from train.sweeps.grid import Setting, lay_out
from train.sweeps.summary import SettingResult, summarise
from train.sweeps.trial import Score, read_score, run_trial

MAX_SEEDS = 100


class _Trial(NamedTuple):
    config: Config
    path: Path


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
) -> list[SettingResult]:
    """Train each setting with each seed in the folder `out`, going on from whatever is there.

    `vary` is like ["ppo.entropy=0.02,0.08"]. docs/sweeps.md explains the rest.
    """
    seeds = whole_number("seeds", seeds, 1, MAX_SEEDS)
    settings = lay_out(config, *map(_texts, (vary, ablate, overrides, classes)))
    whole_number("seed", settings[0].config.seed, 0, 2**63 - seeds)
    at_once = count_workers(workers)
    if workers is None:  # Runs that shared a core would not get equal time.
        at_once = max(1, at_once // max(each.config.ranks for each in settings))
    for setting in settings:
        check(setting.config)

    path = Path(out).expanduser()
    with folder.opened(path, settings) as homes:
        rounds = [_round(settings, homes, number) for number in range(seeds)]
        outcomes = _run([trial for each in rounds for trial in each], at_once, on_progress)
        runs = [
            {trial.config.seed: outcomes[trial.path] for trial in trials}
            for trials in zip(*rounds, strict=True)
        ]
        results = [
            summarise(setting, str(home), its_runs, {} if its_runs is runs[0] else runs[0])
            for setting, home, its_runs in zip(settings, homes, runs, strict=True)
        ]
        folder.write_json(path / folder.RESULTS, as_json(results))
        if picture.can_draw():
            in_minutes = all(each.config.minutes for each in settings)
            picture.draw(results, in_minutes, path / folder.PICTURE)
    return results


def as_json(results: Sequence[SettingResult]) -> dict[str, object]:
    return {"settings": [dataclasses.asdict(result) for result in results]}


def _texts(given: Iterable[str]) -> list[str]:
    if isinstance(given, str | dict):
        raise InputError(f'Give a list, such as ["ppo.entropy=0.02,0.08"], not {brief(given)}.')
    return list(given)


def _round(settings: Sequence[Setting], homes: Sequence[Path], number: int) -> list[_Trial]:
    """One seed of every setting. Taken round by round, settings share a machine's slow spells."""
    trials = []
    for setting, home in zip(settings, homes, strict=True):
        config = setting.config.model_copy(update={"seed": setting.config.seed + number})
        for begun in sorted(home.glob(f"*/{MANIFEST}"))[:1]:  # A checkpoint may have changed since.
            config = Manifest.read(begun).with_copies(config)
        trials.append(_Trial(config, home / f"seed-{config.seed}"))
    return trials


def _run(
    trials: Sequence[_Trial], workers: int, on_progress: Callable[[float, int, int], None]
) -> dict[Path, Score | str]:
    outcomes: dict[Path, Score | str] = {
        trial.path: score for trial in trials if (score := read_score(trial.path))
    }
    left = [trial for trial in trials if trial.path not in outcomes]
    shares = dict.fromkeys(outcomes, 1.0)

    def note(news: dict[Path, float]) -> None:
        shares.update(news)
        on_progress(sum(shares.values()) / len(trials), len(outcomes), len(trials))

    def keep(index: int, outcome: Score | str) -> None:
        outcomes[left[index].path] = outcome
        note({left[index].path: 1.0})

    note({})
    run_all([partial(_try, trial) for trial in left], workers, keep, note)
    return outcomes


def _try(trial: _Trial) -> Score | str:
    """A setting that diverges is a result too, and no reason to stop the others."""
    try:
        return run_trial(*trial, lambda share: report({trial.path: share}))
    except TrainingInterruptedError:
        raise
    except (TrainingError, InputError) as error:
        return str(error).partition("\nResume with:")[0]
