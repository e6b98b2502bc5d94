"""One run of a sweep: trained to its end, then scored on deals that selection never used."""

import dataclasses
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gin_env.common.errors import InputError
from gin_env.common.files import read_json, write_json
from gin_env.common.processes import report, torch_on_one_thread
from train.config.schema import Config
from train.errors import TrainingError, TrainingInterruptedError
from train.runs.best import play_evaluation_opponents
from train.runs.folder import RunFolder, header_of
from train.runs.progress import Progress
from train.runs.start import resume, run
from train.sweeps.changes import Behaviour, changed_part_in_any_rank
from train.sweeps.folder import FORMAT, VERSION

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


@dataclass(frozen=True)
class Trial:
    config: Config
    path: Path
    behaviour: Behaviour  # Of its setting's code, when the setting began.

    @property
    def has_a_save(self) -> bool:
        return RunFolder(self.path).save.exists()

    def stored_score(self) -> TrialScore | None:
        """A finished run's score. One that cannot be read is only worked out again."""
        with suppress(OSError, InputError, KeyError, TypeError):
            stored = read_json(self.path / SCORE, FORMAT, VERSION)
            curve = [Milestone(**each) for each in stored["curve"]]
            return TrialScore(games=stored["games"], best=Milestone(**stored["best"]), curve=curve)
        return None

    def score_or_failure(self) -> TrialScore | str:
        """A setting that diverges is a result too, and no reason to stop the others."""
        try:
            if part := changed_part_in_any_rank(self.config, self.behaviour):
                return f"The code of {part} changed while the sweep ran, so this run did not start."
            self._train()
            with torch_on_one_thread():
                score = self._score()
        except TrainingInterruptedError:
            raise
        except (TrainingError, InputError) as error:
            return str(error).partition("\nResume with:")[0]
        write_json(self.path / SCORE, FORMAT, VERSION, dataclasses.asdict(score))
        return score

    def _train(self) -> None:
        def watch(progress: Progress) -> None:
            report({self.path: progress.fraction})

        if RunFolder(self.path).has_begun:
            resume(self.path, classes=self.config.agents, watcher=watch)  # The user named them all.
        else:
            run(self.config, self.path, watcher=watch)

    def _score(self) -> TrialScore:
        folder = RunFolder(self.path)
        config = folder.read_config()

        def point(file: Path, games: int) -> Milestone:
            # Each seed has its own deals, the same in every setting, so the spread includes luck.
            results = play_evaluation_opponents(file, config, games, config.seed)
            win_rates, header = {each.opponent: each.win_rate for each in results}, header_of(file)
            return Milestone(steps=header["steps"], seconds=header["seconds"], win_rates=win_rates)

        snapshots = folder.snapshots()
        spread = np.unique(np.linspace(0, len(snapshots) - 1, MAX_POINTS).round().astype(int))
        games = config.evaluation.final_games or config.evaluation.games
        return TrialScore(
            games=games,
            best=point(folder.best, games),
            curve=[point(snapshots[index], config.evaluation.games) for index in spread],
        )
