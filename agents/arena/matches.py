"""Matches between two agents, on mirrored deals.

Games come in pairs. Hand k of pair p is dealt from (purpose, seed, p, k) alone, and the pair's two
games differ only in who sits where, which cancels much of the luck.
"""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from agents.analysis import compile_search
from agents.arena.intervals import Reals, adjusted_interval, paired_interval
from agents.arena.luck import AUTO, EFFORTS, FULL, OFF, Luck, effort_for
from agents.external.boundary import enforcing_time_limits
from agents.external.player import ExternalPlayer
from agents.external.process import ProcessPlayer
from agents.players import Player
from agents.runner import Runner
from gin_env.common.errors import InputError, one_of, whole_number
from gin_env.common.processes import torch_on_one_thread
from gin_env.core.chance import Purpose, stream
from gin_env.core.engine import TRUNCATED, new_games
from gin_env.core.rules import Rules, as_rules
from gin_env.core.scoring import NOBODY, OUTCOMES
from gin_env.jit import Ints, Records
from gin_env.jit.ahead import compile_ahead

DEFAULT_GAMES = 4000
MAX_GAMES = 10_000_000
BATCH = 2048  # The most games played at once.
BATCHES = 32  # A match is cut into about this many batches, whatever the number of workers.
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
    # Two results of the same games are equal, however their luck was estimated.
    adjusted_win_rate: float | None = field(default=None, compare=False)
    adjusted_ci95: tuple[float, float] | None = field(default=None, compare=False)


@dataclass(frozen=True, kw_only=True)
class Match:
    """The settings of a match, apart from who plays it."""

    size: int  # The number of games, or of single hands.
    rules: Rules
    seed: int = 0
    single_hands: bool = False
    purpose: Purpose = Purpose.EVALUATION
    adjust: str = OFF  # The effort spent on estimating each game's luck.
    batch_size: int | None = None  # Even, so that no pair is split.
    # Whether an agent that runs in a process gets one for each seat. A single process would be
    # sent both players' cards of every deal.
    process_per_seat: bool = False

    @property
    def unit(self) -> str:
        return "hands" if self.single_hands else "games"

    def between(self, agent: Player, opponent: Player) -> "Match":
        """These settings, with the batch size and any "auto" effort chosen for two players."""
        effort = effort_for((agent, opponent), self.size) if self.adjust == AUTO else self.adjust
        least, most = (100, 500) if effort == FULL else (500, BATCH)
        if not (agent.batches_well and opponent.batches_well):
            least, most = 2, 500
        size = min(max(2 * (self.size // (2 * BATCHES)), least), most)
        return replace(self, batch_size=self.batch_size or size, adjust=effort)

    def batches(self) -> Iterator[range]:
        """The games' indices. Game `i` is of pair `i // 2`, with the agent in seat `i % 2`."""
        most = self.batch_size or BATCH
        return (range(at, min(at + most, self.size)) for at in range(0, self.size, most))


@dataclass(frozen=True)
class Tally:
    """The raw counts of some games, from the agent's side."""

    results: Ints  # [game]: 1 for a win, -1 for a loss, and 0 with no winner.
    truncated: int
    endings: Ints  # [who won: the agent, the opponent or nobody, outcome]: a count of hands.
    points: Ints  # [who won]
    luck: Reals | None = None  # [game]: what its cards added to the agent's chance of winning.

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
    """The settings that a user gave for an evaluation, checked."""
    if games is not None and hands is not None:
        raise InputError("Give a number of games or a number of hands, not both.")
    unit, size = ("hands", hands) if hands is not None else ("games", games)
    return Match(
        size=whole_number(unit, DEFAULT_GAMES if size is None else size, 1, MAX_GAMES),
        rules=as_rules(rules),
        seed=whole_number("seed", seed, 0),
        single_hands=hands is not None,
        adjust=one_of("way to adjust", adjust, EFFORTS),
    )


@contextlib.contextmanager
def playing(agent: Player, opponent: Player) -> Iterator[None]:
    """The arena's conditions: moves have a time limit and repeat exactly. It closes the players."""
    with enforcing_time_limits(), torch_on_one_thread(), agent.closing(), opponent.closing():
        yield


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
    if match.adjust == FULL:
        compile_ahead(compile_search)
    games = new_games(len(batch), match.rules, single_hand=match.single_hands)
    games["stream"] = stream(match.purpose, match.seed)
    pairs, seats = np.divmod(np.array(batch), 2)
    endings, points = np.zeros((3, len(OUTCOMES)), np.int64), np.zeros(3, np.int64)
    seated, luck = np.stack([seats, 1 - seats], axis=1), np.zeros(len(batch))
    estimator = Luck(match.adjust, (agent, opponent), seated)

    def count_hands(tables: Ints) -> None:
        if after_hand:
            after_hand(games, tables)
        if match.adjust != OFF:
            luck[tables] += estimator.of_hands(games, tables) * (1 - 2 * seats[tables])
        winners = games["hand_winner"][tables]
        sides = np.where(winners == NOBODY, 2, winners != seats[tables])
        np.add.at(endings, (sides, games["outcome"][tables]), 1)
        np.add.at(points, sides, games["points"][tables])

    for half, tables in enumerate(_halves(seats, [agent, opponent], match)):
        with (
            _for_half(agent, half, match).closing() as one,
            _for_half(opponent, half, match).closing() as other,
        ):
            runner = Runner(games, [one, other], seated)
            runner.start_games(tables, pairs[tables])
            for ended in runner.play_games(tables):
                count_hands(ended)
    results = np.where(games["winner"] == NOBODY, 0, np.where(games["winner"] == seats, 1, -1))
    truncated = int((games["status"] == TRUNCATED).sum())
    return Tally(results, truncated, endings, points, None if match.adjust == OFF else luck)


def _halves(seats: Ints, players: Sequence[Player], match: Match) -> list[Ints]:
    """The tables to play together. An agent's two seats are split if it could compare them."""
    one_instance = any(isinstance(each, ExternalPlayer) and each.has_act_batch for each in players)
    one_process = any(isinstance(each, ProcessPlayer) for each in players)
    if one_instance or (one_process and match.process_per_seat):
        return [np.flatnonzero(seats == seat) for seat in (0, 1)]
    return [np.arange(len(seats))]


def _for_half(player: Player, half: int, match: Match) -> Player:
    if isinstance(player, ProcessPlayer):
        return player.fresh(second_process=half == 1 and match.process_per_seat)
    return player.fresh()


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
