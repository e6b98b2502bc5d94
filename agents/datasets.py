"""Records as arrays in one .npz file, for imitation and offline learning."""

import contextlib
import os
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from gin_env.common.errors import InputError, find_name, unknown
from gin_env.common.files import PathLike, atomic_file, contains, output_path, user_path
from gin_env.envs.observation import check_version
from gin_env.records.game import RecordedGame, decisions
from gin_env.records.reading import read_games

VERSION = 1  # Adding an array needs no new version, since older readers never ask for it.

Rows = dict[str, NDArray[Any]]

_MOST_NAMES = 100  # Of players, that are remembered for the error about an unknown one.
_MARK = (
    b"Written by gin export"  # The archive's comment. NumPy drops it if a user saves the arrays.
)


def export(
    records: PathLike | Iterable[PathLike],
    out: PathLike,
    *,
    player: str | None = None,
    version: int = 1,
    overwrite: bool = False,
    on_progress: Callable[[float], object] = lambda share: None,
) -> int:
    """Write a row for each move in `records`, or for each of one `player`. Returns their number.

    If `out` exists and this function did not write it, it is replaced only with `overwrite`.
    """
    check_version(version)
    names = [records] if isinstance(records, str | os.PathLike) else records
    paths = [user_path(name) for name in names]
    if user_path(out).suffix != ".npz":
        raise InputError(f"Give a file that ends in .npz to write, not {out}.")
    path = output_path(out, overwrite=overwrite, is_ours=contains(_MARK))

    with atomic_file(path) as file, contextlib.closing(_Columns(path.parent)) as columns:
        players: set[str] = set()
        for number, game in enumerate(_games(paths, on_progress)):
            if len(players) < _MOST_NAMES:
                players.update(game.heading.players)
            seated = find_name(player, game.heading.players)
            if player is None or seated is not None:
                columns.add(_rows(game, number, seated))
        if not columns.length:
            if player is not None and find_name(player, players) is None:
                raise unknown("player", player, sorted(players))
            raise InputError("These records hold no move for which they give all that was seen.")

        # This is np.savez_compressed, but at a level that is three times as fast.
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.comment = _MARK
            for name, array in (*columns, ("format_version", VERSION), ("env_version", version)):
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, array)
    return columns.length


def _games(paths: Sequence[Path], on_progress: Callable[[float], object]) -> Iterator[RecordedGame]:
    for place, path in enumerate(paths):

        def progress(share: float, place: int = place) -> None:
            on_progress((place + share) / len(paths))

        yield from read_games(path, progress)


def _rows(game: RecordedGame, number: int, player: str | None) -> Rows:
    record = game.record
    moves, scores = decisions(record), [hand.score for hand in record.hands]
    points = np.array(
        [_for_seat_0(score.winner) * score.points if score else 0 for score in scores]
    )
    outcomes = np.array([score.outcome if score else "unfinished" for score in scores], "U10")
    side = 1 - 2 * moves.seats
    rows: Rows = {
        "observations": moves.observations,
        "masks": moves.masks,
        "actions": moves.actions,
        "seats": moves.seats.astype(np.int8),
        "results": (side * _for_seat_0(game.winner)).astype(np.int8),
        "points": (side * points[moves.hands]).astype(np.int16),
        "games": np.full(len(side), number, np.int32),
        "hands": moves.hands.astype(np.int32),
        "outcomes": outcomes[moves.hands],
    }
    if player is not None:
        wanted = np.array([name == player for name in record.players])[moves.seats]
        rows = {name: column[wanted] for name, column in rows.items()}
    hands = rows["hands"]
    return rows | {"hand_starts": hands != np.concatenate([[-1], hands[:-1]])}


def _for_seat_0(winner: int | None) -> int:
    return 0 if winner is None else 1 - 2 * winner


class _Columns:
    """Arrays that grow in temporary files in `folder`, since they may not fit in memory."""

    def __init__(self, folder: Path) -> None:
        self._folder, self.length = folder, 0
        self._files: dict[str, IO[bytes]] = {}
        self._latest: Rows = {}  # For their types and shapes.

    def add(self, rows: Rows) -> None:
        for name, column in rows.items():
            if name not in self._files:
                self._files[name] = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
            self._files[name].write(np.ascontiguousarray(column).data)
        self._latest = rows
        self.length += len(rows["actions"])

    def __iter__(self) -> Iterator[tuple[str, NDArray[Any]]]:
        for name, file in self._files.items():
            file.flush()
            like = self._latest[name]
            yield name, np.memmap(file, like.dtype, "r", shape=(self.length, *like.shape[1:]))

    def close(self) -> None:
        for file in self._files.values():
            with contextlib.suppress(OSError):  # On a full disk, closing fails as writing did.
                file.close()
