"""The one way from a user's bytes to text."""

import charset_normalizer

from gin_env.errors import InputError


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
