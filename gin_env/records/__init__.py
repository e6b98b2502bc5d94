"""Games as readable text: the rules, the deals and the moves. docs/records.md has the format."""

from gin_env.records.model import HandRecord, Move, Record, Score
from gin_env.records.reading import MAX_BYTES, parse, read
from gin_env.records.writing import to_text

__all__ = ["MAX_BYTES", "HandRecord", "Move", "Record", "Score", "parse", "read", "to_text"]
