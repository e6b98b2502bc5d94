"""A league's folder: its terms, and a file for each pairing. Nothing in it is ever run."""

import contextlib
import dataclasses
import hashlib
import json
import secrets
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Literal, TypeAlias

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, NonNegativeInt, ValidationError

from agents.arena.leaderboard import leaderboard
from agents.arena.luck import OFF
from agents.arena.matches import Match, Tally
from agents.arena.standings import Failure, Outcome, Standings
from gin_env.common.errors import InputError
from gin_env.common.files import PARTIAL, check_format, locked, write_atomically
from gin_env.common.text import decode_text
from gin_env.core.rules import as_rules
from gin_env.core.scoring import OUTCOMES

FORMAT, VERSION = "gin-league", 1
TERMS, PAIRINGS, PAGE, _LOCK = "league.json", "pairings", "index.html", "league.lock"


Sides: TypeAlias = Mapping[str, Mapping[str, str]]  # Two agents, each with its files' digests.
_Count: TypeAlias = Annotated[int, Field(ge=0, lt=2**62)]


class _Terms(BaseModel):
    rules: str
    size: int
    unit: Literal["games", "hands"]
    adjust: str
    seed: NonNegativeInt


class _Played(BaseModel):
    agents: dict[str, dict[str, str]]
    results: list[Literal[-1, 0, 1]]
    truncated: _Count
    endings: dict[str, tuple[_Count, _Count, _Count]]
    points: tuple[_Count, _Count, _Count]
    luck: list[FiniteFloat] | None


class _Failed(BaseModel):
    agents: dict[str, dict[str, str]]
    failed: str
    cause: str


@contextlib.contextmanager
def opened(path: Path, match: Match, *, has_seed: bool) -> Iterator["LeagueFolder"]:
    """Hold `path` for a league on these terms, new or begun."""
    ours = ".*", _LOCK, f"{TERMS}.*{PARTIAL}"
    others = (file for file in path.glob("*") if not any(map(file.match, ours)))
    if not (path / TERMS).exists() and (path.is_file() or any(others)):
        raise InputError(f"{path} is not an empty folder, nor a league's. Choose another --out.")
    path.mkdir(parents=True, exist_ok=True)
    with locked(path / _LOCK, f"Another process is running the league in {path}."):
        if not (path / TERMS).exists():
            seed = match.seed if has_seed else secrets.randbits(63)
            terms = _terms_of(dataclasses.replace(match, seed=seed)).model_dump()
            _write(path / TERMS, {"format": FORMAT, "version": VERSION, **terms}, indent=2)
        begun = _read_terms(path / TERMS)
        match = match if has_seed else dataclasses.replace(match, seed=begun.seed)
        _require_same(path, begun, match)
        (path / PAIRINGS).mkdir(exist_ok=True)
        for drafts in (f"{TERMS}.*", f"{PAGE}.*", f"{PAIRINGS}/*"):
            for draft in path.glob(drafts + PARTIAL):
                draft.unlink()
        yield LeagueFolder(path, match)


class LeagueFolder:
    def __init__(self, path: Path, match: Match) -> None:
        self.path, self.match = path, match

    def store(self, sides: Sides, outcome: Outcome) -> None:
        if isinstance(outcome, Failure):
            fields: dict[str, object] = {"failed": [*sides][outcome.side], "cause": outcome.cause}
        else:
            fields = {
                "results": outcome.results.tolist(),
                "truncated": outcome.truncated,
                "endings": dict(zip(OUTCOMES, outcome.endings.T.tolist(), strict=True)),
                "points": outcome.points.tolist(),
                "luck": None if outcome.luck is None else outcome.luck.tolist(),
            }
        _write(self._file(sides), {"agents": sides, **fields})

    def recall(self, sides: Sides) -> tuple[Outcome | None, list[str]]:
        """A pairing's outcome, unless it is not stored or some agents have changed; and those."""
        if not (file := self._file(sides)).exists():
            return None, []
        try:
            fields = json.loads(decode_text(file.read_bytes()))
            stored = (_Failed if "failed" in fields else _Played).model_validate(fields)
            changed = [a for a, now in sides.items() if not stored.agents[a].items() <= now.items()]
            return None if changed else self._outcome(stored, [*sides]), changed
        except (ValueError, TypeError, KeyError, RecursionError):
            raise InputError(f"{file} is damaged. Delete it, to play that pairing again.") from None

    def publish(self, standings: Standings) -> None:
        write_atomically(self.path / PAGE, leaderboard(standings, self.match))

    def forget(self, agent: str) -> None:
        for file in (self.path / PAIRINGS).glob(f"*{self._mark(agent)}*.json"):
            file.unlink()

    def _outcome(self, stored: _Played | _Failed, agents: list[str]) -> Outcome:
        if isinstance(stored, _Failed):
            return Failure(agents.index(stored.failed), stored.cause)
        lucks = 0 if self.match.adjust == OFF else self.match.size
        endings = np.array([stored.endings[outcome] for outcome in OUTCOMES]).T
        sizes = len(stored.results), len(stored.luck or ())
        if sizes != (self.match.size, lucks) or endings.sum() < self.match.size:
            raise ValueError
        luck = np.array(stored.luck) if stored.luck else None
        results, points = np.array(stored.results), np.array(stored.points)
        tally = Tally(results, stored.truncated, endings, points, luck)
        return tally if [*stored.agents] == agents else tally.swapped()

    def _file(self, sides: Sides) -> Path:
        return self.path / PAIRINGS / f"{'-'.join(sorted(map(self._mark, sides)))}.json"

    def _mark(self, agent: str) -> str:
        """With the seed in it, so that a file from another league is never taken for ours."""
        return hashlib.sha256(json.dumps([self.match.seed, agent]).encode()).hexdigest()[:16]


def _terms_of(match: Match) -> _Terms:
    return _Terms(
        rules=str(match.rules),
        size=match.size,
        unit="hands" if match.single_hands else "games",
        adjust=match.adjust,
        seed=match.seed,
    )


def _read_terms(file: Path) -> _Terms:
    try:
        stored = json.loads(decode_text(file.read_bytes()))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is damaged: {error}") from None
    check_format(stored, file, FORMAT, VERSION)
    try:
        return _Terms.model_validate(stored)
    except ValidationError as errors:
        first = errors.errors()[0]
        raise InputError(f"{file} is damaged: {first['loc'][0]}: {first['msg']}.") from None


def _require_same(path: Path, begun: _Terms, match: Match) -> None:
    asked = _terms_of(match)
    same = {
        f"--rules {begun.rules}": as_rules(begun.rules) == match.rules,
        f"--{begun.unit} {begun.size}": (begun.unit, begun.size) == (asked.unit, asked.size),
        f"--adjust {begun.adjust}": begun.adjust == asked.adjust,
        "another seed (leave out --seed)": begun.seed == asked.seed,
    }
    if other := [terms for terms, is_same in same.items() if not is_same]:
        raise InputError(
            f"The league in {path} has {' and '.join(other)}. Keep to that, or use another --out."
        )


def _write(file: Path, contents: Mapping[str, object], indent: int | None = None) -> None:
    write_atomically(file, json.dumps(contents, indent=indent).encode() + b"\n")
