"""The value of every legal move, from one seat's view."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from agents.loading import AgentName, find_player
from agents.networks.policy import Policy
from agents.players import Player
from agents.search.endings import ENDING_NAMES
from agents.search.playouts import LATE, UNDERSTUDY, ThisTurn, Understudy, for_rollouts
from agents.search.race import MAX_BUDGET, POINTS, WIN_CHANCE, Doubles, Race
from agents.search.sampling.belief import Belief, BeliefName, find_belief
from agents.search.sampling.sampler import WorldSampler
from gin_env.common.errors import InputError, one_of, whole_number
from gin_env.core.actions import KNOCK
from gin_env.core.chance import Purpose, stream
from gin_env.core.engine import DISCARDING, LAYING_OFF
from gin_env.core.notation import NAMES, each
from gin_env.core.sight import unseen
from gin_env.envs.observation import Observation, decode
from gin_env.envs.view import legal_actions
from gin_env.jit import Ints, Records

BUDGET = 15_000
ENOUGH_WORLDS = 512  # For the best move's own chance, once no other is close.
A_LAST_THROW = 1500  # The budget for each that may follow a last draw, on top of the draw's own.
# A network's own gap between two moves is off by so many points, and this share of the gap.
SPREAD, SHARE = 2.0, 0.3
DIGITS = 6  # Past these, a gap is rounding.


@dataclass(frozen=True, kw_only=True)
class MoveValue:
    """One move, if equals play on from it. An error is a standard error of its gap to the best."""

    action: int
    win_chance: float  # Of the game, or of a single hand. Where nobody wins, that counts half.
    error: float
    points: float  # From this hand: mine, less theirs.
    points_error: float
    worlds: int  # In how many it was played.
    endings: dict[str, float]  # The chance of each way in which the hand can end.
    taken: float | None  # For a discard, the chance that the opponent takes it.


class Analysis(list[MoveValue]):
    """The moves, best first, and what they were judged on."""

    def __init__(self, moves: Iterable[MoveValue], held: dict[str, float], work: int) -> None:
        super().__init__(moves)
        self.opponent_holds = held  # For each card that they may hold, the share of worlds.
        self.work = work


def analyse(
    observation: Observation,
    *,
    seed: int = 0,
    budget: int = BUDGET,
    by: str = "win_chance",
    agent: AgentName = "champion",
    belief: BeliefName = "champion",
    keep: int | None = None,
) -> Analysis:
    """Value every legal move, and rank them `by` "win_chance" or "points".

    `budget` is the most work to do, counted in moves played and positions valued. `agent` plays
    both seats in the rollouts, and `belief` is as for `sample_worlds`. The action to `keep` is
    played in every world, however far behind, so that its price is as sure as the second move's.
    """
    sights, measures = decode(observation), ("win_chance", "points")
    measure = measures.index(one_of("measure", by, measures))
    budget, key = whole_number("budget", budget, 1, MAX_BUDGET), stream(Purpose.AGENT, seed)
    sight = sights[0]
    if not sight.my_move:
        raise InputError("There is no move to analyse: it is not this seat's turn.")
    network, opinion = _find(agent), find_belief(belief)
    player = for_rollouts(network, _find)
    if isinstance(player, Understudy):
        thrower: Player = network
        if sight.stock <= LATE:  # One blind spot here would misprice the whole hand.
            thrower = _Searching(
                partial(_race, opinion, key, player, A_LAST_THROW, measure), measure
            )
        player = ThisTurn(int(sight.turns), thrower, player)
    race = _race(opinion, key, player, budget, measure, sights, keep)

    possible = each(unseen(sight) | sight.they_hold)
    held = {NAMES[card]: float((race.hands >> card & 1).mean()) for card in possible}
    moves = _ranked(race, _win_chances(race, network, sights), measure, sight.phase == DISCARDING)
    return Analysis(moves, held, race.work)


_find_shipped = cache(find_player)  # Loading the champion takes a fifth as long as an analysis.


def _find(agent: AgentName) -> Player:
    return _find_shipped(str(agent)) if agent in ("champion", UNDERSTUDY) else find_player(agent)


def _race(
    belief: Belief | None,
    key: int,
    player: Player,
    budget: int,
    measure: int,
    sights: Records,
    keep: int | None = None,
) -> Race:
    moves = np.array(legal_actions(sights[0]))
    race = Race(WorldSampler(sights, belief, key), moves, player, budget)
    while race.run_a_round():
        race.drop_the_settled(measure)
        if len(race.running) == 1 and len(race.hands) >= ENOUGH_WORLDS:
            break
        race.running = np.union1d(race.running, np.flatnonzero(moves == keep))
    return race


class _Searching(Player):
    """Makes the move that wins a race."""

    def __init__(self, race: Callable[[Records], Race], measure: int) -> None:
        super().__init__("search")
        self._race, self._measure = race, measure

    def choose(self, sights: Records, tables: Ints, keys: Ints) -> Ints:
        races = (self._race(sights[[table]]) for table in tables)
        return np.array([race.actions[race.values(self._measure).argmax()] for race in races])


def _win_chances(race: Race, network: Player, sights: Records) -> Doubles:
    """The race's, weighed with the network's own values where it has any that can be trusted."""
    chances, sight = race.values(WIN_CHANCE), sights[0]
    is_usual = not (sight.single_hand or sight.knockable or sight.phase == LAYING_OFF)
    if not (isinstance(network, Policy) and network.knows_values and is_usual):
        return chances
    values, best = network.values(sights)[race.actions].astype(np.float64), int(chances.argmax())
    gaps, priors = race.gaps(WIN_CHANCE, best), values - values[best]
    spreads = SPREAD * max(race.a_point[WIN_CHANCE], 10**-DIGITS) + SHARE * np.abs(priors)
    return chances + gaps.weighed_with(priors, spreads) - gaps.means


def _ranked(race: Race, chances: Doubles, measure: int, discarding: bool) -> Iterable[MoveValue]:
    values = np.round([chances.clip(0, 1), race.values(POINTS)], DIGITS)
    order = np.lexsort(-values[[1 - measure, measure]])  # The other measure breaks a tie.
    errors = [race.gaps(each, order[0]).errors for each in (WIN_CHANCE, POINTS)]
    for move in order:
        action, worlds = int(race.actions[move]), int(race.worlds[move])
        endings = dict.fromkeys(ENDING_NAMES, 0.0)
        for name, total in zip(ENDING_NAMES, race.endings[move].tolist(), strict=True):
            endings[name] += total / worlds
        yield MoveValue(
            action=action,
            win_chance=float(values[WIN_CHANCE, move]),
            error=float(errors[WIN_CHANCE][move]),
            points=float(values[POINTS, move]),
            points_error=float(errors[POINTS][move]),
            worlds=worlds,
            endings=endings,
            taken=float(race.taken[move] / worlds) if discarding and action < KNOCK else None,
        )
