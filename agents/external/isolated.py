"""A user's class in a process of its own, where it can stop nothing but itself.

Calls go there as pickles. Answers come back as lines of JSON, and are checked again here.
"""

import json
import os
import pickle
import sys
from collections.abc import Mapping
from typing import Any

import cloudpickle
import numpy as np

from agents.external.boundary import LIBRARIES, LONGER, AgentError, Fault, IllegalAgentActionError
from agents.external.classes import ClassPlayer, files_of, import_class
from agents.external.player import ExternalAgent, HandEnd
from agents.external.process import Connection, ProcessPlayer
from gin_env.common.errors import brief
from gin_env.common.processes import Setup, torch_on_one_thread, worker_setups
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
            description = _call(self._connection, "describe")
        self.hears_hand_ends, self.has_act_batch, self.source_files = description

    def agent(self, seed: int) -> ExternalAgent:
        return _RemoteAgent(self._connection, seed)


class _RemoteAgent(ExternalAgent):
    def __init__(self, connection: Connection, seed: int) -> None:
        self._connection, self._game = connection, connection.next_game()
        _call(connection, "build", self._game, seed, longer=True)

    def act(self, observation: Mapping[str, Any]) -> int:
        action = _call(self._connection, "forward", self._game, "act", observation)
        self._connection.moves += 1
        return int(self._checked([action], [observation["action_mask"]])[0])

    def act_batch(self, vectors: Vector, masks: Mask, tables: Ints) -> Ints:
        arguments = self._game, "act_batch", vectors, masks, tables
        return self._checked(_call(self._connection, "forward", *arguments, longer=True), masks)

    def end_hand(self, end: HandEnd) -> None:
        _call(self._connection, "forward", self._game, "end_hand", end)

    def close(self) -> None:
        if self._connection.is_running:
            _call(self._connection, "close", self._game)

    def _checked(self, actions: Any, masks: Any) -> Ints:
        """The class could tamper with the check in its own process, and the engine makes none."""
        if type(actions) is list and len(actions) == len(masks):
            rows = zip(actions, masks, strict=True)
            if all(type(a) is int and 0 <= a < len(mask) and mask[a] for a, mask in rows):
                return np.array(actions, np.int64)
        name = self._connection.name
        message = f"{name} gave an illegal answer: {brief(actions)}."
        raise AgentError(message, agent=name, fault=Fault.ILLEGAL_MOVE)


def _call(connection: Connection, method: str, *arguments: object, longer: bool = False) -> Any:
    """Call a method of the `_Server`, after starting its process if need be."""
    if not connection.is_running:
        _send(connection, START_SECONDS, "set_up", cloudpickle.dumps(worker_setups()))
        _send(connection, connection.time_limit, "load", connection.name)
    seconds = LONGER * connection.move_seconds if longer else connection.time_limit
    return _send(connection, seconds, method, *arguments)


def _send(connection: Connection, seconds: float, *call: object) -> Any:
    name = connection.name
    with connection.talking() as process:
        line = process.send(pickle.dumps(call), seconds, answered=True)
    try:
        reply = json.loads(line)
        if "error" not in reply:
            return reply["answer"]
        message, summary, fault = str(reply["error"]), str(reply["summary"]), Fault(reply["fault"])
    except (ValueError, TypeError, KeyError):
        message, summary, fault = f"{name} wrote over its answer.", "", Fault.PROTOCOL
    kind = IllegalAgentActionError if fault == Fault.ILLEGAL_MOVE else AgentError
    raise kind(message, agent=name, summary=summary, fault=fault)


class _Server:
    """The end of the connection in the class's own process."""

    _player: ClassPlayer

    def __init__(self) -> None:
        self._agents: dict[int, ExternalAgent] = {}  # By game.

    def set_up(self, pickled: bytes) -> None:
        setups: list[Setup] = pickle.loads(pickled)
        for setup in setups:
            setup()

    def load(self, name: str) -> None:
        self._player = import_class(name)

    def describe(self) -> list[object]:
        """This process runs nothing else, so all of the user's code in it belongs to the class."""
        player = self._player
        imported = {
            name: file
            for name, file in files_of(list(sys.modules)).items()
            if name.partition(".")[0] not in _OUR_PACKAGES and not file.startswith(LIBRARIES)
        }
        return [player.hears_hand_ends, player.has_act_batch, imported | player.source_files]

    def build(self, game: int, seed: int) -> None:
        self._agents[game] = self._player.agent(seed)

    def forward(self, game: int, method: str, *arguments: object) -> object:
        return np.asarray(getattr(self._agents[game], method)(*arguments)).tolist()

    def close(self, game: int) -> None:
        self._agents.pop(game).close()


def main() -> None:
    calls, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # The class's own input is empty,
    os.dup2(2, 1)  # and whatever it writes goes to standard error.
    del sys.argv[1:]
    server = _Server()
    while calls.peek(1):
        method, *arguments = pickle.load(calls)
        try:
            with torch_on_one_thread():
                reply = {"answer": getattr(server, method)(*arguments)}
        except AgentError as error:
            reply = {"error": str(error), "summary": error.summary, "fault": error.fault}
        print(json.dumps(reply), file=replies, flush=True)
