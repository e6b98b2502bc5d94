"""The games that are not at this table: those that can go on, and past ones."""

import contextlib
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from gin_app.session.saves import Save
from gin_app.store.folder import Folder
from gin_app.text.names import BOT, PERSON, YOU, title_of
from gin_app.text.rulebook import rules_title
from gin_env.common.errors import InputError


@dataclass(frozen=True)
class Unfinished:
    name: str  # Of its file. It gives nothing away.
    label: str


@dataclass(frozen=True)
class PastGame:
    name: str
    label: str
    path: str


def unfinished_games(folder: Folder, but: Path) -> list[Unfinished]:
    """The latest played first."""
    others = sound(path for path in folder.unfinished() if path != but)
    return [Unfinished(save.name, _label(save)) for _, save in others if not save.game.over]


def past_games(folder: Folder) -> Iterator[PastGame]:
    """Those that have a finished hand to review, the latest first."""
    for path, save in sound(folder.all_games()):
        if save.game.hands_played:
            yield PastGame(save.name, f"{_outcome(save)}: {_label(save)}", str(path))


def with_more_hands(paths: Iterable[Path], hands: Mapping[str, int]) -> Iterator[Save]:
    """The games that have finished more than their number of `hands`, which are by name."""
    for path in paths:
        known = hands.get(path.stem, 0)
        with contextlib.suppress(InputError, OSError):
            if known and known == path.read_bytes().count(b"\nhand "):  # Far quicker than a replay.
                continue
            if (save := Save.load(path)).game.hands_played > known:
                yield save


def last_finished(folder: Folder) -> Save | None:
    return next((save for _, save in sound(folder.past_games()) if save.game.over), None)


def sound(paths: Iterable[Path]) -> Iterator[tuple[Path, Save]]:
    """Each save that can be read."""
    for path in paths:
        with contextlib.suppress(InputError, OSError):
            yield path, Save.load(path)


def _outcome(save: Save) -> str:
    outcomes = {PERSON: "Won", BOT: "Lost", None: "Drawn"}
    return outcomes[save.game.winner] if save.game.over else "Unfinished"


def _label(save: Save) -> str:
    opponent, (mine, theirs) = title_of(save.settings.opponent), save.game.scores
    standing = f"{YOU} {mine}, {opponent} {theirs}, to {save.settings.target}"
    facts = [
        f"A single hand against {opponent}" if save.settings.single_hands else standing,
        rules_title(save.settings.rules) + ", revealed" * save.revealed,
        *(["from a chosen position"] if save.set_up else []),
        time.strftime("%d %b %H:%M", time.localtime(save.played_at)),
    ]
    return "; ".join(facts)
