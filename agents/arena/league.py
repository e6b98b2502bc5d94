"""A league is a tournament that keeps its results in a folder. Nothing in that folder is ever run.

league.json         the settings, with the secret seed
pairings/           a file for the result of each pairing
public/index.html   the leaderboard, which is the only part that others may read
"""

import contextlib
import dataclasses
import hashlib
import itertools
import json
import secrets
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, TypeAlias

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, NonNegativeInt, ValidationError

from agents.arena import migrations
from agents.arena.fingerprints import Fingerprint, fingerprint, has_changed
from agents.arena.leaderboard import LEADERBOARD
from agents.arena.luck import OFF
from agents.arena.matches import Match, Tally
from agents.external.boundary import AgentError, Fault
from agents.external.player import ExternalPlayer
from agents.players import Player
from gin_env.common.errors import InputError
from gin_env.common.files import PathLike, check_format, read_json, write_atomically, write_json
from gin_env.common.folders import ResumableFolder
from gin_env.common.text import decode_text
from gin_env.core.rules import as_rules
from gin_env.core.scoring import OUTCOMES

FORMAT, VERSION = "gin-league", 1
PAIRING_FORMAT, PAIRING_VERSION = "gin-league-pairing", 2

_Count: TypeAlias = Annotated[int, Field(ge=0, lt=2**62)]


class _Settings(BaseModel):
    rules: str
    size: int
    unit: str
    adjust: str
    seed: NonNegativeInt


class _StoredPairing(BaseModel):
    agents: dict[str, Fingerprint]  # The counts below are from the side of the first.
    results: list[Literal[-1, 0, 1]]
    truncated: _Count
    endings: dict[str, tuple[_Count, _Count, _Count]]
    points: tuple[_Count, _Count, _Count]
    luck: list[FiniteFloat] | None


class _KeptResult(NamedTuple):
    tally: Tally
    fingerprints: tuple[Fingerprint, Fingerprint]  # Of the two entrants that played it.


class League:
    """Keeps each result for as long as its two entrants stay the same."""

    def __init__(self, path: Path, match: Match, tell: Callable[[str], None]) -> None:
        self.path, self.match, self._tell = path, match, tell
        self._files = _PairingFiles(path / "pairings", match)
        # All of these go by a player's own name, which stays the same under any NAME=.
        self._kept: dict[tuple[str, str], _KeptResult] = {}  # What the folder held at the start.
        self._stored: list[tuple[str, str]] = []  # The pairings played since then.
        self._fingerprints: dict[str, Fingerprint] = {}
        self._to_forget: set[str] = set()

    def read(self, players: Sequence[str]) -> None:
        for pairing in itertools.combinations(players, 2):
            if kept := self._files.read(*pairing):
                self._kept[pairing] = kept

    def enter(self, name: str, player: Player, *, again: bool) -> None:
        """Take the entrant's fingerprint. With `again`, none of its results is recalled."""
        before = [
            kept.fingerprints[pairing.index(player.name)]
            for pairing, kept in self._kept.items()
            if player.name in pairing
        ]
        now = fingerprint(player, self.match, {each.moves for each in before})
        self._fingerprints[player.name] = now
        if again:
            self._to_forget.add(player.name)
        elif not all(_is_same(each, now) for each in before):
            self._tell(f"{name} has changed, and plays its pairings again.")
        elif before and now.moves is None:
            self._tell(
                f"{name} does not repeat its moves for the same seed, so only a change to its own "
                "code can be noticed. After any other change to it, use --again."
            )

    def recall(self, one: Player, other: Player) -> Tally | None:
        """The pairing's result, if the folder has one from these entrants as they are now."""
        pairing = one.name, other.name
        if (kept := self._kept.get(pairing)) is None or self._to_forget.intersection(pairing):
            return None
        now = self._fingerprints[one.name], self._fingerprints[other.name]
        if not all(map(_is_same, kept.fingerprints, now)):
            return None
        if kept.fingerprints != now:  # It is from release 0.3.
            if not migrations.replays_alike(kept.tally, (one, other), now, self.match):
                self._tell(
                    f"{one.name} and {other.name} no longer play as they did: playing again."
                )
                return None
            self._files.write(*pairing, _KeptResult(kept.tally, now))
        return kept.tally

    def store(self, one: Player, other: Player, tally: Tally) -> None:
        # Old results go only once there is a new one, so an entrant that fails at once loses none.
        for name in self._to_forget.intersection((one.name, other.name)):
            self._files.delete_all_of(name)
            self._to_forget.remove(name)
        now = self._fingerprints[one.name], self._fingerprints[other.name]
        self._files.write(one.name, other.name, _KeptResult(tally, now))
        self._stored.append((one.name, other.name))

    def require_unchanged(self, player: Player) -> None:
        """A class or program starts anew for each pairing, so it may have changed between them."""
        played = [pairing for pairing in self._stored if player.name in pairing]
        before = self._fingerprints[player.name]
        if (
            played
            and isinstance(player, ExternalPlayer)
            and has_changed(player, self.match, before)
        ):
            for pairing in played:
                self._files.delete(*pairing)
            cause = f"{player.name} changed during the league. Run the league again."
            raise AgentError(cause, agent=player.name, fault=Fault.CHANGED)

    def publish(self, page: bytes) -> None:
        (self.path / LEADERBOARD).parent.mkdir(exist_ok=True)
        write_atomically(self.path / LEADERBOARD, page)


