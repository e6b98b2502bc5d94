"""The ways that a hand can end, and the chance of winning the game after each.

Two equal players are taken to win each later hand as often as each other, for points that are
distributed as in a stored table of many hands' results. The chance of winning from any score then
follows exactly, by working back from the target. The final count decides the game, so the lead in
hands won is part of a score. A seat's "need" is the points that it lacks to reach the target.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from agents.search.stored import StoredPart
from gin_env.core.cards import points_of
from gin_env.core.engine import OVER, PLAYING, Game, deal, new_games
from gin_env.core.melds import deadwood
from gin_env.core.rules import PackedRules, Rules, unpack
from gin_env.core.scoring import (
    KNOCKED,
    NOBODY,
    OUTCOMES,
    UNDERCUT,
    WENT_BIG_GIN,
    WENT_GIN,
    game_winner,
    score_knock,
    stakes,
)
from gin_env.jit import Floats, Ints, Records, kernel

MARGINS = 99  # A margin is the gap between the two deadwoods: the points, less any bonus.
# Wins are sorted into classes by outcome and margin. This is the least margin of each class.
_LEAST_MARGINS = {
    KNOCKED: (0, 4, 7, 11, 16, 22, 30, 41),
    UNDERCUT: (0, 3),
    WENT_GIN: (0, 4, 8, 13, 20, 30, 43),
    WENT_BIG_GIN: (0,),
}
_OUTCOME_OF = np.repeat(list(_LEAST_MARGINS), list(map(len, _LEAST_MARGINS.values())))  # By class.
CLASS_OF = np.array(  # By outcome and margin.
    [
        np.searchsorted(_OUTCOME_OF, outcome) + np.digitize(range(MARGINS), least) - 1
        for outcome, least in _LEAST_MARGINS.items()
    ]
)

# An ending is a class of win for a seat, then the same for the other seat, then a drawn hand.
WINS = len(_OUTCOME_OF)
DRAWN = 2 * WINS
ENDINGS = DRAWN + 1
FOR_THE_OTHER_SEAT = np.array([*range(WINS, DRAWN), *range(WINS), DRAWN])
_NAMES = [OUTCOMES[outcome].removeprefix("big_") for outcome in _OUTCOME_OF]
ENDING_NAMES = (*_NAMES, *(f"opponent_{name}" for name in _NAMES), "draw")

KNOCK_LIMITS, WINNING_OUTCOMES = 11, len(CLASS_OF)
# Under each knock limit, the share of won hands that had each outcome and margin.
HAND_RESULTS_FILE = StoredPart(
    "hand-results", versions=({"shares": (KNOCK_LIMITS, WINNING_OUTCOMES, MARGINS)},)
)
# Each need up to _NEAR is solved. Beyond it one in _STRIDE is, and the rest are interpolated.
_NEAR, _STRIDE = 100, 10


class Payoffs(NamedTuple):
    """What each ending of a hand would give seat 0. It has a row for each game, or one for all."""

    win_chances: Floats  # [games, ENDINGS]
    points: Floats  # [games, ENDINGS]
    chance_per_point: Floats  # [games]: the slope of the one against the other, by least squares.

    @staticmethod
    def of(games: Records) -> "Payoffs":
        """For games with the same rules, whose hands are still being played."""
        return win_chances_under(unpack(games[0].rules)).payoffs(games)


class WinChances:
    """Chances for seat 0 in games under one set of rules. A game that nobody wins counts half."""

    def __init__(self, rules: Rules) -> None:
        shares = HAND_RESULTS_FILE.read()["shares"]
        overall = shares.sum(0, np.float64) + 1e-9
        by_class = np.bincount(CLASS_OF.ravel(), overall.ravel())
        self._within_class = (overall / by_class[CLASS_OF]).astype(np.float32)
        self._shares = np.array([*by_class, *by_class, 0], np.float32)  # Of each ending.
        games = new_games(1, rules)
        self._chances = _solve(games, _points_of_a_win(games, shares))

    def after_hand(self, games: Records) -> Floats:
        """The chance in each of `games`, whose hand is over."""
        chances = np.empty(len(games), np.float32)
        _after_hand(games, self._chances, chances)
        return chances

    def payoffs(self, games: Records) -> Payoffs:
        chances, points = np.zeros((2, len(games), ENDINGS), np.float32)
        _fill_payoffs(games, self._chances, self._within_class, chances, points)
        weighted = points * self._shares  # The points average zero.
        return Payoffs(chances, points, (weighted * chances).sum(1) / (weighted * points).sum(1))


@functools.lru_cache(maxsize=64)
def win_chances_under(rules: Rules) -> WinChances:
    return WinChances(rules)


@kernel
def margin_of(game: Game) -> int:
    knockers = points_of(game.hands[game.knocker] & ~(game.runs | game.sets))
    return abs(knockers - deadwood(game.hands[1 - game.knocker]))


@kernel
def mark_endings(games: Records, endings: Floats) -> None:
    """Put a 1 at seat 0's ending, in the row of each game whose hand is over."""
    for table in range(len(games)):
        game = games[table]
        if game.phase == OVER and game.hand_winner == NOBODY:
            endings[table, DRAWN] = 1
        elif game.phase == OVER:
            endings[table, CLASS_OF[game.outcome, margin_of(game)] + WINS * game.hand_winner] = 1


