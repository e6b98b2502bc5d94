"""A user's class in a process of its own, where it can stop nothing but itself.

Calls go there as pickles. Answers come back as lines of JSON, and are checked again here.
"""

import functools
import json
import os
import pickle
import sys
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import cloudpickle
import numpy as np

from agents.external.boundary import (
    LONGER,
    AgentError,
    Fault,
    IllegalAgentActionError,
    is_users_own,
)
from agents.external.classes import files_of, import_class
from agents.external.player import ExternalAgent, HandEnd
from agents.external.process import Connection, ProcessPlayer
from gin_env.common.errors import brief
from gin_env.common.processes import torch_on_one_thread, worker_setup
from gin_env.envs.observation import Mask, Vector
from gin_env.jit import Ints

START_SECONDS = 120.0  # For this project's own imports, which do not count against the class.
_OUR_PACKAGES = ("gin_env", "agents", "train", "gin_app")
_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import main; main()"


class IsolatedClass(ProcessPlayer):
    """The class that `name` gives as "my_module:MyAgent". This process never imports it."""

    def __init__(self, name: str) -> None:
        super().__init__(name, [sys.executable, "-P", "-c", _PROGRAM, *map(str, sys.path)])
        with self.closing():
            self.hears_hand_ends, self.has_act_batch, self.source_files = _start(self._connection)

    def agent(self, seed: int) -> ExternalAgent:
        return _RemoteAgent(self._connection, seed)


class _RemoteAgent(ExternalAgent):
    def __init__(self, connection: Connection, seed: int) -> None:
        self._connection, self._game = connection, connection.next_game()
        self._longer = LONGER * connection.move_seconds
        if not connection.is_running:
            _start(connection)
        _run_there(connection, partial(_build, connection.name, self._game, seed), self._longer)

    def act(self, observation: Mapping[str, Any]) -> int:
        action = self._call("act", observation)
        self._connection.moves += 1
        return int(self._checked([action], [observation["action_mask"]])[0])

    def act_batch(self, vectors: Vector, masks: Mask, tables: Ints) -> Ints:
        actions = self._call("act_batch", vectors, masks, tables, seconds=self._longer)
        return self._checked(actions, masks)

    def end_hand(self, end: HandEnd) -> None:
        self._call("end_hand", end)

    def close(self) -> None:
        if self._connection.is_running:
            self._call("close")

    def _call(self, method: str, *arguments: object, seconds: float = 0) -> Any:
        return _run_there(self._connection, partial(_call, self._game, method, *arguments), seconds)

    def _checked(self, actions: Any, masks: Any) -> Ints:
        """The class could tamper with the check in its own process, and the engine makes none."""
        if type(actions) is list and len(actions) == len(masks):
            rows = zip(actions, masks, strict=True)
            if all(type(a) is int and 0 <= a < len(mask) and mask[a] for a, mask in rows):
                return np.array(actions, np.int64)
        raise self._connection.fail("gave an illegal answer", Fault.ILLEGAL_MOVE, brief(actions))


def _start(connection: Connection) -> Any:
    """Start the process, import the class there, and return what `_describe` says of it."""
    _run_there(connection, worker_setup(), START_SECONDS)
    return _run_there(connection, partial(_describe, connection.name))


def _run_there(connection: Connection, job: Callable[[], object], seconds: float = 0) -> Any:
    line = connection.send(cloudpickle.dumps(job), seconds)
    try:
        reply = json.loads(line)
        if "error" not in reply:
            return reply["answer"]
        message, summary, fault = str(reply["error"]), str(reply["summary"]), Fault(reply["fault"])
    except (ValueError, TypeError, KeyError, RecursionError):
        raise connection.fail("wrote over its answer", Fault.PROTOCOL) from None
    kind = IllegalAgentActionError if fault == Fault.ILLEGAL_MOVE else AgentError
    raise kind(message, agent=connection.name, summary=summary, fault=fault)


# The rest runs in the class's own process.

_player = functools.cache(import_class)
_agents: dict[int, ExternalAgent] = {}  # By game.


def _describe(name: str) -> list[object]:
    """This process runs nothing else, so all of the user's code in it belongs to the class."""
    player = _player(name)
    imported = {
        module: file
        for module, file in files_of(list(sys.modules)).items()
        if module.partition(".")[0] not in _OUR_PACKAGES and is_users_own(file)
    }
    return [player.hears_hand_ends, player.has_act_batch, imported | player.source_files]


def _build(name: str, game: int, seed: int) -> None:
    _agents[game] = _player(name).agent(seed)


def _call(game: int, method: str, *arguments: object) -> object:
    agent = _agents.pop(game) if method == "close" else _agents[game]
    return np.asarray(getattr(agent, method)(*arguments)).tolist()


def main() -> None:
    jobs, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # The class's own input is empty,
    os.dup2(2, 1)  # and whatever it writes goes to standard error.
    del sys.argv[1:]
    while jobs.peek(1):
        try:
            with torch_on_one_thread():
                reply = {"answer": pickle.load(jobs)()}
        except AgentError as error:
            reply = {"error": str(error), "summary": error.summary, "fault": error.fault}
        print(json.dumps(reply), file=replies, flush=True)
