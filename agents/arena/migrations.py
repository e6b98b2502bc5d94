"""Opening the league folders of release 0.3."""

import contextlib
import dataclasses
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from agents.arena.fingerprints import Fingerprint
from agents.arena.luck import OFF
from agents.arena.matches import Match, Tally, play_batch, playing
from agents.external.player import ExternalPlayer
from agents.players import Player
from gin_env.common.folders import ResumableFolder

UNKNOWN_MOVES = "unknown"  # Stands for the digest of moves that a version 1 result does not have.
REPLAYED = 20  # Games from the start of such a result, which are played again to confirm it.
_FIRST_HASHED_SEED = 100  # Under a lower seed, release 0.3 gave external agents other seeds.


def protect_secrets(folder: ResumableFolder) -> None:
    """Release 0.3 let anybody read the seed, and its leaderboard showed commands and errors."""
    with contextlib.suppress(OSError):  # Some disks have no modes.
        folder.manifest.chmod(0o600)
        (folder.path / "pairings").chmod(0o700)
    old_page = folder.path / "index.html"
    if old_page.is_file() and not old_page.is_symlink():
        text = old_page.read_bytes()
        if b"<title>Gin rummy league</title>" in text and b" a pairing, on mirrored" in text:
            old_page.unlink()


def upgrade_pairing(fields: dict[str, Any]) -> dict[str, Any] | None:
    """Version 1 knew an entrant by its files alone. It also stored failures, which are dropped."""
    if "format" in fields:
        return fields
    if "failed" in fields:
        return None
    agents = {name: Fingerprint(UNKNOWN_MOVES, files) for name, files in fields["agents"].items()}
    return fields | {"format": "gin-league-pairing", "version": 2, "agents": agents}


def is_same(stored: Fingerprint, now: Fingerprint) -> bool:
    """Version 1 listed more files than a fingerprint does, so only those in both are compared."""
    if stored.moves != UNKNOWN_MOVES:
        return stored == now
    return all(stored.files.get(key, digest) == digest for key, digest in now.files.items())


def replays_alike(
    tally: Tally, players: Sequence[Player], now: Iterable[Fingerprint], match: Match
) -> bool:
    """Whether a version 1 result starts as it would today, as far as playing again can tell."""
    external = [each for each in players if isinstance(each, ExternalPlayer)]
    if any(each.moves is None for each in now) or (external and match.seed < _FIRST_HASHED_SEED):
        return True
    one, other = players
    games = range(min(REPLAYED, match.size))
    if any(each.has_act_batch for each in external):  # Its moves may depend on its whole batch.
        games = next(match.between(one, other).batches())
    with playing(one, other):
        again = play_batch(one, other, dataclasses.replace(match, adjust=OFF), games)
    if len(games) == match.size and not np.array_equal(again.points, tally.points):
        return False
    return np.array_equal(again.results, tally.results[: len(games)])
