"""The value of every legal move, from one seat's view."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

import gin_env
from agents.loading import AgentName, find_player
from agents.networks.policy import Policy
from agents.players import Player
from agents.search.belief import Belief, BeliefName, find_belief
from agents.search.elimination import MAX_BUDGET, POINTS, WIN_CHANCE, Doubles, SuccessiveElimination
from agents.search.payoffs import ENDING_NAMES
from agents.search.rollouts import (
    LAST_TURN_STOCK,
    ROLLOUT_NETWORK,
    RolloutPolicy,
    RootTurnPolicy,
    rollout_policy_for,
)
from agents.search.sampling import WorldSampler
from gin_env.common.errors import InputError, one_of, whole_number
from gin_env.core.actions import KNOCK
from gin_env.core.chance import Purpose, stream
from gin_env.core.engine import DISCARDING, LAYING_OFF
from gin_env.core.notation import NAMES, each
from gin_env.core.sight import unseen
from gin_env.envs.observation import Observation, decode
from gin_env.envs.view import legal_actions
from gin_env.jit import Ints, Records
from gin_env.jit.ahead import compile_ahead

BUDGET = 15_000

_MEASURES = {"win_chance": WIN_CHANCE, "points": POINTS}
_ENOUGH_WORLDS = 512  # For the best move's own chance, once no other move is close to it.
_LAST_THROW_BUDGET = 1500  # For each throw that may follow a last draw, on top of the draw's own.
# The error in a network's own gap between two moves is so many points, plus a share of the gap.
_DEVIATION = 2.0
_SHARE_OF_GAP = 0.3
_DIGITS = 6  # A gap that is smaller than this is only rounding.


@dataclass(frozen=True, kw_only=True)
class MoveValue:
    """One move, if two equal players play on from it."""

    action: int
    win_chance: float  # Of the game, or of a single hand. Where nobody wins, that counts half.
    error: float  # The standard error of the gap between that chance and the best move's.
    points: float  # From this hand: mine, less theirs.
    points_error: float
    worlds: int  # The number of worlds in which it was played.
    endings: dict[str, float]  # The chance of each way in which the hand can end.
    taken: float | None  # For a discard, the chance that the opponent takes it.


class Analysis(list[MoveValue]):
    """The moves, best first, and what they were judged on."""

    def __init__(self, moves: Iterable[MoveValue], held: dict[str, float], work: int) -> None:
        super().__init__(moves)
        self.opponent_holds = held  # For each card that they may hold, the share of worlds.
        self.work = work  # The moves played and the positions valued, which the budget limits.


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
    played in every world, however far behind, so that its value is precise.
    """
    sights = decode(observation)
    sight = sights[0]
    measure = _MEASURES[one_of("measure", by, _MEASURES)]
    budget = whole_number("budget", budget, 1, MAX_BUDGET)
    key = stream(Purpose.AGENT, seed)
    if not sight.my_move:
        raise InputError("There is no move to analyse: it is not this seat's turn.")

    compile_ahead(compile_search)
    with find_player(agent).closing() as player:
        policy = rollout_policy_for(player, find_player)
        settings = _Settings(find_belief(belief), key, policy, budget, measure)
        if isinstance(policy, RolloutPolicy):
            thrower = player
            if sight.stock <= LAST_TURN_STOCK:  # One poor throw here would decide the whole hand.
                thrower = _SearchingThrower(replace(settings, budget=_LAST_THROW_BUDGET))
            settings = replace(settings, player=RootTurnPolicy(int(sight.turns), thrower, policy))
        search = _search(sights, settings, keep)
        chances = _win_chances(search, player, sights)

    possible = each(unseen(sight) | sight.they_hold)
    held = {NAMES[card]: float((search.opponent_hands >> card & 1).mean()) for card in possible}
    return Analysis(_ranked(search, chances, measure, sight.phase == DISCARDING), held, search.work)


def compile_search() -> None:
    """Call the kernels that take longest to compile: the rollout network's, and then search's."""
    env = gin_env.env()
    env.reset(seed=0)
    observation = env.observe(env.agent_selection)
    find_player(ROLLOUT_NETWORK).agent(0).act(observation)
    analyse(observation, budget=1, agent="sharp")


@dataclass(frozen=True)
class _Settings:
    belief: Belief | None
    key: int
    player: Player  # In both seats of the rollouts.
    budget: int
    measure: int


def _search(sights: Records, settings: _Settings, keep: int | None = None) -> SuccessiveElimination:
    actions = legal_actions(sights[0])
    sampler = WorldSampler(sights, settings.belief, settings.key)
    search = SuccessiveElimination(sampler, np.array(actions), settings.player, settings.budget)
    while search.run_round():
        search.eliminate(settings.measure)
        if len(search.active) == 1 and len(search.opponent_hands) >= _ENOUGH_WORLDS:
            break
        if keep is not None and keep in actions:
            search.keep(actions.index(keep))
    return search


class _SearchingThrower(Player):
    """Chooses each move by a search of its own."""

    def __init__(self, settings: _Settings) -> None:
        super().__init__("search")
        self._settings = settings

    def choose(self, sights: Records, tables: Ints, keys: Ints) -> Ints:
        actions = np.empty_like(tables)
        for row, table in enumerate(tables):
            search = _search(sights[[table]], self._settings)
            actions[row] = search.actions[search.values(self._settings.measure).argmax()]
        return actions


def _win_chances(search: SuccessiveElimination, player: Player, sights: Records) -> Doubles:
    """The search's chances, with the player's own values as a prior where they can be trusted."""
    chances, sight = search.values(WIN_CHANCE), sights[0]
    is_usual = not (sight.single_hand or sight.knockable or sight.phase == LAYING_OFF)
    if not (isinstance(player, Policy) and player.knows_values and is_usual):
        return chances
    values, best = player.values(sights)[search.actions].astype(np.float64), int(chances.argmax())
    gaps, priors = search.gaps(WIN_CHANCE, best), values - values[best]
    chance_per_point = max(search.per_point[WIN_CHANCE], 10**-_DIGITS)
    deviations = _DEVIATION * chance_per_point + _SHARE_OF_GAP * np.abs(priors)
    return chances + gaps.posterior(priors, deviations) - gaps.means


def _ranked(
    search: SuccessiveElimination, chances: Doubles, measure: int, discarding: bool
) -> Iterator[MoveValue]:
    values = np.round([chances.clip(0, 1), search.values(POINTS)], _DIGITS)
    order = np.lexsort(-values[[1 - measure, measure]])  # The other measure breaks a tie.
    errors = [search.gaps(each, order[0]).errors for each in (WIN_CHANCE, POINTS)]
    for move in order:
        action, worlds = int(search.actions[move]), int(search.worlds[move])
        endings = dict.fromkeys(ENDING_NAMES, 0.0)
        for name, total in zip(ENDING_NAMES, search.endings[move].tolist(), strict=True):
            endings[name] += total / worlds
        yield MoveValue(
            action=action,
            win_chance=float(values[WIN_CHANCE, move]),
            error=float(errors[WIN_CHANCE][move]),
            points=float(values[POINTS, move]),
            points_error=float(errors[POINTS][move]),
            worlds=worlds,
            endings=endings,
            taken=float(search.taken[move] / worlds) if discarding and action < KNOCK else None,
        )
