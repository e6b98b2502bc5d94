"""Who sits where, and what each is called."""

import os
from pathlib import Path

from agents.loading import SUFFIX, built_in_names, find_checkpoint, names_a_class
from agents.outside.programs import PREFIX
from gin_env.errors import InputError

PERSON, BOT = 0, 1
YOU = "You"


def lasting_name(agent: object) -> str:
    """A name for an agent that means the same from any folder."""
    if isinstance(agent, type):
        return f"{agent.__module__}:{agent.__qualname__}"
    if not isinstance(agent, str | os.PathLike):
        raise InputError(f"An agent is a name, a checkpoint's path or a class, not {agent!r}.")
    name = os.fspath(agent)
    if isinstance(agent, str) and names_a_class(name):
        return name
    if isinstance(agent, str) and name.lower() in built_in_names():
        return name.lower()
    return str(find_checkpoint(name).resolve())


def title_of(name: str) -> str:
    """A short name for an agent."""
    if names_a_class(name):
        return name if name.startswith(PREFIX) else name.partition(":")[2]
    return player_title(name)


def player_title(name: str) -> str:
    """A record may name anybody, so only a checkpoint's path is shortened."""
    if name in built_in_names():
        return name.capitalize().replace("Eaai", "EAAI")
    name = " ".join(name.split())
    path = Path(name)
    if path.suffix != SUFFIX:
        return name
    return f"{path.parent.name}/{path.stem}" if path.parent.name else path.stem


def whose(name: str) -> str:
    return "Your" if name == YOU else f"{name}'s"


def voice(name: str) -> dict[str, str]:
    """What `$you` and its kin stand for in a sentence about the player `name`."""
    if name == YOU:
        return {"You": YOU, "you": "you", "Your": "Your", "your": "your", "have": "have", "s": ""}
    their = whose(name)
    return {"You": name, "you": name, "Your": their, "your": their, "have": "has", "s": "s"}
