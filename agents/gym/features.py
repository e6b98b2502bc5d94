"""The solver features, and wrappers that give them to each kind of env as its observation.

They are planes indexed by card, as the actions are, with what the meld solver knows of each card.
This layout is public (docs/one-seat.md). A change to any value is a new version.
"""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space
from pettingzoo import AECEnv
from pettingzoo.utils.wrappers import BaseWrapper

from agents.gym.envs import HasSettings, shared_value
from agents.scripted.heuristics import expected_deadwood, finishes_a_meld, least_deadwood_throws
from gin_env.common.errors import InputError
from gin_env.core.cards import NO_CARD, Cards, count, first
from gin_env.core.engine import DISCARDING, OVER, STOCK_SIZE
from gin_env.core.melds import completing, deadwood, deadwood_after_throw, loose_cards
from gin_env.core.sight import SIGHT, Sight, unseen
from gin_env.envs.observation import (
    RULE_PLACES,
    Observation,
    Vector,
    as_vectors,
    decode_into,
    vector_space,
)
from gin_env.jit import Floats, Ints, Records, kernel

(
    _HAND, _LOOSE, _THROW_NOW, _THROW_AHEAD, _UPCARD, _OUTS, _PILE, _THEY_HOLD, _PHASE,
) = range(0, 9 * 52, 52)  # fmt: skip
(
    _MY_MOVE, _DEADWOOD, _CAN_KNOCK, _CAN_GO_GIN, _UPCARD_MELDS, _UPCARD_SAVES,
    _KNOCK_LIMIT, _STOCK, _MY_SCORE, _THEIR_SCORE, FEATURES,
) = range(_PHASE + OVER + 1, _PHASE + OVER + 12)  # fmt: skip

_THROW_BACK, _TARGET = RULE_PLACES["throw_back"], RULE_PLACES["target"]


def feature_space() -> spaces.Box:
    return spaces.Box(0, 1, (FEATURES,), np.float32)


def features_v0(observation: Observation) -> Floats:
    """The features of the env's observation, of the flat array within it, or of a batch."""
    vectors = as_vectors(observation, batched=True)
    batch = vectors.reshape(-1, vectors.shape[-1])
    features = np.zeros((len(batch), FEATURES), np.float32)
    if not _describe_each(batch, np.zeros(1, SIGHT), features):
        raise InputError("Not an observation of this env: no game reaches that position.")
    return features.reshape(*vectors.shape[:-1], FEATURES)


def features_at(sights: Records, tables: Ints) -> Floats:
    """The features at each of `tables`, straight from their sights."""
    features = np.zeros((len(tables), FEATURES), np.float32)
    _describe_tables(sights, tables, features)
    return features


@kernel
def _describe_tables(sights: Records, tables: Ints, features: Floats) -> None:
    for row, table in enumerate(tables):
        _describe_cards(sights[table], features[row])
        _describe_table(sights[table], features[row])


@kernel
def _describe_each(vectors: Vector, sights: Records, features: Floats) -> bool:
    sight = sights[0]
    for row in range(len(vectors)):
        sight.rules.throw_back = vectors[row, _THROW_BACK]
        sight.rules.target = vectors[row, _TARGET]
        if not decode_into(vectors[row], sights):
            return False
        _describe_cards(sight, features[row])
        _describe_table(sight, features[row])
    return True


@kernel
def _describe_cards(sight: Sight, out: Floats) -> None:
    planes = (
        (_HAND, sight.hand),
        (_LOOSE, loose_cards(sight.hand)),
        (_UPCARD, 0 if sight.upcard == NO_CARD else 1 << sight.upcard),
        (_OUTS, completing(sight.hand) & unseen(sight)),
        (_PILE, sight.pile),
        (_THEY_HOLD, sight.they_hold),
    )
    for start, cards in planes:
        for card in range(52):
            out[start + card] = cards >> card & 1
    if sight.phase == DISCARDING:
        _rate_throws(sight, 0, out[_THROW_NOW:])
        _rate_throws(sight, unseen(sight), out[_THROW_AHEAD:])


@kernel
def _rate_throws(sight: Sight, draws: Cards, out: Floats) -> None:
    """1 / (1 + the deadwood a throw leaves above the best), now or after one of `draws`."""
    least, throws = np.inf, sight.playable
    while throws:
        card = first(throws)
        throws &= throws - 1
        kept = sight.hand ^ 1 << card
        out[card] = expected_deadwood(kept, draws) if draws else deadwood(kept)
        least = min(least, out[card])
    for card in range(52):
        if sight.playable >> card & 1:
            out[card] = 1 / (1 + max(0.0, out[card] - least))


