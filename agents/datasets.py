"""Records as arrays in one .npz file, for imitation and offline learning."""

import contextlib
import io
import os
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from gin_env.common.errors import InputError, find_name, unknown
from gin_env.common.files import Draft
from gin_env.envs.layout import LATEST, SIZES, as_version
from gin_env.records.in_bulk import GameRows, read_rows

VERSION = 1  # An added array is no new version: old readers never ask for it.
UNFINISHED = "unfinished"

PathName = str | os.PathLike[str]
Rows = dict[str, NDArray[Any]]


def export(
    records: PathName | Iterable[PathName],
    out: PathName,
    *,
    player: str | None = None,
    version: int = LATEST,
    on_progress: Callable[[float], object] = lambda share: None,
) -> int:
    """Write a row for each move in `records`, or each of one `player`. Returns their number.

    Each array waits in a temporary file beside `out`, so memory holds only one game's rows.
    """
    names = [records] if isinstance(records, str | os.PathLike) else list(records)
    path, version = Path(out).expanduser(), as_version(version)
    if path.suffix != ".npz" or path.is_dir():
        raise InputError(f"Give a file that ends in .npz to write, not {path}.")
    with Draft(path) as draft, contextlib.closing(_Columns(path)) as columns:
        met: set[str] = set()
        number = 0
        for place, name in enumerate(names):

            def progress(share: float, place: int = place) -> None:
                on_progress((place + share) / len(names))

            for game in read_rows(Path(name).expanduser(), progress):
                if len(met) < 100:
                    met.update(game.heading.players)
                seated = find_name(player, game.heading.players)
                if player is None or seated is not None:
                    columns.add(_rows(game, number, seated, version))
                number += 1
        if player is not None and find_name(player, met) is None and not columns.length:
            raise unknown("player", player, sorted(met))
        if not columns.length:
            raise InputError("These records hold no move whose view they give in full.")
        columns.write(draft, {"format_version": VERSION, "env_version": version})
        draft.keep()
    return columns.length


def _rows(game: GameRows, number: int, player: str | None, version: int) -> Rows:
    record, moves, scores = game.heading, game.moves, game.scores
    first_seats_points = np.array(
        [_for_first_seat(s.winner) * s.points if s else 0 for s in scores]
    )
    side = 1 - 2 * moves.seats
    rows: Rows = {
        "observations": moves.observations[:, : SIZES[as_version(version, record.rules)]],
        "masks": moves.masks,
        "actions": moves.actions,
        "seats": moves.seats.astype(np.int8),
        "results": (side * _for_first_seat(game.winner)).astype(np.int8),
        "points": (side * first_seats_points[moves.hands]).astype(np.int16),
        "games": np.full(len(side), number, np.int32),
        "hands": moves.hands.astype(np.int32),
        "outcomes": np.array([s.outcome if s else UNFINISHED for s in scores], "U10")[moves.hands],
    }
    if player is not None:
        wanted = np.array([name == player for name in record.players])[moves.seats]
        rows = {name: column[wanted] for name, column in rows.items()}
    hands = rows["hands"]
    return rows | {"hand_starts": hands != np.concatenate([[-1], hands[:-1]])}


def _for_first_seat(winner: int | None) -> int:
    return 0 if winner is None else 1 - 2 * winner


class _Columns:
    """An array's header gives its length, which is known only at the end."""

    def __init__(self, path: Path) -> None:
        self._path, self.length = path, 0
        self._files: dict[str, tuple[IO[bytes], NDArray[Any]]] = {}  # With none of its rows.

    def add(self, rows: Rows) -> None:
        try:
            for name, column in rows.items():
                if name not in self._files:
                    file = tempfile.TemporaryFile(dir=self._path.parent)  # noqa: SIM115
                    self._files[name] = file, column[:0]
                self._files[name][0].write(np.ascontiguousarray(column).data)
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self._path)) from error
        self.length += len(rows["actions"])

    def write(self, draft: Draft, scalars: Mapping[str, int]) -> None:
        with zipfile.ZipFile(_Stream(draft), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, (file, no_rows) in self._files.items():
                header = np.lib.format.header_data_from_array_1_0(no_rows)
                header["shape"] = (self.length, *no_rows.shape[1:])
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.lib.format.write_array_header_1_0(member, header)
                    file.seek(0)
                    shutil.copyfileobj(file, member, 2**20)
            for name, value in scalars.items():
                with archive.open(f"{name}.npy", "w") as member:
                    np.save(member, value)

    def close(self) -> None:
        for file, _ in self._files.values():
            with contextlib.suppress(OSError):  # On a full disk, closing fails as writing did.
                file.close()


class _Stream(io.RawIOBase):
    def __init__(self, draft: Draft) -> None:
        self._draft = draft

    def write(self, data: Any) -> int:
        self._draft.write(data)
        return len(data)
