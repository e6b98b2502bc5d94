"""The Gymnasium environment: one seat, against any agent."""

import copy
from typing import Any

import gymnasium
import numpy as np

from agents.gym.chairs import Flags
from agents.gym.seats import Seats
from agents.gym.settings import SETTINGS, HasSettings
from gin_env.common.errors import InputError, check_keywords, whole_number
from gin_env.core.actions import ACTIONS, NO_ACTION, as_action
from gin_env.core.engine import PLAYING
from gin_env.envs.layout import vector_space
from gin_env.envs.observation import Vector
from gin_env.rendering import as_render_mode, render, render_metadata
from gin_env.results import FinalCount, HandResult


class OneSeatEnv(HasSettings, gymnasium.Env[Any, Any]):
    """The caller is seat 0. docs/one-seat.md describes the arguments."""

    metadata = render_metadata()

    def __init__(self, *, render_mode: str | None = None, **settings: Any) -> None:
        check_keywords(settings, (*SETTINGS, "render_mode"))
        self.metadata = copy.deepcopy(self.metadata)  # Gymnasium 1.1.0 writes into it.
        self.render_mode = as_render_mode(render_mode)
        self.action_space = gymnasium.spaces.Discrete(ACTIONS)
        self._seats = Seats(1, **settings)
        self.observation_space = vector_space(self._seats.version)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Vector, dict[str, Any]]:
        """Start the seed's first game or, with no seed, its next one."""
        seed = None if seed is None else whole_number("seed", seed, 0)
        self._seats.reset(self._seats.everywhere, {} if seed is None else {0: seed}, options)
        super().reset(seed=seed)
        return self._show(illegal=False)

    def step(self, action: Any) -> tuple[Vector, float, bool, bool, dict[str, Any]]:
        seats = self._seats
        seats.require_deal()
        if seats.games["status"][0] != PLAYING:
            raise InputError("The episode has ended. Call reset() first.")
        if (move := as_action(action)) == NO_ACTION:
            raise seats.refusal(0, action)
        seats.move(np.array([move]))
        rewards, terminated, truncated, illegal = seats.outcome()
        observation, info = self._show(illegal=illegal.item())
        return observation, rewards.item(), terminated.item(), truncated.item(), info

    def action_masks(self) -> Flags:
        """Which of the 108 actions are legal now."""
        mask: Flags = self._seats.masks()[0].view(np.bool_)
        return mask

    def close(self) -> None:
        self._seats.close()

    def render(self) -> Any:
        self._seats.require_deal()
        return render(self._seats.games[0], self.render_mode)

    @property
    def last_hand(self) -> HandResult | None:
        """The result of this game's latest finished hand."""
        return self._seats.last_hand(0)

    @property
    def final_count(self) -> FinalCount | None:
        """The count with its bonuses, once a game has reached its target."""
        return self._seats.final_count(0)

    @property
    def current_opponent(self) -> str:
        """The name of the agent that has this game, of those that `opponent` allows."""
        return self._seats.current_opponent(0)

    def _get_setting(self, name: str) -> Any:
        return self._seats.setting(name, 0)

    def _set_setting(self, name: str, value: Any) -> None:
        self._seats.change(name, {0: value})

    def _show(self, *, illegal: bool) -> tuple[Vector, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        info = {"action_mask": self._seats.masks()[0], "illegal_action": illegal}
        return self._seats.observe(self._seats.everywhere)[0], info
