"""A user's class in a process of its own, so that it can stop nothing but itself.

Calls go there as pickles. Answers come back as lines of JSON, and are checked again.
"""

import json
import os
import pickle
import sys
import sysconfig
from collections.abc import Callable, Mapping
from typing import Any

import cloudpickle
import numpy as np

from agents.external.boundary import AgentError
from agents.external.classes import Custom, import_class
from agents.external.clock import LONGER
from agents.external.guests import HandEnd, Seat
from agents.external.process import Link, Linked
from gin_env.common.errors import InputError, brief
from gin_env.common.processes import torch_on_one_thread, worker_setups
from gin_env.envs.observation import Mask, Vector
from gin_env.jit import Ints

STARTING = 120.0  # Seconds for our own imports, which are not the class's to answer for.
MAX_MODULES = 200  # Whose files are reported. More would not fit in a line.
_OURS = ("agents", "gin_app", "gin_env", "train")
_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import run; run()"


class Hosted(Linked):
    """The class that `name` gives as "my_module:MyAgent". It is never imported here."""

    def __init__(self, name: str) -> None:
        super().__init__(Link(name, [sys.executable, "-P", "-c", _PROGRAM, *map(str, sys.path)]))
        with self.closing():
            found = _call(self._link, "describe")
        self.observation_version, self.listens, self.batches_well = found[:3]
        self.modules: dict[str, str] = found[3]  # The file of each that is the user's own.

    def agent(self, seed: int) -> Seat:
        return _Instance(self._link, seed)


class _Instance(Seat):
    def __init__(self, link: Link, seed: int) -> None:
        self._link, self._number = link, link.next_game()
        _call(link, "build", self._number, seed, times=LONGER)

    def act(self, observation: Mapping[str, Any]) -> int:
        action = _call(self._link, "ask", self._number, "act", observation)
        self._link.moves += 1
        return int(self._checked([action], [observation["action_mask"]])[0])

    def act_batch(self, vectors: Vector, masks: Mask, tables: Ints) -> Ints:
        arguments = self._number, "act_batch", vectors, masks, tables
        return self._checked(_call(self._link, "ask", *arguments, times=LONGER), masks)

    def end_hand(self, end: HandEnd) -> None:
        _call(self._link, "ask", self._number, "end_hand", end)

    def close(self) -> None:
        if self._link.is_running:
            _call(self._link, "close", self._number)

    def _checked(self, actions: Any, masks: Any) -> Ints:
        """The class shares its process with the first check, and the engine makes none."""
        if type(actions) is list and len(actions) == len(masks):
            rows = zip(actions, masks, strict=True)
            if all(type(a) is int and 0 <= a < len(mask) and mask[a] for a, mask in rows):
                return np.array(actions, np.int64)
        name = self._link.name
        raise AgentError(f"{name} gave an illegal answer: {brief(actions)}.", agent=name)


def _call(link: Link, method: str, *arguments: object, times: int = 0) -> Any:
    """Call a method of the `_Host`, with the usual patience or so many `times` a move's."""
    if not link.is_running:
        _send(link, STARTING, "prepare", worker_setups())
        _send(link, link.patience, "load", link.name)
    return _send(link, times * link.seconds or link.patience, method, *arguments)


def _send(link: Link, seconds: float, *call: object) -> Any:
    with link.talking() as process:
        line = process.send(cloudpickle.dumps(call), seconds, answered=True)
    try:
        answer, failure = json.loads(line)
    except (ValueError, TypeError):
        failure = f"{link.name} wrote over its answer."
    if failure:
        raise AgentError(str(failure), agent=link.name)
    return answer


class _Host:
    """The other end."""

    _player: Custom

    def __init__(self) -> None:
        self._instances: dict[int, Seat] = {}

    def prepare(self, setups: list[Callable[[], object]]) -> None:
        for setup in setups:
            setup()

    def load(self, name: str) -> None:
        self._player = import_class(name)

    def describe(self) -> list[object]:
        player = self._player
        modules = _own_modules(player.name.partition(":")[0])
        return [player.observation_version, player.listens, player.batches_well, modules]

    def build(self, number: int, seed: int) -> None:
        self._instances[number] = self._player.agent(seed)

    def ask(self, number: int, method: str, *arguments: object) -> object:
        return np.asarray(getattr(self._instances[number], method)(*arguments)).tolist()

    def close(self, number: int) -> None:
        self._instances.pop(number).close()


def _own_modules(first: str) -> dict[str, str]:
    """The files of `first`, its package, and whatever else is imported that is no library."""
    found, stdlib = dict[str, str](), sysconfig.get_path("stdlib")
    for name in [first, *sys.modules]:
        file = getattr(sys.modules.get(name), "__dict__", {}).get("__file__")
        package = name.split(".")[0]
        if isinstance(file, str) and len(found) < MAX_MODULES:
            library = file.startswith(stdlib) or "-packages" in file or package in _OURS
            if package == first.split(".")[0] or not library:
                found[name] = file
    return found


def run() -> None:
    calls, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # The class's own input is empty,
    os.dup2(2, 1)  # and whatever it writes goes to standard error.
    del sys.argv[1:]
    host = _Host()
    while calls.peek(1):
        method, *arguments = pickle.load(calls)
        try:
            with torch_on_one_thread():
                answer = [getattr(host, method)(*arguments), None]
        except InputError as error:
            answer = [None, str(error)]
        print(json.dumps(answer), file=answers, flush=True)
