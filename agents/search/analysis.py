"""The value of every legal move, from one seat's view."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from agents.loading import AgentName, find_player
from agents.search.endings import ENDING_NAMES
from agents.search.race import MAX_BUDGET, POINTS, WIN_CHANCE, Race
from agents.search.sampling.belief import BeliefName, find_belief
from agents.search.sampling.sampler import WorldSampler
from gin_env.core.actions import KNOCK
from gin_env.core.chance import Purpose, stream
from gin_env.core.engine import DISCARDING
from gin_env.core.notation import NAMES, each
from gin_env.core.sight import unseen
from gin_env.envs.observation import Observation, decode
from gin_env.errors import InputError, one_of, whole_number
from gin_env.view import legal_actions

BUDGET = 50_000
ENOUGH_WORLDS = 512  # For the best move's own chance, once no other is close.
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
) -> Analysis:
    """Value every legal move, and rank them `by` "win_chance" or "points".

    `budget` is the most work to do, counted in moves played and positions valued. `agent` plays
    both seats in the rollouts, and `belief` is as for `sample_worlds`.
    """
    sights, measures = decode(observation), ("win_chance", "points")
    measure = measures.index(one_of("measure", by, measures))
    budget, key = whole_number("budget", budget, 1, MAX_BUDGET), stream(Purpose.AGENT, seed)
    sight = sights[0]
    if not sight.my_move:
        raise InputError("There is no move to analyse: it is not this seat's turn.")
    sampler = WorldSampler(sights, find_belief(belief), key)
    race = Race(sampler, np.array(legal_actions(sight)), find_player(agent), budget)
    while race.run_a_round():
        race.drop_the_settled(measure)
        if len(race.running) == 1 and len(race.hands) >= ENOUGH_WORLDS:
            break

    possible = each(unseen(sight) | sight.they_hold)
    held = {NAMES[card]: float((race.hands >> card & 1).mean()) for card in possible}
    return Analysis(_ranked(race, measure, sight.phase == DISCARDING), held, race.work)


def _ranked(race: Race, measure: int, discarding: bool) -> Iterable[MoveValue]:
    values = np.round([race.values(WIN_CHANCE).clip(0, 1), race.values(POINTS)], DIGITS)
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