@kernel
def _describe_table(sight: Sight, out: Floats) -> None:
    hand = sight.hand
    points = deadwood_after_throw(hand) if count(hand) == 11 else deadwood(hand)
    out[_PHASE + sight.phase], out[_MY_MOVE] = 1, sight.my_move
    out[_DEADWOOD] = min(1, points / 50)
    out[_CAN_KNOCK] = sight.knockable != 0
    out[_CAN_GO_GIN] = least_deadwood_throws(hand, sight.knockable)[1] == 0
    if sight.upcard != NO_CARD and sight.phase < DISCARDING:
        out[_UPCARD_MELDS] = finishes_a_meld(hand, sight.upcard)
        out[_UPCARD_SAVES] = min(
            1, max(0, points - deadwood_after_throw(hand | 1 << sight.upcard)) / 20
        )
    out[_KNOCK_LIMIT], out[_STOCK] = sight.knock_limit / 10, sight.stock / STOCK_SIZE
    out[_MY_SCORE] = min(1, sight.scores[0] / sight.rules.target)
    out[_THEIR_SCORE] = min(1, sight.scores[1] / sight.rules.target)


def solver_features_v0(env: Any) -> Any:
    """`env`, with `features_v0` as its observations. It may be the AEC, single or vector env."""
    if isinstance(env, VectorEnv):
        return VectorFeaturesV0(env)
    if isinstance(env, gymnasium.Env):
        return FeaturesV0(env)
    if isinstance(env, AECEnv):
        return AECFeaturesV0(env)
    raise InputError(f"Expected a PettingZoo AEC env or a Gymnasium env, not {env!r}.")


def _require_plain(space: Any) -> None:
    if space != vector_space():
        raise InputError(
            "The solver features need gin rummy's own observation. Apply them once, before any "
            "wrapper that changes it."
        )


class FeaturesV0(
    HasSettings, gymnasium.ObservationWrapper[Any, Any, Any], gymnasium.utils.RecordConstructorArgs
):
    def __init__(self, env: gymnasium.Env[Any, Any]) -> None:
        _require_plain(env.observation_space)
        gymnasium.utils.RecordConstructorArgs.__init__(self)
        super().__init__(env)
        self.observation_space = feature_space()

    def observation(self, observation: Any) -> Any:
        return features_v0(observation)

    def action_masks(self) -> Any:
        return self.env.get_wrapper_attr("action_masks")()

    def _get_setting(self, name: str) -> Any:
        return self.env.get_wrapper_attr(name)

    def _set_setting(self, name: str, value: Any) -> None:
        self.env.set_wrapper_attr(name, value)


class VectorFeaturesV0(HasSettings, VectorWrapper):  # Not generic before Gymnasium 1.4.
    """Gymnasium's own vector observation wrapper refuses an env that resets in the same step."""

    def __init__(self, env: VectorEnv[Any, Any, Any]) -> None:
        _require_plain(env.single_observation_space)
        super().__init__(env)
        self.single_observation_space = feature_space()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        observations, infos = self.env.reset(seed=seed, options=options)
        return features_v0(observations), infos

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        observations, rewards, terminated, truncated, infos = self.env.step(actions)
        if "final_obs" in infos:
            finals, ended = infos["final_obs"], np.flatnonzero(infos["_final_obs"])
            for table, features in zip(ended, features_v0(np.stack(finals[ended])), strict=True):
                finals[table] = features
        return features_v0(observations), rewards, terminated, truncated, infos

    def action_masks(self) -> Any:
        return masks_of(self)

    def _get_setting(self, name: str) -> Any:
        inner: Any = self.unwrapped
        return shared_value(inner.get_attr(name))

    def _set_setting(self, name: str, value: Any) -> None:
        inner: Any = self.unwrapped
        inner.set_attr(name, [value] * self.num_envs)


class AECFeaturesV0(BaseWrapper):  # type: ignore[misc]
    def __init__(self, env: AECEnv) -> None:
        super().__init__(env)
        self.observation_spaces = {}
        for player in env.possible_agents:
            parts = dict(getattr(env.observation_space(player), "spaces", {}))
            _require_plain(parts.get("observation"))
            self.observation_spaces[player] = spaces.Dict(parts | {"observation": feature_space()})

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def observe(self, agent: str) -> dict[str, Any]:
        observation = self.env.observe(agent)
        return {**observation, "observation": features_v0(observation)}


def masks_of(envs: VectorEnv[Any, Any, Any]) -> Any:
    """The action masks of our vector env, or of Gymnasium's own around single envs."""
    inner: Any = envs.unwrapped
    if hasattr(inner, "action_masks"):
        return inner.action_masks()
    return np.stack(inner.call("action_masks"))
