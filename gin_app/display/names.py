"""Who sits where, and what each is called."""

import functools
import os
import re
from pathlib import Path

from agents.loading import SUFFIX, built_in_names, find_checkpoint, names_a_class
from agents.outside.programs import PREFIX
from gin_app.display.words import counted
from gin_env.errors import InputError
from gin_env.records.game import RecordedGame
from gin_env.records.model import SEATS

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
    network, search = part_from_search(name)
    if isinstance(agent, str) and network.lower() in built_in_names():
        return name.lower()
    return f"{find_checkpoint(network).resolve()}{search}"


def part_from_search(name: str) -> tuple[str, str]:
    """The network's name, and any "+search" or "+search@BUDGET" after it."""
    found = re.fullmatch(r"(.+)\+search(?:@[0-9]+)?", name)
    return (found[1], name[found.end(1) :]) if found else (name, "")


def title_of(name: str) -> str:
    """A short name for an agent."""
    if names_a_class(name):
        return name if name.startswith(PREFIX) else name.partition(":")[2]
    return player_title(name)


def player_title(name: str) -> str:
    """A record may name anybody, so only a checkpoint's path is shortened."""
    network, search = part_from_search(name)
    if network in built_in_names():
        return name.capitalize().replace("Eaai", "EAAI").replace("Level-", "Level ")
    path = Path(" ".join(network.split()))
    if path.suffix != SUFFIX:
        return " ".join(name.split())
    return (f"{path.parent.name}/{path.stem}" if path.parent.name else path.stem) + search


def whose(name: str) -> str:
    return "Your" if name == YOU else f"{name}'s"


def voice(name: str) -> dict[str, str]:
    """What `$you` and its kin stand for in a sentence about the player `name`."""
    if name == YOU:
        return {"You": YOU, "you": "you", "Your": "Your", "your": "your", "have": "have", "s": ""}
    their = whose(name)
    return {"You": name, "you": name, "Your": their, "your": their, "have": "has", "s": "s"}


_title = functools.cache(player_title)  # A long file names the same few players throughout.


def names_in(game: RecordedGame) -> list[str]:
    names = [_title(name) for name in game.heading.players]
    return names if names[0] != names[1] else [f"{names[0]} {seat}" for seat in SEATS]


def summary(game: RecordedGame) -> str:
    names, count = names_in(game), game.final_count
    totals, seat = (count.totals, count.winner) if count else (game.scores, game.winner)
    winner = "no winner" if seat is None else f"{names[seat]} won"
    return (
        f"{names[0]} {totals[0]}, {names[1]} {totals[1]} after "
        f"{counted(game.hands_played, 'hand')}: {winner if game.over else 'unfinished'}"
    )