def points_for_seat_0(games: Records) -> Ints:
    return np.where(games["hand_winner"] == 1, -games["points"], games["points"])


# Solving for the chance at every score.


@kernel
def _points(game: Game, outcome: int, margin: int) -> int:
    """What this hand's winner would score."""
    knocker, defender = (0, margin) if outcome >= WENT_GIN else (1, 1 + max(margin, 1))
    if outcome == UNDERCUT:
        knocker, defender = 1 + margin, 1
    cards = 10 + (outcome == WENT_BIG_GIN and game.rules.big_gin == 1)
    return score_knock(game.rules, cards, knocker, defender)[1] * stakes(game.rules, game.deck[20])


def _points_of_a_win(games: Records, shares: Floats) -> Floats:
    """The chance of each number of points, over the first upcards that a hand may have."""
    points, limits = np.empty((52, WINNING_OUTCOMES, MARGINS), np.int64), np.empty(52, np.int64)
    _score_by_upcard(games, points, limits)
    chances = np.bincount(points.ravel(), shares[limits].ravel())
    return np.asarray(chances / chances.sum(), np.float32)


@kernel
def _score_by_upcard(games: Records, points: Ints, limits: Ints) -> None:
    game = games[0]
    for turned in range(52):
        for place in range(52):
            game.deck[place] = (place + turned) % 52
        deal(game)
        limits[turned] = game.knock_limit
        for outcome in range(WINNING_OUTCOMES):
            for margin in range(MARGINS):
                points[turned, outcome, margin] = _points(game, outcome, margin)


def _solve(games: Records, points: Floats) -> Floats:
    """The chances by my need, theirs, and my lead in hands won (the middle place is no lead)."""
    rules = games[0].rules
    needs = np.array([*range(1, _NEAR), *range(_NEAR, rules.target + _STRIDE, _STRIDE)])
    needs = needs[: np.searchsorted(needs, rules.target) + 2]
    moves = np.zeros((len(needs), len(needs) + 1), np.float32)  # By a win, from need to need.
    for start, need in enumerate(needs):
        places = np.interp(need - np.arange(min(need, len(points))), needs, range(len(needs)))
        lower, upper_share = places.astype(np.int64), places % 1
        np.add.at(moves[start], lower, points[: len(places)] * (1 - upper_share))
        np.add.at(moves[start], lower + 1, points[: len(places)] * upper_share)
    hands = 2 * rules.target / max(points @ np.arange(len(points)), 1)
    most_lead = 8 + math.ceil(3 * math.sqrt(hands)) if rules.line_bonus else 0
    chances = np.full((len(needs), len(needs), 2 * most_lead + 1), 0.5, np.float32)
    at_least = np.cumsum(points[::-1], dtype=np.float32)[::-1].copy()
    _work_back(games, needs, moves, at_least, np.empty((4, chances.shape[2]), np.float32), chances)
    return chances


