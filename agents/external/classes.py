"""A user's class as a player."""

import contextlib
import pkgutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from agents.external.boundary import LONGER, AgentError, Fault, guarded, timed
from agents.external.player import ExternalAgent, ExternalPlayer, HandEnd, illegal_move
from agents.players import Agent
from gin_env.common.errors import InputError
from gin_env.core.actions import NO_ACTION, as_action
from gin_env.envs.observation import Mask, Vector, check_version, decode
from gin_env.envs.view import refusal, view_of
from gin_env.jit import Ints, Records


class ClassAgent(ExternalAgent):
    """One instance of a user's class, with every call to it guarded and timed."""

    def __init__(self, name: str, build: Callable[..., Agent], seed: int) -> None:
        self.name = name
        self._times_the_limit = LONGER  # Until its first move has been made.
        with guarded(name, f"Cannot build {name}(seed=...)"), timed(LONGER):
            self.unguarded = build(seed=seed)

    def act(self, observation: Mapping[str, Any]) -> int:
        copy = {key: array.copy() for key, array in observation.items()}  # It may write on this.
        with self._calling("act", self._times_the_limit):
            action = as_action(answer := self.unguarded.act(copy))  # Reading may run their code.
        self._times_the_limit = 1
        if action != NO_ACTION and observation["action_mask"][action]:
            return action
        raise self._illegal(answer, decode(observation))

    def act_batch(self, vectors: Vector, masks: Mask, tables: Ints) -> Ints:
        batch = {"observation": vectors.copy(), "action_mask": masks.copy(), "table": tables.copy()}
        with self._calling("act_batch", LONGER):
            answers = list(self.unguarded.act_batch(batch))  # type: ignore[attr-defined]
            actions = np.array([as_action(answer) for answer in answers], np.int64)
        if len(actions) != len(masks):
            problem = f"act_batch gave {len(actions)} actions for {len(masks)} observations."
            raise AgentError(f"{self.name}: {problem}", agent=self.name, fault=Fault.PROTOCOL)
        allowed = (masks[range(len(masks)), actions] != 0) & (actions != NO_ACTION)
        for row in np.flatnonzero(~allowed):
            raise self._illegal(answers[row], decode(vectors[row]))
        return actions

    def end_hand(self, end: HandEnd) -> None:
        self._call_if_it_has("end_hand", end)

    def close(self) -> None:
        self._call_if_it_has("close")

    def _call_if_it_has(self, method: str, *arguments: object) -> None:
        with self._calling(method, self._times_the_limit):
            if _has(self.unguarded, method):
                getattr(self.unguarded, method)(*arguments)

    @contextlib.contextmanager
    def _calling(self, method: str, times_the_limit: int) -> Iterator[None]:
        with guarded(self.name, f"{self.name} failed in {method}"), timed(times_the_limit):
            yield

    def _illegal(self, action: object, sights: Records) -> AgentError:
        with guarded(self.name, f"Cannot read the move of {self.name}"):
            error = refusal(sights[0], action)
        return illegal_move(self.name, error, view_of(sights[0]))


class ClassPlayer(ExternalPlayer):
    """A user's class: built as `MyAgent(seed=...)` for each game, and called once a move."""

    def __init__(self, name: str, build: Callable[..., Agent]) -> None:
        super().__init__(name)
        try:
            check_version(getattr(build, "observation_version", 1))
        except InputError as error:
            raise AgentError(f"{name}.observation_version: {error}", agent=name) from None
        self._build = build
        self.hears_hand_ends = _has(build, "end_hand")
        self.has_act_batch = _has(build, "act_batch")
        self.source_files = files_of([name.partition(":")[0]])  # One from a notebook has none.

    def agent(self, seed: int) -> ClassAgent:
        return ClassAgent(self.name, self._build, seed)

    def fresh(self) -> "ClassPlayer":
        return type(self)(self.name, self._build)


def import_class(name: str) -> ClassPlayer:
    """The class that `name` gives as "my_module:MyAgent". The current folder is searched."""
    module_name, _, class_name = name.partition(":")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    if module_name.endswith(".py") and Path(module_name).is_file():
        meant = f"{module_name.removesuffix('.py')}:{class_name}"
        raise AgentError(f"Cannot import {name}: leave out the .py, as in {meant}.", agent=name)
    with guarded(name, f"Cannot import {name}"):
        has_act = _has(build := pkgutil.resolve_name(name), "act")
    if not has_act:
        raise AgentError(f"{name} is not a class with an act method.", agent=name)
    return ClassPlayer(name, build)


def files_of(modules: Iterable[str]) -> dict[str, str]:
    """The file of each of these imported modules that has one."""
    # A lazy module may run code at `getattr`, so its dictionary is read instead.
    files = {
        name: getattr(sys.modules.get(name), "__dict__", {}).get("__file__") for name in modules
    }
    return {name: file for name, file in files.items() if isinstance(file, str)}


def _has(owner: object, method: str) -> bool:
    return callable(getattr(owner, method, None))