def _is_same(stored: Fingerprint, now: Fingerprint) -> bool:
    if stored.moves == migrations.UNKNOWN_MOVES:
        return migrations.has_same_files(stored, now)
    return stored == now


@contextlib.contextmanager
def open_league(
    path: PathLike, match: Match, tell: Callable[[str], None], *, has_seed: bool
) -> Iterator[League]:
    """Begin a league in `path`, or go on with the one there, whose settings `match` must have.

    Unless the caller `has_seed`, the seed is the league's own, which is drawn when it begins.
    """
    folder = ResumableFolder(path, "league")
    with folder.held():
        if not folder.has_begun:
            seed = match.seed if has_seed else secrets.randbits(63)
            settings = _settings_of(dataclasses.replace(match, seed=seed))
            write_json(folder.manifest, FORMAT, VERSION, settings.model_dump(), private=True)
        begun = _read_settings(folder.manifest)
        (folder.path / "pairings").mkdir(mode=0o700, exist_ok=True)  # Its files hold commands.
        migrations.protect_secrets(folder)
        match = match if has_seed else dataclasses.replace(match, seed=begun.seed)
        _require_same(folder.path, begun, match)
        yield League(folder.path, match, tell)


def _settings_of(match: Match) -> _Settings:
    rules, size, unit = str(match.rules), match.size, match.unit
    return _Settings(rules=rules, size=size, unit=unit, adjust=match.adjust, seed=match.seed)


def _read_settings(file: Path) -> _Settings:
    try:
        return _Settings.model_validate(read_json(file, FORMAT, VERSION))
    except ValidationError as errors:
        first = errors.errors()[0]
        raise InputError(f"{file} is damaged: {first['loc'][0]}: {first['msg']}.") from None


def _require_same(path: Path, begun: _Settings, match: Match) -> None:
    same = {
        f"--rules {begun.rules}": as_rules(begun.rules) == match.rules,
        f"--{begun.unit} {begun.size}": (begun.unit, begun.size) == (match.unit, match.size),
        f"--adjust {begun.adjust}": begun.adjust == match.adjust,
        "another seed (leave out --seed)": begun.seed == match.seed,
    }
    if other := [setting for setting, is_same in same.items() if not is_same]:
        raise InputError(
            f"The league in {path} has {' and '.join(other)}. Keep to that, or use another --out."
        )


class _PairingFiles:
    """The folder that has a file for each pairing's result."""

    def __init__(self, path: Path, match: Match) -> None:
        self.path, self.match = path, match

    def write(self, one: str, other: str, result: _KeptResult) -> None:
        tally = result.tally
        stored = _StoredPairing(
            agents=dict(zip((one, other), result.fingerprints, strict=True)),
            results=tally.results.tolist(),
            truncated=tally.truncated,
            endings=dict(zip(OUTCOMES, tally.endings.T.tolist(), strict=True)),
            points=tally.points.tolist(),
            luck=None if tally.luck is None else tally.luck.tolist(),
        )
        write_json(self._file(one, other), PAIRING_FORMAT, PAIRING_VERSION, stored.model_dump())

    def read(self, one: str, other: str) -> _KeptResult | None:
        """The result of a pairing from the side of `one`, if the folder has it."""
        if not (file := self._file(one, other)).exists():
            return None
        damaged = InputError(f"{file} is damaged. Delete it, to play that pairing again.")
        try:
            fields = json.loads(decode_text(file.read_bytes()))
            if "format" not in fields:
                fields = migrations.pairing_from_version_1(fields)
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            raise damaged from None
        if fields is None:
            return None
        check_format(fields, file, PAIRING_FORMAT, PAIRING_VERSION)
        try:
            stored = _StoredPairing.model_validate(fields)
            tally, fingerprints = self._tally(stored), (stored.agents[one], stored.agents[other])
        except (ValueError, KeyError):
            raise damaged from None
        return _KeptResult(
            tally if [*stored.agents] == [one, other] else tally.swapped(), fingerprints
        )

    def delete(self, one: str, other: str) -> None:
        self._file(one, other).unlink(missing_ok=True)

    def delete_all_of(self, name: str) -> None:
        for file in self.path.glob(f"*{self._mark(name)}*.json"):
            file.unlink()

    def _tally(self, stored: _StoredPairing) -> Tally:
        size = self.match.size
        endings = np.array([stored.endings[outcome] for outcome in OUTCOMES]).T
        expected = size, 0 if self.match.adjust == OFF else size
        if (len(stored.results), len(stored.luck or ())) != expected or endings.sum() < size:
            raise ValueError("The counts do not fit the league's settings.")
        results, points = np.array(stored.results), np.array(stored.points)
        luck = np.array(stored.luck) if stored.luck else None
        return Tally(results, stored.truncated, endings, points, luck)

    def _file(self, one: str, other: str) -> Path:
        return self.path / f"{'-'.join(sorted(map(self._mark, (one, other))))}.json"

    def _mark(self, name: str) -> str:
        """The seed is hashed in, so that a file from another league is never taken for ours."""
        return hashlib.sha256(json.dumps([self.match.seed, name]).encode()).hexdigest()[:16]
