"""Scoring a run's checkpoints on deals that neither training nor the choice of `best` has used."""

from pathlib import Path

from agents.arena.matches import Match, MatchResult, play_match
from agents.loading import find_player
from train.config.devices import on_device
from train.config.opponents import find_opponent
from train.config.schema import START, Config


def play_evaluation_opponents(
    checkpoint: Path, config: Config, games: int, seed: int = 0
) -> list[MatchResult]:
    match = Match(size=games, rules=config.main_rules, seed=seed)
    player = on_device(find_player(checkpoint), config.device)
    opponents = (find_opponent(name, config) for name in config.evaluation.opponents)
    return [play_match(player, opponent, match) for opponent in opponents]


def is_a_best_response(config: Config) -> bool:
    """Whether the run trained against its frozen `start_from` alone, as `exploit` does."""
    met = [name for name, share in config.opponents.items() if share]
    return met == [START] and START in config.evaluation.opponents
