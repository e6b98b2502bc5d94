"""A program in any language as a player: `exec=COMMAND`. docs/protocol.md defines its lines."""

import contextlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from agents.external.boundary import AgentError, Fault
from agents.external.player import ExternalAgent, HandEnd, illegal_move
from agents.external.process import Connection, ProcessPlayer
from agents.scripted.heuristics import best_layoff
from gin_env.common.errors import InputError, brief
from gin_env.core.actions import describe
from gin_env.core.engine import LAYING_OFF
from gin_env.envs.observation import decode
from gin_env.envs.view import View, view_of

PREFIX = "exec="
PROTOCOL = 1  # Its version.
_UNFINISHED: dict[str, Any] = {"finished": False, "i_won": None, "scores": None, "totals": None}
_WINDOWS_WORD = re.compile(r'(?:"[^"]*"|\S)+')


class ProgramPlayer(ProcessPlayer):
    """A program, whose one process plays many games interleaved."""

    def __init__(self, name: str) -> None:
        super().__init__(name, _command(name))

    def agent(self, seed: int) -> "ProgramAgent":
        return ProgramAgent(self._connection, seed)

    def alone(self, seed: int) -> "ProgramAgent":
        """An agent for one game, whose `close` also ends the process."""
        return ProgramAgent(self._connection, seed, on_close=self.close)


class ProgramAgent(ExternalAgent):
    def __init__(
        self, connection: Connection, seed: int, on_close: Callable[[], None] | None = None
    ) -> None:
        self._connection, self._seed, self._on_close = connection, seed, on_close
        self._number = connection.next_game()
        self._game_end = _UNFINISHED

    def act(self, observation: Mapping[str, Any]) -> int:
        sight, name = decode(observation)[0], self._connection.name
        if not sight.my_move:
            raise InputError(f"{name} was asked to move, but it is not its turn.")
        if sight.phase == LAYING_OFF:
            return best_layoff(sight)
        view = view_of(sight)
        legal = {describe(action): action for action in view.legal_actions}
        move = self._ask(seed=self._seed, view=view, legal=list(legal))
        if not (isinstance(move, str) and move in legal):
            why = f"Illegal move {brief(move)}. Legal moves: {', '.join(legal)}."
            raise illegal_move(name, why, view)
        return legal[move]

    def end_hand(self, end: HandEnd) -> None:
        self._tell("hand_end", seed=self._seed, **hand_end_fields(end))
        if end.game_over:
            result = {"i_won": end.i_won_game, "scores": end.view.scores, "totals": end.totals}
            self._game_end = {"finished": True, **result}

    def close(self) -> None:
        if self._connection.is_running:
            self._tell("game_end", **self._game_end)
        if self._on_close:
            self._on_close()

    def _tell(self, kind: str, **fields: object) -> None:
        self._connection.send(line(kind, game=self._number, **fields), answered=False)

    def _ask(self, **fields: object) -> object:
        number = self._connection.moves + 1
        request = line("move", id=number, game=self._number, **fields)
        answer = self._connection.send(request, if_late="Does it flush each line?")
        self._connection.moves = number
        with contextlib.suppress(ValueError, RecursionError):
            match json.loads(answer):
                case {"id": its_id, "move": move} if its_id == number:
                    return move
        raise self._connection.fail(
            f'did not answer with {{"id": {number}, "move": ...}}',
            Fault.PROTOCOL,
            f"Instead it wrote {brief(answer.decode(errors='replace').strip())}. "
            "Anything but answers belongs on standard error.",
        )


def words_of(name: str) -> list[str]:
    """A program's command as a shell would split it, with `~` expanded. No shell runs it."""
    text = name.removeprefix(PREFIX)
    if sys.platform == "win32":
        words = [word.replace('"', "") for word in _WINDOWS_WORD.findall(text)]
    else:
        try:
            words = shlex.split(text)
        except ValueError as error:
            raise AgentError(f"Cannot start {name}: {error}.", agent=name) from None
    return [os.path.expanduser(word) for word in words]  # noqa: PTH111 (`Path` would drop a "./".)


def _command(name: str) -> list[str] | str:
    if "\0" in name or not (words := words_of(name)):
        raise AgentError(f'Give a command, as in "exec=./bot --fast", not {brief(name)}.')
    # We search the PATH ourselves, since Windows would find the base Python before a venv's.
    if found := shutil.which(file := words[0]):
        program = str(Path(found).absolute())
        if sys.platform == "win32":  # Where each program splits its own arguments.
            arguments = _WINDOWS_WORD.sub("", name.removeprefix(PREFIX).strip(), count=1)
            return subprocess.list2cmdline([program]) + arguments
        return [program, *words[1:]]
    hint = f"there is no program {file}."
    if os.path.isfile(file):  # noqa: PTH113 (`Path` raises for too long a name.)
        hint = f"{file} is not a program. Make it executable and give its path, as in ./bot, or "
        hint += 'name what runs it, as in "exec=python bot.py".'
    raise AgentError(f"Cannot start {name}: {hint}", agent=name)


def line(kind: str, **fields: object) -> bytes:
    """One message of the protocol."""
    message = {"protocol": PROTOCOL, "type": kind, **fields}
    return json.dumps(message, separators=(",", ":"), default=_plain).encode() + b"\n"


def hand_end_fields(end: HandEnd) -> dict[str, Any]:
    return {name: value for name, value in vars(end).items() if name != "table"}


def _plain(value: object) -> object:
    """A dataclass or one of NumPy's numbers, as JSON has it."""
    if isinstance(value, np.generic):
        return value.item()
    fields = dict(vars(value))
    if isinstance(value, View):
        del fields["legal_actions"]
        for name in ("events", "earlier_hands"):
            fields[name] = [each._asdict() for each in fields[name]]
    return fields
