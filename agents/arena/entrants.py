"""Who is in a tournament: their names, their players, and their files."""

import collections
import contextlib
import functools
import hashlib
import itertools
import os
import secrets
import shutil
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from agents.arena.hosted import Hosted
from agents.external.boundary import AgentError
from agents.external.programs import PREFIX, Program, words_of
from agents.loading import (
    SUFFIX,
    AgentName,
    built_in_names,
    find_checkpoint,
    find_player,
    names_a_class,
    without_search,
)
from agents.players import Player
from gin_env.common.errors import InputError, brief
from gin_env.core.rules import Rules

MAX_AGENTS = 100
MAX_NAME = 60  # Characters of a short name.
_CODE = ".py .pyz .js .mjs .ts .jar .java .class .dll .sh .ps1 .rb .pl .php .lua .jl .r .go .wasm"


class Entry(NamedTuple):
    name: str  # Its short name, or else the same as `typed`.
    agent: AgentName

    @property
    def typed(self) -> str:
        if isinstance(self.agent, type):
            return f"{self.agent.__module__}:{self.agent.__qualname__}"
        return os.fspath(self.agent) if isinstance(self.agent, os.PathLike) else str(self.agent)


def entries_of(agents: Iterable[AgentName]) -> list[Entry]:
    if isinstance(agents, str) or not isinstance(agents, Iterable):
        raise InputError(f"Give a list of agents, not {agents!r}.")
    entries = [each for agent in agents for each in _entries(agent)]
    if len(entries) > MAX_AGENTS:
        raise InputError(f"A tournament takes at most {MAX_AGENTS} agents, not {len(entries)}.")
    if len(entries) < 2:
        raise InputError(f"A tournament needs at least two agents, not {len(entries)}.")
    for names in ([each.typed for each in entries], [each.name for each in entries]):
        [(name, times)] = collections.Counter(names).most_common(1)
        if times > 1:
            raise InputError(f"{name} is entered more than once.")
    return entries


def _entries(agent: AgentName) -> list[Entry]:
    """From AGENT or NAME=AGENT. A run's folder gives its snapshots, oldest first."""
    name = ""
    if isinstance(agent, str) and "=" in agent and not (agent.startswith(PREFIX) or _exists(agent)):
        name, agent = (part.strip() for part in agent.split("=", 1))
        if not 0 < len(name) <= MAX_NAME:
            raise InputError(f"A short name has 1 to {MAX_NAME} characters, unlike {brief(name)}.")
    snapshots = []
    if isinstance(agent, str | os.PathLike) and agent not in built_in_names() and _exists(agent):
        snapshots = sorted((Path(agent).expanduser() / "snapshots").glob(f"[!.]*{SUFFIX}"))
    entries = [Entry(name and f"{name}/{each.stem}", each) for each in snapshots]
    return [Entry(each.name or each.typed, each.agent) for each in entries or [Entry(name, agent)]]


def _exists(agent: str | os.PathLike[str]) -> bool:
    return os.path.exists(os.path.expanduser(without_search(os.fspath(agent))))  # noqa: PTH110, PTH111


def admit(entry: Entry, rules: Rules, *, hosted: bool) -> Player:
    """An `AgentError` is the entrant's own failure. Any other is a mistake in its name."""
    agent = entry.agent
    is_code = isinstance(agent, str) and names_a_class(agent)
    try:
        by_name = is_code and not entry.typed.startswith(PREFIX)
        player = Hosted(entry.typed) if hosted and by_name else find_player(agent)
        player.check_rules(rules)
    except InputError as error:
        is_there = is_code or isinstance(agent, type) or _exists(entry.typed)
        if isinstance(error, AgentError) or not is_there:
            raise
        raise AgentError(str(error), agent=entry.typed) from error
    return player


class Files:
    """What an entrant's files held when it was admitted."""

    def __init__(self, entry: Entry, player: Player) -> None:
        self._entry, self._code, self._data = entry, dict[str, str](), dict[str, str]()
        self.digests: dict[str, str] = {}
        if isinstance(player, Program):
            self._code, self._data = _files_of_program(words_of(player.name))
        elif isinstance(player, Hosted):
            self._code = player.modules
        elif isinstance(entry.agent, type) or names_a_class(entry.typed):
            module = entry.typed.partition(":")[0]
            if file := getattr(sys.modules.get(module), "__file__", None):
                self._code = {module: file}
            else:  # As in a notebook, where nobody can say that it is still the same.
                self.digests = {module: secrets.token_hex()}
        elif _exists(entry.typed) or without_search(entry.typed) in built_in_names():
            with contextlib.suppress(InputError):  # A script or a level, which never changes.
                checkpoint = str(find_checkpoint(without_search(entry.typed)))
                self.digests = _digests({"checkpoint": checkpoint})  # It is read only once.
        self.digests |= _digests(self._code | self._data)

    def unchanged(self) -> dict[str, str]:
        """The digests that a match just played rests on. Data that changes is a program's log."""
        now = _digests(self._code | self._data)
        changed = [key for key in self._code | self._data if now.get(key) != self.digests.get(key)]
        for key in self._code.keys() & changed:
            cause = f"{self._code[key]} changed during the league. Run it again."
            raise AgentError(cause, agent=self._entry.typed)
        return {key: digest for key, digest in self.digests.items() if key not in changed}


def _files_of_program(words: list[str]) -> tuple[dict[str, str], dict[str, str]]:
    """The code and the data that its command may name, each by the word that names it."""
    program = os.path.expanduser(words[0])  # noqa: PTH111 (`Path` would drop a leading ./)
    code, data = {words[0]: shutil.which(program) or program}, dict[str, str]()
    for before, word in itertools.pairwise(words):
        file = word.partition("=")[2] if word.startswith("-") else word
        file = f"{word.replace('.', '/')}.py" if before == "-m" else file
        (code if Path(file).suffix.lower() in _CODE.split() else data)[word] = file
    return code, data


def _digests(files: Mapping[str, str]) -> dict[str, str]:
    found = {}
    for key, file in files.items():
        with contextlib.suppress(OSError):
            if Path(file).is_file():
                stat = Path(file).stat()
                as_of = stat.st_ino, stat.st_size, stat.st_ctime_ns, stat.st_mtime_ns
                found[key] = _digest(file, as_of)
    return found


@functools.lru_cache(4096)
def _digest(file: str, _as_of: object) -> str:
    with Path(file).open("rb") as contents:
        return hashlib.file_digest(contents, "sha256").hexdigest()
