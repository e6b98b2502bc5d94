"""Who sits where, and what each is called."""

import functools
import os
import re
from pathlib import Path
from string import Template

from agents.external.programs import PREFIX
from agents.loading import SUFFIX, built_in_names, find_checkpoint, names_a_class
from gin_app.text.words import called, counted, pretty
from gin_env.common.errors import InputError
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
    return {YOU: "Your", "They": "Their"}.get(called(name), f"{name}'s")


def spoken(text: str, mover: str = YOU, other: str = "") -> str:
    """A sentence of ours about two players. Its verbs must suit any subject: "took", "can meld".

    The mover is `$you`, `$your` and `$yours`. The other is `$they`, `$them`, `$their(s)`.
    """
    unnamed = not other or called(mover) == YOU
    words = dict(zip(("you", "_", "your", "yours"), _forms(mover), strict=True))
    theirs = _forms(
        "your opponent" if called(mover) == YOU else "the opponent" if unnamed else other
    )
    words |= zip(("they", "them", "their", "theirs"), theirs, strict=True)
    words |= {"You": called(mover), "Your": whose(mover)}
    return Template(pretty(text)).substitute(words)


def _forms(name: str) -> tuple[str, ...]:
    pronouns = {YOU: ("you", "you", "your", "yours"), "They": ("they", "them", "their", "theirs")}
    return pronouns.get(called(name), (name, name, whose(name), whose(name)))


_title = functools.cache(player_title)  # A long file names the same few players throughout.


def names_in(game: RecordedGame) -> list[str]:
    names = [_title(name) for name in game.heading.players]
    return names if len({*map(called, names)}) == 2 else [f"{names[0]} {seat}" for seat in SEATS]


def summary(game: RecordedGame) -> str:
    names, count = names_in(game), game.final_count
    totals, seat = (count.totals, count.winner) if count else (game.scores, game.winner)
    winner = "no winner" if seat is None else f"{called(names[seat])} won"
    return (
        f"{names[0]} {totals[0]}, {names[1]} {totals[1]} after "
        f"{counted(game.hands_played, 'hand')}: {winner if game.over else 'unfinished'}"
    )
