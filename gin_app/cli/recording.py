"""Keeping a match's games as records."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from agents.arena.matches import Match, Tally, play_batch
from agents.players import Player
from gin_app.console import tell, tell_error
from gin_env.common.errors import InputError
from gin_env.common.files import Draft
from gin_env.jit import Ints, Records
from gin_env.records import MAX_BYTES, HandRecord, Record, to_text
from gin_env.records.model import hand_record

FIRST_WORD = b"gin-record"


class MatchWriter:
    """Plays matches, and writes their games to `file` for as long as it stays fit to be read."""

    def __init__(self, file: BinaryIO | Draft, limit: int = MAX_BYTES) -> None:
        self._file, self._room = file, limit
        self.recorded = 0
        self.full = False
        self.failure: OSError | None = None  # Of a write. The matches go on without a record.

    def play_batch(self, agent: Player, opponent: Player, match: Match, batch: range) -> Tally:
        if self.full or self.failure:
            return play_batch(agent, opponent, match, batch)
        hands: dict[int, list[HandRecord]] = defaultdict(list)

        def keep(games: Records, tables: Ints) -> None:
            for table in tables.tolist():
                hands[batch[table]].append(hand_record(games[table]))

        tally = play_batch(agent, opponent, match, batch, keep)
        for game in batch:
            self._write(
                Record(
                    players=(opponent.name, agent.name)
                    if game % 2
                    else (agent.name, opponent.name),
                    rules=match.rules,
                    single_hand=match.single_hands,
                    notes={"source": f"gin eval, seed {match.seed}, pair {game // 2}"},
                    hands=tuple(hands.pop(game)),
                )
            )
        return tally

    def _write(self, record: Record) -> None:
        data = (to_text(record) + "\n").encode()
        self.full = self.full or len(data) > self._room
        if self.full or self.failure:
            return
        try:
            self._file.write(data)
        except OSError as error:
            self.failure = error
        else:
            self._room -= len(data)
            self.recorded += 1


@contextlib.contextmanager
def recording(path: Path, games: int) -> Iterator[MatchWriter]:
    """A recorder for so many `games`, which replace the record at `path` once they are played.

    Whatever stops them first, the games recorded until then do.
    """
    if path.exists() and not _is_replaceable(path):
        raise InputError(f"{path} exists and is not a record, so it is left as it is.")
    try:
        draft = Draft(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    with draft:
        recorder = MatchWriter(draft)
        try:
            yield recorder
        except BaseException:
            try:
                _keep(draft, recorder, games)
            except OSError as error:
                tell_error(error)
            raise
        _keep(draft, recorder, games)


def _keep(draft: Draft, recorder: MatchWriter, games: int) -> None:
    try:
        if recorder.failure:
            raise recorder.failure
        if recorder.recorded:
            draft.keep()
            cut = " The rest would have made it too big to replay." if recorder.full else ""
            tell(f"Recorded {recorder.recorded:,} of {games:,} in {draft.path}.{cut}")
    except OSError as error:
        error.add_note("The games were not recorded, and any old record is kept.")
        raise


def _is_replaceable(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(FIRST_WORD)) in (b"", FIRST_WORD)
