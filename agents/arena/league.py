"""A league is a tournament that keeps its results in a folder. Nothing in that folder is ever run.

league.json         the settings, with the secret seed
pairings/           a file for the result of each pairing
public/index.html   the leaderboard, which is the only part that others may read
"""

import contextlib
import dataclasses
import hashlib
import json
import secrets
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Annotated, Literal, Self, TypeAlias

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, NonNegativeInt, ValidationError

from agents.arena import migrations
from agents.arena.fingerprints import Fingerprint, fingerprint, has_changed
from agents.arena.leaderboard import LEADERBOARD
from agents.arena.luck import OFF
from agents.arena.matches import Match, Tally
from agents.arena.schedule import Pairing
from agents.external.boundary import AgentError, Fault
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
    """What league.json holds."""

    rules: str
    size: int
    unit: str
    adjust: str
    seed: NonNegativeInt


class _Result(BaseModel):
    """What a pairing's file holds: who played it, and their `Tally` from the side of the first."""

    agents: dict[str, Fingerprint]
    results: list[Literal[-1, 0, 1]]
    truncated: _Count
    endings: dict[str, tuple[_Count, _Count, _Count]]
    points: tuple[_Count, _Count, _Count]
    luck: list[FiniteFloat] | None

    @classmethod
    def of(cls, agents: dict[str, Fingerprint], tally: Tally) -> Self:
        return cls(
            agents=agents,
            results=tally.results.tolist(),
            truncated=tally.truncated,
            endings=dict(zip(OUTCOMES, tally.endings.T.tolist(), strict=True)),
            points=tally.points.tolist(),
            luck=None if tally.luck is None else tally.luck.tolist(),
        )

    def tally_of(self, agent: str) -> Tally:
        endings = np.array([self.endings[outcome] for outcome in OUTCOMES]).T
        luck = np.array(self.luck) if self.luck else None
        tally = Tally(np.array(self.results), self.truncated, endings, np.array(self.points), luck)
        return tally if agent == next(iter(self.agents)) else tally.swapped()

    def fits(self, pairing: Pairing, match: Match) -> bool:
        return (
            self.agents.keys() == {player.name for player in pairing}
            and len(self.results) == match.size
            and len(self.luck or ()) == (0 if match.adjust == OFF else match.size)
            and self.endings.keys() >= set(OUTCOMES)
            and sum(map(sum, self.endings.values())) >= match.size
        )