@kernel
def _work_back(
    games: Records, needs: Ints, moves: Floats, at_least: Floats, wins: Floats, chances: Floats
) -> None:
    """Fill `chances`, from the smallest needs up. `wins` is scratch space.

    `moves[a, b]` is the chance that a win takes a seat from need `a` to need `b`, and
    `at_least[points]` is the chance that a win scores so many.
    """
    last = chances.shape[2] - 1
    for me in range(len(needs)):
        for them in range(me + 1):
            for side, (a, b) in enumerate(((me, them), (them, me))):
                _by_reaching_target(games[0].rules, needs[a], needs[b], at_least, wins[side])
                for after in range(a):
                    _add_after_win(moves[a, after], chances[after, b], wins[side])
            # Far from the target a small win may leave the place as it is, so this is repeated.
            for _ in range(8 if moves[me, me] + moves[them, them] else 1):
                for side, (a, b) in enumerate(((me, them), (them, me))):
                    for lead in range(last + 1):
                        wins[2 + side, lead] = wins[side, lead]
                    _add_after_win(moves[a, a], chances[a, b], wins[2 + side])
                for lead in range(last + 1):
                    chances[me, them, lead] = (wins[2, lead] + 1 - wins[3, last - lead]) / 2
                    chances[them, me, last - lead] = 1 - chances[me, them, lead]


@kernel
def _add_after_win(share: float, by_lead: Floats, out: Floats) -> None:
    if share:
        last = len(out) - 1
        for lead in range(last):
            out[lead] += share * by_lead[lead + 1]
        out[last] += share * by_lead[last]


@kernel
def _by_reaching_target(
    rules: PackedRules, need: int, they_need: int, at_least: Floats, out: Floats
) -> None:
    """By lead: the chance that a hand won reaches the target, and wins the final count."""
    theirs = max(rules.target - they_need, 0)
    for place in range(len(out)):
        lead, so_far = place - len(out) // 2 + 1, 0.0
        out[place] = 0
        for points in range(need, len(at_least)):  # More points never make the result worse.
            result = _result(
                rules, rules.target - need + points, theirs, max(lead, 0), max(-lead, 0)
            )
            out[place] += (result - so_far) * at_least[points]
            so_far = result
            if result == 1:
                break


@kernel
def _result(rules: PackedRules, mine: int, theirs: int, won: int, lost: int) -> float:
    return _for_seat_0(game_winner(rules, (mine, theirs), (won, lost)))  # type: ignore[arg-type]


@kernel
def _for_seat_0(winner: int) -> float:
    return 0.5 if winner == NOBODY else 1.0 - winner


# Looking the chances up.


@kernel
def _chance(game: Game, chances: Floats, winner: int, points: int) -> float:
    """Seat 0's chance from the game's score, with one more hand for `winner`."""
    if game.single_hand:
        return _for_seat_0(winner)
    mine, theirs = game.scores[0] + points * (winner == 0), game.scores[1] + points * (winner == 1)
    won, lost = game.hands_won[0] + (winner == 0), game.hands_won[1] + (winner == 1)
    if max(mine, theirs) >= game.rules.target:
        return _result(game.rules, mine, theirs, won, lost)
    (a, up_a), (b, up_b) = _place(game.rules.target - mine), _place(game.rules.target - theirs)
    lead = min(max(won - lost + chances.shape[2] // 2, 0), chances.shape[2] - 1)
    lower = (1 - up_b) * chances[a, b, lead] + up_b * chances[a, b + (up_b > 0), lead]
    if up_a == 0:
        return float(lower)
    upper = (1 - up_b) * chances[a + 1, b, lead] + up_b * chances[a + 1, b + (up_b > 0), lead]
    return float((1 - up_a) * lower + up_a * upper)


@kernel
def _place(need: int) -> tuple[int, float]:
    """The place of a need among the chances, and how far it is towards the next."""
    beyond = max(need - _NEAR, 0)
    return min(need, _NEAR) - 1 + beyond // _STRIDE, beyond % _STRIDE / _STRIDE


@kernel
def _after_hand(games: Records, chances: Floats, out: Floats) -> None:
    for row in range(len(games)):
        game = games[row]
        playing = game.status == PLAYING
        out[row] = _chance(game, chances, NOBODY, 0) if playing else _for_seat_0(game.winner)


@kernel
def _fill_payoffs(
    games: Records, chances: Floats, within_class: Floats, out: Floats, points_out: Floats
) -> None:
    for row in range(len(games)):
        game = games[row]
        out[row, DRAWN] = _chance(game, chances, NOBODY, 0)
        for outcome in range(WINNING_OUTCOMES):
            for margin in range(MARGINS):
                share, points = within_class[outcome, margin], _points(game, outcome, margin)
                for winner in range(2):
                    ending = CLASS_OF[outcome, margin] + WINS * winner
                    out[row, ending] += share * _chance(game, chances, winner, points)
                    points_out[row, ending] += share * points * (1 - 2 * winner)
