"""Who sits where, and what each player is called."""

import functools
import os
from pathlib import Path
from string import Template

from agents.external.programs import PREFIX
from agents.loading import (
    ONNX_SUFFIX,
    SUFFIX,
    built_in_names,
    canonical_name,
    find_checkpoint,
    is_onnx,
    names_a_class,
    without_search,
)
from gin_app.text.words import called, counted, pretty
from gin_env.common.errors import InputError
from gin_env.records import Record
from gin_env.records.game import RecordedGame
from gin_env.records.model import SEATS

PERSON, BOT = 0, 1
YOU = "You"
MADE_UP_NOTE = "made-up-moves"


def lasting_name(agent: object) -> str:
    """A name for an agent that means the same from any folder."""
    if isinstance(agent, type):
        return f"{agent.__module__}:{agent.__qualname__}"
    if not isinstance(agent, str | os.PathLike):
        raise InputError(f"An agent is a name, a checkpoint's path or a class, not {agent!r}.")
    name = canonical_name(os.fspath(agent))
    network = without_search(name)
    if network in built_in_names() or (isinstance(agent, str) and names_a_class(name)):
        return name
    path = find_checkpoint(network)
    # An ONNX file is known by its suffix, which the target of a link may lack.
    path = path.parent.resolve() / path.name if is_onnx(network) else path.resolve()
    return f"{path}{name.removeprefix(network)}"


def title_of(name: str) -> str:
    """A short name for an agent."""
    if names_a_class(name):
        return name if name.startswith(PREFIX) else name.partition(":")[2]
    return player_title(name)


def player_title(name: str) -> str:
    """A short name for a player of a record, which may name a person as well as an agent."""
    network = without_search(name)
    if network in built_in_names():
        return name.capitalize().replace("Eaai", "EAAI").replace("Level-", "Level ")
    path = Path(" ".join(network.split()))
    if path.suffix.lower() not in (SUFFIX, ONNX_SUFFIX):
        return " ".join(name.split())
    short = f"{path.parent.name}/{path.stem}" if path.parent.name else path.stem
    return short + name.removeprefix(network)


def whose(name: str) -> str:
    return {YOU: "Your", "They": "Their"}.get(called(name), f"{name}'s")


def spoken(text: str, mover: str = YOU, other: str = "") -> str:
    """Fill in a sentence about two players, with pronouns or with their names.

    The mover is `$you`, `$your` and `$yours`. The other is `$they`, `$them`, `$their` and
    `$theirs`. The verbs must suit any subject, as "took" and "can meld" do.
    """
    words = dict(zip(("you", "_", "your", "yours"), _forms(mover), strict=True))
    theirs = _forms("your opponent" if called(mover) == YOU else other or "the opponent")
    words |= zip(("they", "them", "their", "theirs"), theirs, strict=True)
    words |= {"You": called(mover), "Your": whose(mover)}
    return Template(pretty(text)).substitute(words)


def _forms(name: str) -> tuple[str, ...]:
    pronouns = {YOU: ("you", "you", "your", "yours"), "They": ("they", "them", "their", "theirs")}
    return pronouns.get(called(name), (name, name, whose(name), whose(name)))


_title = functools.cache(player_title)  # A long file names the same few players throughout.


def names_in(game: RecordedGame) -> list[str]:
    """The players' short names, with their seats if the names are the same."""
    names = [_title(name) for name in game.heading.players]
    return names if len({*map(called, names)}) == 2 else [f"{names[0]} {seat}" for seat in SEATS]


def made_up_moves(record: Record) -> int:
    """How many moves of the first hand only lead to the position that the person played from."""
    count = record.notes.get(MADE_UP_NOTE, "")
    return int(count) if count.isdecimal() and len(count) < 5 else 0


def summary(game: RecordedGame) -> str:
    """A game's score and result, in one line."""
    names, count = names_in(game), game.final_count
    totals, seat = (count.totals, count.winner) if count else (game.scores, game.winner)
    winner = "no winner" if seat is None else f"{called(names[seat])} won"
    return (
        f"{names[0]} {totals[0]}, {names[1]} {totals[1]} after "
        f"{counted(game.hands_played, 'hand')}: {winner if game.over else 'unfinished'}"
    )