class League:
    """Keeps each result for as long as its two entrants stay the same.

    The files know an entrant by its player's name, which stays the same under any NAME=.
    """

    def __init__(self, path: Path, match: Match, tell: Callable[[str], None]) -> None:
        self.path, self.match, self._tell = path, match, tell
        self._kept: dict[Pairing, _Result] = {}  # What the folder held at the start.
        self._played: list[Pairing] = []  # Since then.
        self._fingerprints: dict[Player, Fingerprint] = {}
        self._to_forget: set[Player] = set()

    def read(self, pairings: Iterable[Pairing]) -> None:
        self._kept = {each: result for each in pairings if (result := self._read(each))}

    def enter(self, name: str, player: Player, *, again: bool) -> None:
        """Take the entrant's fingerprint. With `again`, none of its results is recalled."""
        before = [kept.agents[player.name] for both, kept in self._kept.items() if player in both]
        now = fingerprint(player, self.match, {each.moves for each in before})
        self._fingerprints[player] = now
        if again:
            self._to_forget.add(player)
        elif not all(migrations.is_same(each, now) for each in before):
            self._tell(f"{name} has changed, and plays its pairings again.")
        elif before and now.moves is None:
            self._tell(
                f"{name} does not repeat its moves for the same seed, so only a change to its own "
                "code can be noticed. After any other change to it, use --again."
            )

    def recall(self, pairing: Pairing) -> Tally | None:
        """The pairing's result, if the folder has one from these entrants as they are now."""
        if (kept := self._kept.get(pairing)) is None or self._to_forget.intersection(pairing):
            return None
        now, tally = self._fingerprints_of(pairing), kept.tally_of(pairing[0].name)
        if not all(migrations.is_same(kept.agents[name], now[name]) for name in now):
            return None
        if kept.agents != now:  # It is from release 0.3.
            if not migrations.replays_alike(tally, pairing, now.values(), self.match):
                self._tell(f"{' and '.join(now)} no longer play as they did: playing again.")
                return None
            self._write(pairing, tally)
        return tally

    def store(self, pairing: Pairing, tally: Tally) -> None:
        # Old results go only once there is a new one, so an entrant that fails at once loses none.
        for player in self._to_forget.intersection(pairing):
            for file in self.path.glob(f"pairings/*{self._mark(player)}*.json"):
                file.unlink()
            self._to_forget.remove(player)
        self._write(pairing, tally)
        self._played.append(pairing)

    def require_unchanged(self, player: Player) -> None:
        """A class or program starts anew for each pairing, so it may have changed between them."""
        played = [pairing for pairing in self._played if player in pairing]
        if played and has_changed(player, self.match, self._fingerprints[player]):
            for pairing in played:
                self._file(pairing).unlink(missing_ok=True)
            cause = f"{player.name} changed during the league. Run the league again."
            raise AgentError(cause, agent=player.name, fault=Fault.CHANGED)

    def publish(self, page: bytes) -> None:
        (self.path / LEADERBOARD).parent.mkdir(exist_ok=True)
        write_atomically(self.path / LEADERBOARD, page)

    def _fingerprints_of(self, pairing: Pairing) -> dict[str, Fingerprint]:
        return {player.name: self._fingerprints[player] for player in pairing}

    def _write(self, pairing: Pairing, tally: Tally) -> None:
        result = _Result.of(self._fingerprints_of(pairing), tally)
        write_json(self._file(pairing), PAIRING_FORMAT, PAIRING_VERSION, result.model_dump())

    def _read(self, pairing: Pairing) -> _Result | None:
        if not (file := self._file(pairing)).exists():
            return None
        damaged = InputError(f"{file} is damaged. Delete it, to play that pairing again.")
        try:
            fields = migrations.upgrade_pairing(json.loads(decode_text(file.read_bytes())))
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            raise damaged from None
        if fields is None:
            return None
        check_format(fields, file, PAIRING_FORMAT, PAIRING_VERSION)
        with contextlib.suppress(ValidationError):
            if (result := _Result.model_validate(fields)).fits(pairing, self.match):
                return result
        raise damaged

    def _file(self, pairing: Pairing) -> Path:
        return self.path / "pairings" / f"{'-'.join(sorted(map(self._mark, pairing)))}.json"

    def _mark(self, player: Player) -> str:
        """The seed is hashed in, so that a file from another league is never taken for ours."""
        return hashlib.sha256(json.dumps([self.match.seed, player.name]).encode()).hexdigest()[:16]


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
            settings = {name: getattr(match, name) for name in _Settings.model_fields}
            seed = match.seed if has_seed else secrets.randbits(63)
            settings |= {"rules": str(match.rules), "seed": seed}
            write_json(folder.manifest, FORMAT, VERSION, settings, private=True)
        try:
            begun = _Settings.model_validate(read_json(folder.manifest, FORMAT, VERSION))
        except ValidationError as errors:
            field, problem = errors.errors()[0]["loc"][0], errors.errors()[0]["msg"]
            raise InputError(f"{folder.manifest} is damaged: {field}: {problem}.") from None
        (folder.path / "pairings").mkdir(mode=0o700, exist_ok=True)  # Its files hold commands.
        migrations.protect_secrets(folder)
        match = match if has_seed else dataclasses.replace(match, seed=begun.seed)
        _require_same(folder.path, begun, match)
        yield League(folder.path, match, tell)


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
