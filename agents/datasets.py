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
from gin_env.core.actions import ACTIONS
from gin_env.envs.observation import OBSERVATION_SIZE, check_version
from gin_env.records import Score
from gin_env.records.game import RecordedGame
from gin_env.records.reading import read_games

VERSION = 1  # Adding an array needs no new version, since older readers never ask for it.

# The arrays may not fit in memory, so they grow in three temporary files, with rows of these types.
_OBSERVATION = np.dtype([("observations", np.int16, OBSERVATION_SIZE)])
_MASK = np.dtype([("masks", np.int8, ACTIONS)])
_FACTS = np.dtype(
    [
        ("actions", np.int64),
        ("seats", np.int8),
        ("results", np.int8),
        ("points", np.int16),
        ("games", np.int32),
        ("hands", np.int32),
        ("outcomes", "U10"),
        ("hand_starts", np.bool_),
    ]
)
_UNFINISHED = Score("unfinished", None, 0)
_MOST_NAMES = 100  # Of players, that are remembered for the error about an unknown one.
# The archive's comment. NumPy drops it if a user saves the arrays again.
_MARK = b"Written by gin export"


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

    with atomic_file(path) as file, contextlib.ExitStack() as stack:
        temporary = {
            row_type: stack.enter_context(tempfile.TemporaryFile(buffering=2**20, dir=path.parent))
            for row_type in (_OBSERVATION, _MASK, _FACTS)
        }
        players, length = set[str](), 0
        for number, game in enumerate(_games(paths, on_progress)):
            if len(players) < _MOST_NAMES:
                players.update(game.heading.players)
            for arrays in _rows(game, number, player):
                for store, array in zip(temporary.values(), arrays, strict=True):
                    store.write(array.tobytes())
                length += len(arrays[0])
        if not length:
            if player is not None and find_name(player, players) is None:
                raise unknown("player", player, sorted(players))
            raise InputError("These records hold no move for which they give all that was seen.")

        arrays_by_name: dict[str, Any] = {}
        for row_type, store in temporary.items():
            store.flush()
            rows = np.memmap(store, row_type, "r")
            arrays_by_name |= {name: rows[name] for name in row_type.names or ()}
        _save(file, arrays_by_name | {"format_version": VERSION, "env_version": version})
    return length


def _save(file: IO[bytes], arrays: dict[str, Any]) -> None:
    """This is np.savez_compressed, but at a level that is three times as fast."""
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.comment = _MARK
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array)


def _games(paths: Sequence[Path], on_progress: Callable[[float], object]) -> Iterator[RecordedGame]:
    for place, path in enumerate(paths):

        def progress(share: float, place: int = place) -> None:
            on_progress((place + share) / len(paths))

        yield from read_games(path, progress, observing=True)


def _rows(game: RecordedGame, number: int, player: str | None) -> Iterator[list[NDArray[Any]]]:
    """For each hand, its rows of the three temporary files."""
    names, winner = game.heading.players, game.winner
    seated = find_name(player, names)
    for hand, (score, moves) in enumerate(game.decisions()):
        if player is not None:
            moves = moves.only(np.array([name == seated for name in names])[moves.seats])
        if not len(moves.seats):
            continue
        outcome, hand_winner, points = score or _UNFINISHED
        by_seat = []
        for seat in range(2):
            result, gain = _sign(winner, seat), _sign(hand_winner, seat) * points
            by_seat.append((0, seat, result, gain, number, hand, outcome, False))
        facts = np.array(by_seat, _FACTS).take(moves.seats)
        facts["actions"], facts["hand_starts"][0] = moves.actions, True
        yield [moves.observations, moves.masks, facts]


def _sign(winner: int | None, seat: int) -> int:
    return 0 if winner is None else 1 if winner == seat else -1
