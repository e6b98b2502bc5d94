"""Which network is a run's `best`, the one that its folder stands for, and how well it plays.

- Until a trained network has been scored, it is the latest one saved. It is never random weights.
- Scores are noisy and later networks are usually stronger, so each evaluated network becomes the
  best unless it is more than two standard errors below the top score.
- A network that was stopped halfway, or that comes from a longer budget, has to score at least as
  well as the best so far.
"""

import math
from collections.abc import Mapping
from pathlib import Path
from statistics import fmean
from typing import Any

from agents.arena.matches import Match, MatchResult, play_match
from agents.loading import find_player
from gin_env.common.files import write_atomically
from train.config.schema import Config
from train.players import find_opponent, on_device
from train.runs.folder import RunFolder, header_of

AT_A_STOP = "scored_at_a_stop"  # In the header of a `best` that is not one of the snapshots.
UNSCORED = -math.inf


class Best:
    def __init__(self, folder: RunFolder, config: Config) -> None:
        self._folder, self._starts_trained = folder, config.start_from is not None
        self._is_extended = folder.read_manifest().extended
        games = config.evaluation.games * len(config.evaluation.opponents)
        self._margin = 0 if self._is_extended else 1 / math.sqrt(games)
        self._scores = {file: self._score(header_of(file)) for file in folder.snapshots()}

    @property
    def is_scored(self) -> bool:
        return self._score(header_of(self._folder.best)) > UNSCORED

    def is_beaten_by(self, win_rates: Mapping[str, float]) -> bool:
        return fmean(win_rates.values()) >= self._score(header_of(self._folder.best))

    def consider_snapshot(self, snapshot: Path) -> None:
        """Call this after each evaluation."""
        self._scores[snapshot] = self._score(header := header_of(snapshot))
        if self._is_extended:
            is_best = self._scores[snapshot] > UNSCORED and self.is_beaten_by(header["win_rates"])
        else:
            is_best = snapshot == self.best_snapshot()
        if is_best:
            _copy(snapshot, self._folder.best)

    def consider_last(self) -> None:
        """Call this after each save."""
        if not self.is_scored and self._has_learned(header_of(self._folder.last)):
            _copy(self._folder.last, self._folder.best)

    def settle(self) -> None:
        """At the end, a run that was stopped on the way has the same `best` as an unbroken one."""
        is_from_a_stop = header_of(self._folder.best).get(AT_A_STOP)
        if is_from_a_stop and not self._is_extended and (snapshot := self.best_snapshot()):
            _copy(snapshot, self._folder.best)

    def best_snapshot(self) -> Path | None:
        """The newest one that is within the margin of the top score."""
        scores = {file: score for file, score in self._scores.items() if score > UNSCORED}
        lowest = max(scores.values(), default=0) - self._margin
        return max((file for file, score in scores.items() if score >= lowest), default=None)

    def _has_learned(self, header: Mapping[str, Any]) -> bool:
        return self._starts_trained or bool(header.get("steps"))

    def _score(self, header: Mapping[str, Any]) -> float:
        """A checkpoint's mean win rate over the opponents of its evaluation."""
        win_rates = header.get("win_rates")
        return fmean(win_rates.values()) if win_rates and self._has_learned(header) else UNSCORED


def put_back_lost_checkpoints(folder: RunFolder, config: Config, steps: int) -> None:
    """See that `best` and `last` are whole, since a resumed run may never write them again."""
    if steps and not header_of(folder.last) and header_of(same := folder.snapshot(steps)):
        _copy(same, folder.last)
    if steps and not header_of(folder.best) and header_of(folder.last):
        _copy(Best(folder, config).best_snapshot() or folder.last, folder.best)


def play_evaluation_opponents(
    checkpoint: Path, config: Config, games: int, seed: int = 0
) -> list[MatchResult]:
    """Score a checkpoint on deals that neither training nor the choice of `best` has used."""
    match = Match(size=games, rules=config.main_rules, seed=seed)
    player = on_device(find_player(checkpoint), config.device)
    opponents = (find_opponent(name, config) for name in config.evaluation.opponents)
    return [play_match(player, opponent, match) for opponent in opponents]


def _copy(source: Path, target: Path) -> None:
    write_atomically(target, source.read_bytes())
