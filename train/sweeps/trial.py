"""One run of a sweep: trained to its end, then scored on deals that selection never used."""

import dataclasses
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from agents.arena.matches import Match, play_match
from agents.loading import find_player
from agents.workers import torch_on_one_thread
from gin_env.common.files import check_format
from train.config.manifest import MANIFEST
from train.config.schema import Config
from train.runs import folder
from train.runs.progress import Progress
from train.runs.start import resume, run
from train.sweeps.folder import FORMAT, VERSION, write_json

SCORE = "score.json"
MAX_POINTS = 20  # On a curve.


@dataclass(frozen=True, kw_only=True)
class Milestone:
    """A checkpoint, and how it plays."""

    steps: int
    seconds: float
    win_rates: dict[str, float]


@dataclass(frozen=True, kw_only=True)
class TrialScore:
    games: int  # That `best` played against each opponent.
    best: Milestone
    curve: list[Milestone]


def read_score(path: Path) -> TrialScore | None:
    """A finished run's score. One that cannot be read is only worked out again."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        stored = json.loads((path / SCORE).read_bytes())
        check_format(stored, path / SCORE, FORMAT, VERSION)
        curve = [Milestone(**each) for each in stored["curve"]]
        return TrialScore(games=stored["games"], best=Milestone(**stored["best"]), curve=curve)
    return None


def run_trial(config: Config, path: Path, on_progress: Callable[[float], None]) -> TrialScore:
    def watch(progress: Progress) -> None:
        on_progress(progress.fraction)

    if (path / MANIFEST).exists():
        resume(path, classes=config.agents, watcher=watch)  # The caller has named them all.
    else:
        run(config, path, watcher=watch)
    with torch_on_one_thread():
        score = _score(path)
    write_json(path / SCORE, dataclasses.asdict(score))
    return score


def _score(path: Path) -> TrialScore:
    from agents.networks.checkpoint import Checkpoint
    from train.config.opponents import find_opponent

    stored, manifest = folder.read(path)
    config = manifest.with_copies(stored)
    opponents = [find_opponent(name, config) for name in config.evaluation.opponents]

    def point(file: Path, games: int) -> Milestone:
        # Settings meet the same deals, seed by seed. Seeds do not, so their spread includes luck.
        match = Match(size=games, rules=config.main_rules, seed=config.seed)
        player = find_player(file)
        header = Checkpoint.read(file).header
        win_rates = {each.name: play_match(player, each, match).win_rate for each in opponents}
        return Milestone(steps=header["steps"], seconds=header["seconds"], win_rates=win_rates)

    files = folder.RunFolder(path, config)
    snapshots = files.snapshots()
    spread = np.unique(np.linspace(0, len(snapshots) - 1, MAX_POINTS).round().astype(int))
    games = config.evaluation.final_games or config.evaluation.games
    return TrialScore(
        games=games,
        best=point(files.file("best"), games),
        curve=[point(snapshots[index], config.evaluation.games) for index in spread],
    )
