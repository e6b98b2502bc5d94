"""A tournament's entrants: their names as given and as published, and their players."""

import collections
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from agents.external.boundary import AgentError, Fault
from agents.external.isolated import IsolatedClass
from agents.external.programs import PREFIX
from agents.loading import (
    SUFFIX,
    AgentName,
    built_in_names,
    canonical_name,
    find_player,
    names_a_class,
    without_search,
)
from agents.players import Player
from gin_env.common.errors import InputError, brief
from gin_env.common.files import user_path

MAX_AGENTS = 100
MAX_NAME = 60  # Characters of a short name.
_SCRIPTS = ".py .pyz .js .mjs .ts .jar .java .dll .sh .ps1 .rb .pl .php .lua .jl .r .go .wasm"


class Entrant(NamedTuple):
    name: str  # The NAME of NAME=AGENT, or else the agent as it was given.
    agent: AgentName

    @property
    def key(self) -> str:
        """The agent's name in one spelling, whichever way it was typed."""
        return canonical_name(_as_text(self.agent))

    @property
    def is_external(self) -> bool:
        agent = self.agent
        return isinstance(agent, type) or (isinstance(agent, str) and names_a_class(agent))

    def load(self) -> Player:
        """An `AgentError` is the entrant's own failure. Any other is a mistake in its name."""
        # No other process can import a class from the caller's own script by its name.
        by_name = isinstance(self.agent, str) and not self.key.startswith((PREFIX, "__main__:"))
        try:
            if self.is_external and by_name:
                return IsolatedClass(self.key)
            return find_player(self.agent)
        except AgentError as error:
            error.fault = Fault.LOAD
            raise
        except InputError as error:
            if not (self.is_external or exists(self.key)):
                raise
            raise AgentError(str(error), agent=self.key, fault=Fault.LOAD) from error


def entrants_of(agents: Iterable[AgentName]) -> list[Entrant]:
    if isinstance(agents, str) or not isinstance(agents, Iterable):
        raise InputError(f"Give a list of agents, not {agents!r}.")
    entrants = [each for agent in agents for each in _entrants(agent)]
    if len(entrants) > MAX_AGENTS:
        raise InputError(f"A tournament takes at most {MAX_AGENTS} agents, not {len(entrants)}.")
    if len(entrants) < 2:
        raise InputError(f"A tournament needs at least two agents, not {len(entrants)}.")
    for names in ([each.key for each in entrants], [each.name for each in entrants]):
        [(name, times)] = collections.Counter(names).most_common(1)
        if times > 1:
            raise InputError(f"{name} is entered more than once.")
    return entrants


def _entrants(agent: AgentName) -> list[Entrant]:
    """From AGENT or NAME=AGENT. A run's folder gives its snapshots, oldest first."""
    name = ""
    if isinstance(agent, str) and "=" in agent and not (agent.startswith(PREFIX) or exists(agent)):
        name, agent = (part.strip() for part in agent.split("=", 1))
        if not 0 < len(name) <= MAX_NAME:
            raise InputError(f"A short name has 1 to {MAX_NAME} characters, unlike {brief(name)}.")
    text, snapshots = _as_text(agent), []
    if text not in built_in_names() and exists(text):
        snapshots = sorted((user_path(text) / "snapshots").glob(f"[!.]*{SUFFIX}"))
    if snapshots:
        return [Entrant(f"{name}/{each.stem}" if name else str(each), each) for each in snapshots]
    return [Entrant(name or text, agent)]


def _as_text(agent: AgentName) -> str:
    if isinstance(agent, type):
        return f"{agent.__module__}:{agent.__qualname__}"
    return os.fspath(agent) if isinstance(agent, os.PathLike) else str(agent)


def exists(agent: str) -> bool:
    # `Path.exists` raises an error for a name that is too long.
    return bool(agent) and os.path.exists(user_path(without_search(agent)))  # noqa: PTH110


def scripts_in(command: Sequence[str]) -> list[str]:
    """The words of a command that name source files, such as the bot.py of "python bot.py"."""
    return [
        word for word in command if Path(word).suffix.lower() in _SCRIPTS.split() and exists(word)
    ]
