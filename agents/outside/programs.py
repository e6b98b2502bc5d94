"""A program in any language as a player: `exec=COMMAND`."""

import contextlib
import json
import math
import os
import shlex
import shutil
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from agents.outside import protocol
from agents.outside.boundary import AgentError
from agents.outside.guests import Guest, Seat, illegal_move
from agents.outside.hand_end import HandEnd
from agents.outside.process import Process, ProcessError
from agents.scripted.judgement import best_layoff
from gin_env.core.engine import LAYING_OFF
from gin_env.envs.observation import decode
from gin_env.errors import InputError, brief
from gin_env.view import view_of

PREFIX = "exec="
MOVE_SECONDS = 10.0
FIRST_MOVE = 4  # Times as long, since the program has to start.


class Program(Guest):
    """Its process starts at the first move, and serves every game until `close`."""

    def __init__(self, name: str, borrowed: "_Link | None" = None) -> None:
        super().__init__(name)
        self._link, self._owns_link = borrowed or _Link(name), borrowed is None

    def agent(self, seed: int) -> "_Game":
        return _Game(self._link, seed)

    def alone(self, seed: int) -> "_Game":
        """A seat that takes the process with it as it closes."""
        return _Game(self._link, seed, on_close=self.close)

    def fresh(self) -> "Program":
        return Program(self.name, self._link)

    def close(self) -> None:
        try:
            super().close()
        finally:
            if self._owns_link:
                self._link.close()


class _Game(Seat):
    def __init__(
        self, link: "_Link", seed: int, on_close: Callable[[], None] | None = None
    ) -> None:
        self._link, self._seed, self._on_close = link, seed, on_close
        self._number = link.next_game()
        self._last_hand: HandEnd | None = None

    def act(self, observation: Mapping[str, Any]) -> int:
        sight, name = decode(observation)[0], self._link.name
        if not sight.my_move:
            raise InputError(f"{name} was asked to move, but it is not its turn.")
        if sight.phase == LAYING_OFF:
            return best_layoff(sight)
        view = view_of(sight)
        legal = protocol.legal_moves(view)
        move = self._link.ask(game=self._number, seed=self._seed, view=view, legal=list(legal))
        if not (isinstance(move, str) and move in legal):
            why = f"Illegal move {brief(move)}. Legal moves: {', '.join(legal)}."
            raise illegal_move(name, why, view)
        return legal[move]

    def end_hand(self, end: HandEnd) -> None:
        self._last_hand, fields = end, protocol.hand_end_fields(end)
        self._link.tell("hand_end", game=self._number, seed=self._seed, **fields)

    def close(self) -> None:
        if self._link.is_running:
            fields = protocol.game_end_fields(self._last_hand)
            self._link.tell("game_end", game=self._number, **fields)
        if self._on_close:
            self._on_close()


class _Link:
    """The way to a program. After a failure its process is gone, and the next line starts one."""

    def __init__(self, name: str) -> None:
        self.name, self._command, self._seconds = name, _command(name), _move_seconds()
        self._process: Process | None = None
        self._lock, self._games, self._asked = threading.RLock(), 0, 0

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy has a process of its own."""
        return _Link, (self.name,), {"_command": self._command, "_games": self._games}

    @property
    def is_running(self) -> bool:
        return self._process is not None

    def next_game(self) -> int:
        with self._lock:
            self._games += 1
            return self._games

    def tell(self, kind: str, **fields: object) -> None:
        with self._talking() as process:
            process.send(protocol.line(kind, **fields), self._patience, answered=False)

    def ask(self, **fields: object) -> object:
        with self._talking() as process:
            number = self._asked + 1
            request = protocol.line("move", id=number, **fields)
            answer = process.send(request, self._patience, answered=True)
            self._asked = number
            with contextlib.suppress(ValueError, RecursionError):
                match json.loads(answer):
                    case {"id": its_id, "move": move} if its_id == number:
                        return move
            raise ProcessError(
                f'did not answer with {{"id": {number}, "move": ...}}',
                f": it wrote {brief(answer.decode(errors='replace').strip())}. "
                "Anything but answers belongs on standard error",
            )

    def close(self) -> None:
        with self._lock:
            process, self._process = self._process, None
            if process:
                process.stop()

    @property
    def _patience(self) -> float:
        return self._seconds * (1 if self._asked else FIRST_MOVE)

    @contextlib.contextmanager
    def _talking(self) -> Iterator[Process]:
        with self._lock:
            if self._process is None:
                try:
                    self._process, self._asked = Process(self._command), 0
                except OSError as error:
                    cause = f"Cannot start {self.name}: {error.strerror}."
                    raise AgentError(cause, agent=self.name) from error
            process = self._process
            try:
                yield process
            except BaseException as error:  # Even after Ctrl-C, an answer may be on its way.
                self._process = None
                process.kill()
                if not isinstance(error, ProcessError):
                    raise
                whole, summary = (f"{self.name} {''.join(error.args[:n])}." for n in (2, 1))
                raise AgentError(whole, agent=self.name, summary=summary) from None


def _command(name: str) -> list[str] | str:
    """As a shell would split it, but no shell runs it."""
    text = name.removeprefix(PREFIX).strip()
    if text and sys.platform == "win32":  # Where each program splits its own.
        return text
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise AgentError(f"Cannot start {name}: {error}.", agent=name) from None
    if not words or "\0" in text:
        raise AgentError(f'Give a command, as in "exec=./bot --fast", not {brief(name)}.')
    if found := shutil.which(file := os.path.expanduser(words[0])):  # noqa: PTH111
        return [str(Path(found).absolute()), *words[1:]]
    hint = f"there is no program {file}."
    if os.path.isfile(file):  # noqa: PTH113 (`Path` raises for too long a name.)
        hint = f"{file} is not a program. Make it executable and give its path, as in ./bot, or "
        hint += 'name what runs it, as in "exec=python bot.py".'
    raise AgentError(f"Cannot start {name}: {hint}", agent=name)


def _move_seconds() -> float:
    text = os.environ.get("GIN_MOVE_SECONDS") or str(MOVE_SECONDS)
    with contextlib.suppress(ValueError):
        if math.isfinite(seconds := float(text)) and 0 < seconds <= 86_400:
            return seconds
    raise InputError(f"GIN_MOVE_SECONDS must be above 0 and at most 86400, not {brief(text)}.")
