"""The short cut through a file as it was written, against the reader of any record."""

import random
import re

import numpy as np
import pytest

from gin_env import InputError
from gin_env.records import in_bulk


@pytest.fixture
def written(gin, tmp_path):
    def record(*words):
        gin("eval", *words, "--adjust", "off", "--record", path := tmp_path / "match.gin")
        return path

    return record


def rows_or_error(path):
    try:
        games = list(in_bulk.read_rows(path, lambda _: None))
    except InputError as error:
        return str(error)
    return [(g.heading.players, g.heading.rules, tuple(g.moves), *g[2:]) for g in games]


def the_long_way(path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(in_bulk, "_GAME", re.compile("(?!)"))
        return rows_or_error(path)


@pytest.mark.parametrize(
    "match",
    [
        "sharp --vs patient --games 4 --rules oklahoma:spades_double=yes",
        "patient --vs random --hands 40 --rules standard",
        "sharp --vs beginner --games 2 --rules eaai",
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_recorded_match_takes_the_short_cut_to_the_same_rows(
    written, match, newline, monkeypatch
):
    path = written(*match.split())
    path.write_text(path.read_text(), newline=newline)
    expected = the_long_way(path, monkeypatch)
    monkeypatch.delattr(in_bulk, "games_in")
    np.testing.assert_equal(rows_or_error(path), expected)
    assert isinstance(expected, list)


@pytest.mark.slow
def test_a_changed_line_gives_the_same_rows_or_the_same_error(written, monkeypatch):
    path = written("sharp", "--vs", "steady", "--games", 2, "--rules", "classic:target=30")
    lines, rng, errors = path.read_text().split("\n"), random.Random(0), 0
    swaps = ("A", "B"), ("done", "pass"), ("layoff", "discard"), ("s", "c"), ("1", "2"), ("7", "8")
    swaps += tuple(pair[::-1] for pair in swaps)
    last_game = max(at for at, line in enumerate(lines) if line.startswith("gin-record"))
    for at in range(last_game, len(lines)):
        old, new = rng.choice([pair for pair in swaps if pair[0] in lines[at]] or [("", "# ")])
        for changed in ([], [lines[at].replace(old, new, 1)]):
            path.write_text("\n".join([*lines[:at], *changed, *lines[at + 1 :]]))
            np.testing.assert_equal(found := rows_or_error(path), the_long_way(path, monkeypatch))
            errors += isinstance(found, str)
    assert errors > len(lines) - last_game
