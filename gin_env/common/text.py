"""The one way from a user's bytes to text, and from text to its words and numbers."""

import re

import charset_normalizer

from gin_env.common.errors import InputError, brief

_UNSEEN = str.maketrans("", "", "\ufeff\u200b\x1a")  # Byte order marks, and DOS's end of file.
_WORD = re.compile(r'[^\s:=,;"]+')
_THOUSANDS = re.compile(r"\b([1-9][0-9]{0,2})[ _'\u2019]([0-9]{3})\b")


def decode_text(data: bytes) -> str:
    """UTF-8, UTF-16 with a byte order mark, or Windows-1252. A leading mark is dropped."""
    match = charset_normalizer.from_bytes(
        data,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        # Take the first that fits. Judged as prose, a line of cards such as "7♥" is misread.
        steps=1,
        chunk_size=0,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise InputError("This is not text in UTF-8, UTF-16 or Windows-1252.")
    return str(match)


def visible(text: str) -> str:
    """Without the characters that editors add and nobody sees."""
    return text.translate(_UNSEEN)


def words_in(text: str) -> list[str]:
    """In lower case, without the punctuation between them. "1,000" and "1 000" are one word."""
    return _THOUSANDS.sub(r"\1\2", " ".join(_WORD.findall(text.lower()))).split()


def read_numbers(text: str) -> list[int]:
    """Such as a score: "40-62", "40,62" or "40 62"."""
    return [read_number(word) for word in re.split(r"(?<=[0-9])\s*[\s,;:/–-]\s*", text.strip())]


def read_number(word: str) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", word):
        size = " of at most 18 digits" if word.isdigit() else ""
        raise InputError(f"Expected a whole number{size}, not {brief(word)}.")
    return int(word)
