"""One agent against each of some others."""

from collections.abc import Callable, Sequence

from agents.arena.matches import Match, MatchResult, match_of, summarise
from agents.arena.schedule import Schedule
from agents.loading import AgentName, find_player
from agents.players import Player
from agents.workers import count_workers
from gin_env.core.rules import Rules


def evaluate(
    agent: AgentName,
    opponent: AgentName,
    *,
    games: int | None = None,
    hands: int | None = None,
    rules: Rules | str = "birch-cove",
    seed: int = 0,
    workers: int | None = 1,
    adjust: str = "auto",
) -> MatchResult:
    """Play `games` games (4,000 by default) or `hands` single hands, and report on `agent`.

    `adjust` is the effort spent on taking out the luck: "auto", "full", "quick" or "off".
    """
    match = match_of(games=games, hands=hands, rules=rules, seed=seed, adjust=adjust)
    results: list[MatchResult] = []
    play_each(find_player(agent), [find_player(opponent)], match, workers, results.append)
    return results[0]


def play_each(
    agent: Player,
    opponents: Sequence[Player],
    match: Match,
    workers: int | None,
    keep: Callable[[MatchResult], None],
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> None:
    """Whatever stops the rest, `keep` is given the result of each finished match."""
    players = [agent, *opponents]
    schedule = Schedule(players, [(0, n) for n in range(1, len(players))], match, on_progress)
    try:
        schedule.play(count_workers(workers))
    finally:
        for (_, opponent), tallies in schedule.finished().items():
            keep(summarise(players[opponent].name, tallies))
