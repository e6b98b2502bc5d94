"""A tournament's entrants: their names, their players, and how a league knows them again."""

import collections
import contextlib
import dataclasses
import hashlib
import os
import shutil
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from agents.arena.luck import OFF
from agents.arena.matches import Match, play_batch
from agents.external.boundary import AgentError, Fault, alarm
from agents.external.classes import ClassPlayer
from agents.external.isolated import IsolatedClass
from agents.external.player import ExternalPlayer
from agents.external.programs import PREFIX, ProgramPlayer, words_of
from agents.loading import (
    SUFFIX,
    AgentName,
    built_in_names,
    canonical_name,
    find_checkpoint,
    find_player,
    names_a_class,
    without_search,
)
from agents.players import Player
from gin_env.common.errors import InputError, brief
from gin_env.common.files import user_path
from gin_env.common.processes import torch_on_one_thread
from gin_env.core.chance import Purpose
from gin_env.jit import Ints, Records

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
            if not (self.is_external or _exists(self.key)):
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
    if isinstance(agent, str) and "=" in agent and not (agent.startswith(PREFIX) or _exists(agent)):
        name, agent = (part.strip() for part in agent.split("=", 1))
        if not 0 < len(name) <= MAX_NAME:
            raise InputError(f"A short name has 1 to {MAX_NAME} characters, unlike {brief(name)}.")
    text, snapshots = _as_text(agent), []
    if text not in built_in_names() and _exists(text):
        snapshots = sorted((user_path(text) / "snapshots").glob(f"[!.]*{SUFFIX}"))
    if snapshots:
        return [Entrant(f"{name}/{each.stem}" if name else str(each), each) for each in snapshots]
    return [Entrant(name or text, agent)]


def _as_text(agent: AgentName) -> str:
    if isinstance(agent, type):
        return f"{agent.__module__}:{agent.__qualname__}"
    return os.fspath(agent) if isinstance(agent, os.PathLike) else str(agent)


def _exists(agent: str) -> bool:
    # `Path.exists` raises an error for a name that is too long.
    return bool(agent) and os.path.exists(user_path(without_search(agent)))  # noqa: PTH110


def short_names(names: Sequence[str]) -> dict[str, str]:
    """A distinct name for each entrant that shows no folder and none of a program's arguments."""
    shown: dict[str, str] = {}
    for name in names:
        short = candidate = _short_name(name)
        for number in range(2, len(names) + 2):
            if candidate not in shown.values():
                break
            candidate = f"{short} ({number})"
        shown[name] = candidate
    return shown


def _short_name(name: str) -> str:
    if name.startswith(PREFIX):
        with contextlib.suppress(ValueError, IndexError):  # It may be no command at all.
            words = words_of(name)
            word = (_scripts_in(words) or words)[0]
            if "=" not in word:  # As in "KEY=secret ./bot", which only a shell could run.
                return Path(word).name
        return "a program"
    if not (_exists(name) or Path(name).is_absolute()):
        return name
    path = user_path(name).absolute()
    if path.parent.name == "snapshots":
        return f"{path.parent.parent.name}/{path.stem}"
    return path.name


def _scripts_in(command: Sequence[str]) -> list[str]:
    """The words of a command that name source files, such as the bot.py of "python bot.py"."""
    return [
        word for word in command if Path(word).suffix.lower() in _SCRIPTS.split() and _exists(word)
    ]


@dataclass(frozen=True)
class Fingerprint:
    """What a league stores with each result, to tell later whether the entrant has changed.

    `moves` is a digest of its moves in a few test games, which shows a change in anything that it
    imports or reads. It is None if the entrant does not repeat its own moves. `files` has a digest
    of each of its own files, which shows an edit too small to alter those games.
    """

    moves: str | None
    files: dict[str, str]


def fingerprint(player: Player, match: Match, expected: Collection[str | None] = ()) -> Fingerprint:
    """If its moves give one of the `expected` digests, it is not asked to repeat them."""
    moves = digest_of_moves(player, match)
    may_vary = isinstance(player, ExternalPlayer) and moves not in expected
    repeats = not may_vary or digest_of_moves(player, match) == moves
    return Fingerprint(moves if repeats else None, digests_of_files(player))


def has_changed(player: Player, match: Match, before: Fingerprint) -> bool:
    """Whether an external player is no longer the one that gave the fingerprint `before`."""
    if before.moves is None:
        return digests_of_files(player) != before.files
    now = fingerprint(player, match, [before.moves])
    return now.files != before.files or now.moves not in (before.moves, None)


def digest_of_moves(player: Player, match: Match) -> str:
    """Play a few games against Gentle, from one seat, on deals that no pairing uses."""
    fewest, most = (8, 64) if match.single_hands else (2, 8)
    games = min(max(match.size // 4, fewest), most)
    test = dataclasses.replace(match, purpose=Purpose.SELECTION, adjust=OFF)
    digest = hashlib.sha256()

    def note(games: Records, tables: Ints) -> None:
        for field in ("passes", "draws", "throws", "outcome", "points"):
            digest.update(str(games[field][tables].tolist()).encode())

    with alarm.armed(), torch_on_one_thread(), player.closing():
        play_batch(player, find_player("gentle"), test, range(0, 2 * games, 2), note)
    return digest.hexdigest()


def digests_of_files(player: Player) -> dict[str, str]:
    """Of a class's modules, a program's scripts or else its executable, or a network's file."""
    files: dict[str, str | Path | None] = {}
    if isinstance(player, ProgramPlayer):
        words = words_of(player.name)
        files = {word: word for word in _scripts_in(words)} or {words[0]: shutil.which(words[0])}
    elif isinstance(player, ClassPlayer | IsolatedClass):
        files = dict(player.source_files)
    else:
        with contextlib.suppress(InputError):  # A script or a level has no file.
            files = {"checkpoint": find_checkpoint(without_search(player.name))}
    digests = {}
    for key, file in files.items():
        with contextlib.suppress(OSError), Path(file or "").open("rb") as contents:
            digests[key] = hashlib.file_digest(contents, "sha256").hexdigest()
    return digests
