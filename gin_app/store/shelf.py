"""The games that are not at this table: those that can go on, and the last one finished."""

import contextlib
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from gin_app.display.names import YOU, title_of
from gin_app.display.rulebook import rules_title
from gin_app.store.folder import Folder
from gin_app.store.saves import Save
from gin_env.errors import InputError


@dataclass(frozen=True)
class Unfinished:
    name: str  # Of its file. It gives nothing away.
    label: str


def unfinished_games(folder: Folder, but: Path) -> list[Unfinished]:
    """The latest played first."""
    others = (path for path in folder.unfinished() if path != but)
    return [
        Unfinished(path.stem, _label(save, played))
        for path, save, played in _sound(others)
        if not save.game.over
    ]


def last_finished(folder: Folder) -> Save | None:
    return next((save for _, save, _ in _sound(folder.past_games()) if save.game.over), None)


def _sound(paths: Iterable[Path]) -> Iterator[tuple[Path, Save, float]]:
    """Each save that can be read, with the time of its latest move."""
    for path in paths:
        with contextlib.suppress(InputError, OSError):
            yield path, Save.load(path), path.stat().st_mtime


def _label(save: Save, played: float) -> str:
    opponent, (mine, theirs) = title_of(save.settings.opponent), save.game.scores
    standing = f"{YOU} {mine}, {opponent} {theirs}, to {save.settings.target}"
    facts = [
        f"A single hand against {opponent}" if save.settings.single_hands else standing,
        rules_title(save.settings.rules) + ", revealed" * save.revealed,
        time.strftime("%d %b %H:%M", time.localtime(played)),
    ]
    return "; ".join(facts)
