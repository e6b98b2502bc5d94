"""Matches between two agents, on mirrored deals.

Games come in pairs. Hand k of pair p is dealt from (purpose, seed, p, k) alone, and the pair's two
games differ only in who sits where, which cancels much of the luck.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from agents.arena.intervals import paired_interval
from agents.loading import AgentName, find_player
from agents.players import Player
from agents.room import Room
from gin_env.core.chance import Purpose, stream
from gin_env.core.engine import TRUNCATED, new_games
from gin_env.core.rules import Rules, as_rules
from gin_env.core.scoring import NOBODY, OUTCOMES
from gin_env.errors import InputError, whole_number
from gin_env.jit import Ints, Records

MAX_GAMES = 10_000_000
BATCH = 2048  # Games played at once. Even, so that no pair is split.
ENDINGS = ("knock", "gin", "undercut", "draw")
_ENDING_OF = {"big_gin": "gin", "wall": "draw", "turn_cap": "draw"}


@dataclass(frozen=True, kw_only=True)
class MatchResult:
    """How an agent fared against one opponent. docs/agents.md defines each field."""

    opponent: str
    played: int
    wins: int
    losses: int
    truncated: int
    win_rate: float
    ci95: tuple[float, float]
    hands: int
    points_per_hand: float
    opponent_points_per_hand: float
    shares: dict[str, float]
    opponent_shares: dict[str, float]


@dataclass(frozen=True, kw_only=True)
class Match:
    """The terms of a match."""

    size: int
    rules: Rules
    seed: int = 0
    single_hands: bool = False
    purpose: Purpose = Purpose.EVALUATION

    def batches(self, most: int = BATCH) -> Iterator[range]:
        """The games' indices. Game `i` is of pair `i // 2`, with the agent in seat `i % 2`."""
        return (range(at, min(at + most, self.size)) for at in range(0, self.size, most))


@dataclass(frozen=True)
class Tally:
    """Raw counts from the agent's side, for one batch."""

    results: Ints  # A game: 1, -1, or 0 with no winner.
    truncated: int
    endings: Ints  # Hands by (the agent won, the opponent won, nobody did) and outcome.
    points: Ints  # By the same three.


def evaluate(
    agent: AgentName,
    opponent: AgentName,
    *,
    games: int | None = None,
    hands: int | None = None,
    rules: Rules | str = "birch-cove",
    seed: int = 0,
) -> MatchResult:
    """Play `games` games (4,000 by default) or `hands` single hands, and report on `agent`."""
    match = match_of(games=games, hands=hands, rules=rules, seed=seed)
    return play_match(find_player(agent), find_player(opponent), match)


def match_of(*, games: int | None, hands: int | None, rules: Rules | str, seed: int) -> Match:
    """An evaluation's terms, checked."""
    if games is not None and hands is not None:
        raise InputError("Give a number of games or a number of hands, not both.")
    unit, size = ("hands", hands) if hands is not None else ("games", games)
    return Match(
        size=whole_number(unit, 4000 if size is None else size, 1, MAX_GAMES),
        rules=as_rules(rules),
        seed=whole_number("seed", seed, 0),
        single_hands=hands is not None,
    )


def play_match(agent: Player, opponent: Player, match: Match) -> MatchResult:
    tallies = [play_batch(agent, opponent, match, batch) for batch in match.batches()]
    return summarise(opponent.name, tallies)


def play_batch(
    agent: Player,
    opponent: Player,
    match: Match,
    batch: range,
    after_hand: Callable[[Records, Ints], None] | None = None,
) -> Tally:
    """Play some of a match's games. `after_hand(games, tables)` sees every hand as it ended."""
    games = new_games(len(batch), match.rules, single_hand=match.single_hands)
    games["stream"] = stream(match.purpose, match.seed)
    pairs, seats = np.divmod(np.arange(batch.start, batch.stop), 2)
    room = Room(games, [agent.fresh(), opponent.fresh()], np.stack([seats, 1 - seats], axis=1))
    everywhere = np.arange(len(batch))
    room.start_games(everywhere, pairs)
    endings, points = np.zeros((3, len(OUTCOMES)), np.int64), np.zeros(3, np.int64)
    for tables in room.play_games(everywhere):
        if after_hand:
            after_hand(games, tables)
        winners = games["hand_winner"][tables]
        sides = np.where(winners == NOBODY, 2, winners != seats[tables])
        np.add.at(endings, (sides, games["outcome"][tables]), 1)
        np.add.at(points, sides, games["points"][tables])
    results = np.where(games["winner"] == NOBODY, 0, np.where(games["winner"] == seats, 1, -1))
    return Tally(results, int((games["status"] == TRUNCATED).sum()), endings, points)


def summarise(opponent: str, tallies: Sequence[Tally]) -> MatchResult:
    won = np.concatenate([tally.results for tally in tallies])
    endings = np.sum([tally.endings for tally in tallies], axis=0)
    points = np.sum([tally.points for tally in tallies], axis=0)
    hands = int(endings.sum())
    return MatchResult(
        opponent=opponent,
        played=len(won),
        wins=int((won > 0).sum()),
        losses=int((won < 0).sum()),
        truncated=sum(tally.truncated for tally in tallies),
        win_rate=float((won > 0).mean()),
        ci95=paired_interval((won > 0).astype(np.int64)),
        hands=hands,
        points_per_hand=float(points[0] / hands),
        opponent_points_per_hand=float(points[1] / hands),
        shares=ending_shares(endings[0] + endings[2], hands),
        opponent_shares=ending_shares(endings[1] + endings[2], hands),
    )


def ending_shares(outcomes: Ints, hands: int) -> dict[str, float]:
    """Counts by outcome, as the share of `hands` that ended in each of `ENDINGS`."""
    shares = dict.fromkeys(ENDINGS, 0.0)
    for outcome, number in zip(OUTCOMES, outcomes.tolist(), strict=True):
        shares[_ENDING_OF.get(outcome, outcome)] += number / hands
    return shares
