"""Bytes become the text that was saved or typed, however short or unlike prose it is."""

import codecs

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gin_env import InputError
from gin_env.common.text import decode_text

WESTERN = ["", "d", "\n", "é", "Zoë\r\n", "José", "“Ace” – €5", ",,,", "\x1a", "x" * 9000 + "ñ"]
OTHERS = ["7♥", "♥", "k 10♠\ufe0f\n", "李", "Łukasz", "Аня", "🂡", "# coding: cp1252\né"]


@pytest.mark.parametrize("text", WESTERN + OTHERS, ids=lambda text: ascii(text[:12]))
def test_each_documented_encoding_reads(text):
    saved = [text.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16")]
    saved.append(codecs.BOM_UTF16_BE + text.encode("utf-16-be"))
    if text in WESTERN:
        saved.append(text.encode("cp1252"))
    assert [decode_text(data) for data in saved] == [text] * len(saved)


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(st.text(st.characters(codec="utf-8", exclude_characters="\ufeff")))
def test_utf_8_is_never_taken_for_anything_else(text):
    assert decode_text(text.encode()) == text


def test_bytes_in_none_of_them_are_refused():
    with pytest.raises(InputError, match="not text in UTF-8, UTF-16 or Windows-1252"):
        decode_text(b"PK\x03\x04\x81\x8d")
