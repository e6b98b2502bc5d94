"""Games as readable text: the rules, the deals and the moves. docs/records.md has the format.

`model` says what a record holds, `reading` and `writing` turn text into one and back, and `phrases`
knows the words of one line. `game` replays a record in the engine, a `hand` at a time. Where the
record leaves cards out, `unseen` works out where they may be.
"""

from gin_env.records.model import HandRecord, Move, Record, Score
from gin_env.records.reading import MAX_BYTES, parse, read
from gin_env.records.writing import to_text

__all__ = ["MAX_BYTES", "HandRecord", "Move", "Record", "Score", "parse", "read", "to_text"]
