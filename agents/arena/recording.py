"""Keeping a match's games as records."""

import hashlib
from collections import defaultdict
from pathlib import Path

from agents.arena.matches import Match, Tally, play_batch
from agents.players import Player
from gin_env.common.files import PathLike, output_path, write_atomically
from gin_env.jit import Ints, Records
from gin_env.records import MAX_BYTES, HandRecord, Record, to_text
from gin_env.records.model import hand_record


def play_recorded(
    agent: Player, opponent: Player, match: Match, batch: range
) -> tuple[Tally, list[Record]]:
    """`play_batch`, with a record of each game. The agent has seat 0 in the even games."""
    hands: dict[int, list[HandRecord]] = defaultdict(list)

    def keep(games: Records, tables: Ints) -> None:
        for table in tables.tolist():
            hands[batch[table]].append(hand_record(games[table]))

    tally = play_batch(agent, opponent, match, batch, keep)
    records = [
        Record(
            players=(opponent.name, agent.name) if game % 2 else (agent.name, opponent.name),
            rules=match.rules,
            single_hand=match.single_hands,
            notes={"source": f"gin eval, seed {match.seed}, pair {game // 2}"},
            hands=tuple(hands[game]),
        )
        for game in batch
    ]
    return tally, records


class Recorder:
    """Collects the games that it plays, for as long as their file would be small enough to read."""

    def __init__(self, path: PathLike, *, overwrite: bool = False) -> None:
        self.path = output_path(path, overwrite=overwrite, is_ours=_is_as_written)
        self.saved = 0  # The number of games in the file, once it is written.
        self.is_full = False
        self._texts: list[bytes] = []
        self._room = MAX_BYTES - len(_last_line(b""))

    def play_batch(self, agent: Player, opponent: Player, match: Match, batch: range) -> Tally:
        if self.is_full:
            return play_batch(agent, opponent, match, batch)
        tally, records = play_recorded(agent, opponent, match, batch)
        for record in records:
            text = (to_text(record) + "\n").encode()
            self._room -= len(text)
            if self._room < 0:
                self.is_full = True
                break
            self._texts.append(text)
        return tally

    def save(self, games: int) -> None:
        """Write the first `games` games. A batch that was stopped may have left some more."""
        if texts := self._texts[:games]:
            data = b"".join(texts)
            try:
                write_atomically(self.path, data + _last_line(data))
            except OSError as error:
                error.add_note("The games were not recorded, and any old record is kept.")
                raise
            self.saved = len(texts)


def _last_line(games: bytes) -> bytes:
    """A comment that tells our own file from one that a person has typed or edited."""
    return f"# Written by gin eval. Checksum {hashlib.sha256(games).hexdigest()[:16]}\n".encode()


def _is_as_written(file: Path) -> bool:
    if file.stat().st_size > MAX_BYTES:
        return False
    data = file.read_bytes()
    games = data[: -len(_last_line(b""))]
    return data == games + _last_line(games)
