"""How a league tells whether an entrant has changed since it played."""

import contextlib
import dataclasses
import hashlib
import shutil
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from agents.arena.entrants import scripts_in
from agents.arena.luck import OFF
from agents.arena.matches import Match, play_batch, playing
from agents.external.classes import ClassPlayer
from agents.external.isolated import IsolatedClass
from agents.external.player import ExternalPlayer
from agents.external.programs import ProgramPlayer, words_of
from agents.loading import find_checkpoint, find_player, without_search
from agents.players import Player
from gin_env.common.errors import InputError
from gin_env.core.chance import Purpose
from gin_env.jit import Ints, Records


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
    """Whether the player is no longer the one that gave the fingerprint `before`."""
    if not isinstance(player, ExternalPlayer):  # A network is read from its file only once.
        return False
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

    with playing(player, gentle := find_player("gentle")):
        play_batch(player, gentle, test, range(0, 2 * games, 2), note)
    return digest.hexdigest()


def digests_of_files(player: Player) -> dict[str, str]:
    """Of a class's modules, a program's scripts or else its executable, or a network's file."""
    files: dict[str, str | Path | None] = {}
    if isinstance(player, ProgramPlayer):
        words = words_of(player.name)
        files = {word: word for word in scripts_in(words)} or {words[0]: shutil.which(words[0])}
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
