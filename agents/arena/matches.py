"""Matches between two agents, on mirrored deals.

Games come in pairs. Hand k of pair p is dealt from (purpose, seed, p, k) alone, and the pair's two
games differ only in who sits where, which cancels much of the luck.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace

import numpy as np

from agents.arena.intervals import Reals, adjusted_interval, paired_interval
from agents.arena.luck import AUTO, EFFORTS, FULL, OFF, Luck, effort_for
from agents.external.guests import Guest
from agents.players import Player
from agents.room import Room
from gin_env.common.errors import InputError, one_of, whole_number
from gin_env.core.chance import Purpose, stream
from gin_env.core.engine import TRUNCATED, new_games
from gin_env.core.rules import Rules, as_rules
from gin_env.core.scoring import NOBODY, OUTCOMES
from gin_env.jit import Ints, Records

MAX_GAMES = 10_000_000
BATCH = 2048  # The most games played at once.
PIECES = 32  # A match is cut into about so many batches for workers, however many there are.
# A seed below this is guessed at once, so guests keep the seeds that their results have rested on.
NO_SECRET = 100
ENDINGS = ("knock", "gin", "undercut", "draw")
_ENDING_OF = {"big_gin": "gin", "wall": "draw", "turn_cap": "draw"}


@dataclass(frozen=True, kw_only=True)
class MatchResult:
    """How an agent fared against one opponent. docs/arena.md defines each field."""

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
    # The same games are the same result, however their luck was valued.
    adjusted_win_rate: float | None = field(default=None, compare=False)
    adjusted_ci95: tuple[float, float] | None = field(default=None, compare=False)


@dataclass(frozen=True, kw_only=True)
class Match:
    """The terms of a match."""

    size: int
    rules: Rules
    seed: int = 0
    single_hands: bool = False
    purpose: Purpose = Purpose.EVALUATION
    adjust: str = OFF  # The effort spent on valuing each game's luck.
    batch_size: int | None = None  # Even, so that no pair is split.

    def between(self, agent: Player, opponent: Player) -> "Match":
        """With what is left open settled for these two, and not by the number of workers."""
        effort = effort_for((agent, opponent), self.size) if self.adjust == AUTO else self.adjust
        least, most = (100, 500) if effort == FULL else (500, BATCH)
        if not (agent.batches_well and opponent.batches_well):
            least, most = 2, 500
        size = min(max(2 * (self.size // (2 * PIECES)), least), most)
        return replace(self, batch_size=self.batch_size or size, adjust=effort)

    def batches(self) -> Iterator[range]:
        """The games' indices. Game `i` is of pair `i // 2`, with the agent in seat `i % 2`."""
        most = self.batch_size or BATCH
        return (range(at, min(at + most, self.size)) for at in range(0, self.size, most))


@dataclass(frozen=True)
class Tally:
    """Raw counts from the agent's side, for one batch."""

    results: Ints  # A game: 1, -1, or 0 with no winner.
    truncated: int
    endings: Ints  # Hands by (the agent won, the opponent won, nobody did) and outcome.
    points: Ints  # By the same three.
    luck: Reals | None = None  # A game: what its cards added to the agent's chance of winning.

    @staticmethod
    def joined(tallies: Sequence["Tally"]) -> "Tally":
        lucks = [tally.luck for tally in tallies if tally.luck is not None]
        return Tally(
            np.concatenate([tally.results for tally in tallies]),
            sum(tally.truncated for tally in tallies),
            np.sum([tally.endings for tally in tallies], axis=0),
            np.sum([tally.points for tally in tallies], axis=0),
            np.concatenate(lucks) if lucks else None,
        )

    def swapped(self) -> "Tally":
        """From the opponent's side."""
        sides, luck = [1, 0, 2], None if self.luck is None else -self.luck
        return Tally(-self.results, self.truncated, self.endings[sides], self.points[sides], luck)


def match_of(
    *, games: int | None, hands: int | None, rules: Rules | str, seed: int, adjust: str = OFF
) -> Match:
    """An evaluation's terms, checked."""
    if games is not None and hands is not None:
        raise InputError("Give a number of games or a number of hands, not both.")
    unit, size = ("hands", hands) if hands is not None else ("games", games)
    return Match(
        size=whole_number(unit, 4000 if size is None else size, 1, MAX_GAMES),
        rules=as_rules(rules),
        seed=whole_number("seed", seed, 0),
        single_hands=hands is not None,
        adjust=one_of("way to adjust", adjust, EFFORTS),
    )


def play_match(agent: Player, opponent: Player, match: Match) -> MatchResult:
    with agent.closing(), opponent.closing():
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
    everywhere = np.arange(len(batch))
    endings, points = np.zeros((3, len(OUTCOMES)), np.int64), np.zeros(3, np.int64)
    seated, luck = np.stack([seats, 1 - seats], axis=1), np.zeros(len(batch))
    judge = Luck(match.adjust, (agent, opponent), seated)
    # One instance would see both games of a pair, and so both sides' cards.
    apart = any(isinstance(each, Guest) and each.batches_well for each in (agent, opponent))
    for sitting in (everywhere[::2], everywhere[1::2]) if apart else (everywhere,):
        with _seated(agent, match) as one, _seated(opponent, match) as other:
            room = Room(games, [one, other], seated)
            room.start_games(sitting, pairs[sitting])
            for tables in room.play_games(sitting):
                if after_hand:
                    after_hand(games, tables)
                if match.adjust != OFF:
                    luck[tables] += judge.of_hands(games, tables) * (1 - 2 * seats[tables])
                winners = games["hand_winner"][tables]
                sides = np.where(winners == NOBODY, 2, winners != seats[tables])
                np.add.at(endings, (sides, games["outcome"][tables]), 1)
                np.add.at(points, sides, games["points"][tables])
    results = np.where(games["winner"] == NOBODY, 0, np.where(games["winner"] == seats, 1, -1))
    truncated = int((games["status"] == TRUNCATED).sum())
    return Tally(results, truncated, endings, points, None if match.adjust == OFF else luck)


def _seated(player: Player, match: Match) -> AbstractContextManager[Player]:
    if isinstance(player := player.fresh(), Guest):
        player.keeps_secret = match.seed >= NO_SECRET
    return player.closing()


def summarise(opponent: str, tallies: Sequence[Tally]) -> MatchResult:
    whole = Tally.joined(tallies)
    won, endings, points = whole.results, whole.endings, whole.points
    hands, wins = int(endings.sum()), (won > 0).astype(np.float64)
    adjusted = (None, None) if whole.luck is None else adjusted_interval(wins, whole.luck)
    return MatchResult(
        opponent=opponent,
        played=len(won),
        wins=int((won > 0).sum()),
        losses=int((won < 0).sum()),
        truncated=whole.truncated,
        win_rate=float((won > 0).mean()),
        ci95=paired_interval(wins),
        hands=hands,
        points_per_hand=float(points[0] / hands),
        opponent_points_per_hand=float(points[1] / hands),
        shares=ending_shares(endings[0] + endings[2], hands),
        opponent_shares=ending_shares(endings[1] + endings[2], hands),
        adjusted_win_rate=adjusted[0],
        adjusted_ci95=adjusted[1],
    )


def ending_shares(outcomes: Ints, hands: int) -> dict[str, float]:
    """Counts by outcome, as the share of `hands` that ended in each of `ENDINGS`."""
    shares = dict.fromkeys(ENDINGS, 0.0)
    for outcome, number in zip(OUTCOMES, outcomes.tolist(), strict=True):
        shares[_ENDING_OF.get(outcome, outcome)] += number / hands
    return shares
