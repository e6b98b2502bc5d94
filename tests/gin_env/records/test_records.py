"""The record format: it keeps a game whole, reads as people save it, and names what is wrong."""

import csv
import dataclasses
import io
import itertools
import json
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gin_env
from gin_env import InputError, Rules, records
from gin_env.core.notation import NAMES
from gin_env.records import HandRecord, Move, Record, Score
from gin_env.records.game import RecordedGame
from gin_env.records.model import hand_record
from gin_env.records.reading import games_in
from tests.helpers import PRESETS, Erratic, action, dealt, deck_of, is_over

FIXTURE = Path(__file__).parent / "version-1.gin"
TEXT = FIXTURE.read_text(encoding="utf-8")
LINES = TEXT.splitlines()


def only(games):
    (record,) = games
    return record


def test_version_1_reads_for_ever():
    record = only(records.read(FIXTURE))
    assert record.players == ("Ann", "sharp")
    assert record.rules == Rules(target=60)
    assert record.notes == {"place": "the kitchen table"}
    assert record.hands[0].moves[:2] == (Move(1, "take", "9h"), Move(1, "knock", "Kd"))
    assert [hand.score for hand in record.hands] == [Score("knock", 1, 33), Score("gin", 0, 92)]
    assert RecordedGame(record).final_count.totals == (217, 58)
    assert records.to_text(record) == TEXT.replace("gin-record 1", "gin-record 2")


@pytest.mark.parametrize("preset", PRESETS)
def test_a_record_follows_the_env_and_survives_as_text(preset):
    rules = dataclasses.replace(Rules.preset(preset), target=60, throw_back=preset == "classic")
    env, bot = gin_env.env(rules, layoffs="manual"), Erratic(1)
    game = RecordedGame(Record(rules=rules))
    env.reset(seed=3)
    while not is_over(env):
        observation, seat = env.observe(env.agent_selection), int(env.agent_selection[-1])
        if not game.in_hand:
            game.deal(deck_of(env), 1 - seat)
        assert (game.observe(seat)["observation"] == observation["observation"]).all()
        chosen = bot.act(observation)
        env.step(chosen)
        game.play(Move.of(seat, chosen, laying_off=game.laying_off))
        if not game.in_hand:
            assert hand_record(env._ended[0]) == game.hand  # As the arena's games are recorded.
    assert game.over
    assert game.final_count == env.final_count
    assert only(records.parse(records.to_text(game.record))) == game.record


def test_big_gin_is_recorded():
    env = dealt("As 2s 3s 4s 7c 7d 7s 5h 6h 7h", upcard="8h", rules="standard", episode="hand")
    for move in ("take", "big gin"):
        env.step(action(move))
    hand = hand_record(env._ended[0])
    assert hand.moves == (Move(0, "take", "8h"), Move(0, "big_gin"))
    record = Record(rules=env.rules, single_hand=True, hands=(hand,))
    assert only(records.parse(records.to_text(record))) == record


def in_play(change):
    """Edit all but the names and notes, whose letters are kept as written."""
    return "\n".join(s if s.startswith(("player", "note")) else change(s) for s in LINES).encode()


def as_sheet(columns, **dialect):
    """As a spreadsheet saves it: in cells, each row filled out, and the empty ones too."""
    rows = [line.split(" ", columns - 1) for line in LINES]
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(row + [""] * (columns + 2 - len(row)) for row in rows)
    return text.getvalue().encode("utf-8-sig")


@pytest.mark.parametrize(
    "data",
    [
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.replace("\n", "\r\n").encode("utf-16"),
        TEXT.replace("\n", "\r").encode(),
        ("# Café\n" + TEXT + "\x1a").encode("cp1252"),
        TEXT.replace("\n", " \t\n\n  ").replace(" ", "  ").encode(),
        TEXT.replace(" ", "\u00a0").encode(),
        TEXT.replace("\n", "  # a remark\n").encode(),
        TEXT.rstrip().encode(),
        in_play(str.upper),
        in_play(str.lower),
        in_play(lambda line: re.sub(r"\bT([scdh])\b", r"10\1", line)),
        in_play(lambda line: re.sub(r"\b(\w)h\b", r"\1♥", line)),
        in_play(lambda line: line.replace(" ", ": ", 1).replace("c ", "c, ")),
        in_play(lambda line: line.replace("layoff", "lay off").replace("gin-", "gin ")),
        in_play(lambda line: re.sub(r"(draw|take) ..|result.*|dealer B", r"\1", line)),
        in_play(lambda line: re.sub(r"\b([2-9ATJQK])([scdh])\b", r"\1 \2", line)),
        TEXT.replace("A knock Kh", "A gin Kh").encode(),
        TEXT.replace("B knock Kd", "B gin Kd").encode(),  # The layoffs show what was meant.
        TEXT.replace("\n\n", "\n,,,\n").encode(),
        *(as_sheet(columns) for columns in (1, 2, 3)),
        *(as_sheet(3, delimiter=mark) for mark in ";\t"),
        *(as_sheet(3, delimiter=mark, quoting=csv.QUOTE_ALL) for mark in ",;\t"),
    ],
    ids=itertools.count(),
)
def test_a_record_as_people_save_it_reads_the_same(tmp_path, data):
    (tmp_path / "game.gin").write_bytes(data)
    assert only(records.read(tmp_path / "game.gin")) == only(records.parse(TEXT))


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("pass", "passes, passed, passes the upcard"),
        ("take 9h", "takes 9h, took the 9h, picks up 9h, takes the upcard, draws from the pile"),
        ("draw Th", "draws, drew Th, draws Th from the stock, picks from the draw pile"),
        ("knock Kd", "knocks Kd, knocked with Kd, knocks throwing the Kd"),
        ("knock Kh", "gins Kh, goes gin with Kh, went gin Kh"),
        (
            "layoff 5c",
            "lays off 5c, lay-off 5c, laid off the 5c, layoffs 5c, lays off 5c on the run",
        ),
        ("done", "is done, finished"),
    ],
)
def test_a_move_may_be_said_as_people_say_it(written, said):
    assert f" {written}\n" in TEXT
    for words in said.split(", "):
        text = TEXT.replace(f" {written}\n", f" {words}\n")
        assert only(records.parse(text)) == only(records.parse(TEXT))


@pytest.mark.parametrize("verb", ["throw", "throws", "threw", "throws away", "discards", "drops"])
def test_a_discard_may_be_called_a_throw(verb):
    text = f"gin-record 2\nhand 1\ndealer B\ndeck {' '.join(NAMES)}\nA take\nA {verb} As\nend"
    assert only(records.parse(text)).hands[0].moves[-1] == Move(0, "discard", "As")


@pytest.mark.parametrize("named", [True, False])
def test_numpy_integers_are_written_and_kept_as_plain_ones(named):
    plain = only(records.parse(TEXT))
    plain = dataclasses.replace(plain, scores=(1, 2), notes={"seed": "7"})

    def as_numpy(move):
        return Move(
            np.int64(move.seat), move.kind, move.card if named or move.action < 104 else None
        )

    hands = [
        dataclasses.replace(
            hand, dealer=np.int8(hand.dealer), moves=tuple(map(as_numpy, hand.moves))
        )
        for hand in plain.hands
    ]
    given = dataclasses.replace(
        plain, hands=hands, scores=np.array([1, 2]), notes={"seed": np.int64(7)}
    )
    assert only(records.parse(records.to_text(given))) == plain
    kept = dataclasses.replace(RecordedGame(given).record, notes=plain.notes)
    assert json.dumps(dataclasses.asdict(kept)) == json.dumps(dataclasses.asdict(plain))


@pytest.mark.parametrize(
    "name", ["two  spaces", "a\nB draw", "#1", '"', "=x", ": y", "", " é ", "C:\\My runs\\b"]
)
def test_any_name_is_kept(name):
    record = Record(players=(name, "B"), hands=(HandRecord(0, NAMES),))
    assert only(records.parse(records.to_text(record))) == record


AWKWARD = st.text(st.sampled_from(' ,;:="#\\\tAn1é') | st.characters(codec="utf-8"), max_size=8)


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(AWKWARD, AWKWARD, st.dictionaries(AWKWARD, AWKWARD, max_size=3))
def test_whatever_is_written_reads_back(first, second, notes):
    record = Record(players=(first, second), notes=notes, hands=(HandRecord(0, NAMES),))
    assert only(records.parse(records.to_text(record))) == record


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ('player A "Ace" Malone', '"Ace" Malone'),
        ('player A "Ace #1" Malone # who dealt', '"Ace #1" Malone'),
        ('player A "Ace" and "King"', '"Ace" and "King"'),
        ('player A "Ace" # who dealt', "Ace"),
        ('player A "C:\\My runs"', "C:\\My runs"),
        ("player A team:red", "team:red"),
        ("Player A: Big Gin 1,000", "Big Gin 1,000"),
        ("player A Ann,,,", "Ann,,,"),  # As `to_text` writes that name.
        ("player A ;Ann;", ";Ann;"),
        ("player,A,Ann,,,", "Ann"),
        (",player,A,Ann,,# who dealt", "Ann"),
        ("player;A;Lee, Ann;;", "Lee, Ann"),
        ('player,A,"Lee, Ann",,', "Lee, Ann"),
        ('player,A,"""Ace"" Malone",,', '"Ace" Malone'),
        ('"player A Lee, Ann"', "Lee, Ann"),
    ],
)
def test_a_name_is_read_whole(line, name):
    assert only(records.parse(TEXT.replace("player A Ann", line))).players == (name, "sharp")


def test_a_semicolon_divides_only_a_spreadsheets_row():
    assert only(records.parse(TEXT.replace("note place", "note ;a;"))).notes.keys() == {";a;"}


@pytest.mark.parametrize("number", ["1,000", "1 000", "1\u202f000", "1_000", "1'000", '"1,000"'])
def test_a_number_may_mark_its_thousands(number):
    record = only(records.parse(TEXT.replace("target 60", f"target {number}")))
    assert record.rules.target == 1000


def test_a_gin_that_is_none_cannot_end_a_hand():
    text = "\n".join([*LINES[: LINES.index("B knock Kd")], "B gin Kd", "end"])
    with pytest.raises(InputError, match="Kd was a knock, not gin: it leaves 4d out of melds"):
        list(records.parse(text))


@pytest.mark.parametrize(
    "heading",
    [{"players": ("x" * 10_000, "B")}, {"notes": dict.fromkeys(map(str, range(101)), "x")}],
)
def test_what_could_not_be_read_back_is_not_written(heading):
    with pytest.raises(InputError, match="at most"):
        records.to_text(Record(**heading))


def test_a_file_that_is_not_text_is_named(tmp_path):
    (tmp_path / "game.zip").write_bytes(b"PK\x03\x04\x81")
    with pytest.raises(InputError, match=r"game\.zip: Not a game record"):
        records.read(tmp_path / "game.zip")


@pytest.mark.parametrize(
    ("line", "edited", "message"),
    [
        ("gin-record 1", "gin-record 3", "version 3, and this release reads up to 2"),
        ("gin-record 1", "A long time ago", "Not a game record"),
        ("rules birch-cove", "rules birchcove", "Did you mean 'birch-cove'"),
        ("rule target 60", "rule targt 60", "Did you mean 'target'"),
        ("rule target 60", "rule target 0", "target must be a whole number from 1"),
        ("rule target 60", "rule target " + "9" * 5000, "Expected a whole number"),
        ("rule target 60", "rule big_gin perhaps", "Unknown value of big_gin"),
        ("rule target 60", "rule target 1,5", "Expected a whole number, not '1 5'"),
        ("rule target 60", "rule target 1.000", "Expected a whole number, not '1.000'"),
        ("rule target 60", "rule target 2,000", "from 1 to 1,000, not 2000"),
        ("player A Ann", "player,A,,,", "takes a name and a value"),
        ("play game", "rules classic", "'rules' is given twice"),
        ("dealer A", "dealer C", "Unknown player 'C'"),
        ("dealer A", "B pass", "Expected 'dealer A' or 'dealer B'"),
        (LINES[10], LINES[10][:-3], "52 cards, not 51"),
        (LINES[10], LINES[10][:-2] + "2c", "2c appears twice"),
        ("B take 9h", "A take", "It is B's move"),
        ("B take 9h", "B take 8h", "top of the discard pile is 9h, not 8h"),
        ("B take 9h", "B draw", "take it or pass"),
        ("B knock Kd", "B knock 2c", "leaves 21 deadwood, and a knock needs 10 or less"),
        ("B knock Kd", "B discard 9h", "just taken"),
        ("B knock Kd", "B discard As", "As is not in the hand"),
        ("B knock Kd", "B knock Kd 2c", "takes one card"),
        ("B knock Kd", "B thorws Kd", "Did you mean 'throw'"),
        ("B take 9h", "B takes 9h from the stock", "take it or pass"),
        ("B knock Kd", "B knock 1x", "Unknown card '1x'"),
        ("B knock Kd", "B big gin", "no big gin"),
        ("B knock Kd", "B layoff Kd", "one must be thrown"),
        ("A layoff 5c", "A layoff 6c", "6c fits none"),
        ("A layoff 5c", "A discard 5c", "may only be laid off"),
        ("A done", "hand 2", "Hand 1 is not over"),
        ("B knock Kd", "result knock B 33", "no result yet"),
        ("result knock B 33", "result knock B 34", "another result: knock B 33"),
        ("result knock B 33", "A draw", "The hand is over"),
        ("hand 2", "hand 3", "Expected 'hand 2'"),
        ("dealer B", "dealer A", "B deals this hand"),
        ("A draw Th", "A take", "must be from the stock"),
        ("A draw Th", "A draw 2h", "top of the stock is not 2h"),
        ("A draw Th", "rule target 5", "before the first hand"),
        ("end", "hand 3", "The game is over"),
        ("end", "", "cut off"),
        ("end", "x" * 20_000, "at most 10,000 characters"),
    ],
    ids=lambda text: text[:24],
)
def test_an_error_names_the_line_and_the_cause(line, edited, message):
    at = LINES.index(line)
    with pytest.raises(InputError, match=f"line {at + 1}: .*{re.escape(message)}"):
        list(records.parse("\n".join([*LINES[:at], edited, *LINES[at + 1 :]]) + "\n"))


def test_no_cut_off_record_passes_for_a_whole_one():
    for size in range(0, len(TEXT.rstrip()), 7):
        with pytest.raises(InputError):
            list(records.parse(TEXT[:size]))


def test_games_follow_each_other_and_lines_count_on():
    assert len(list(records.parse(TEXT * 3))) == 3
    with pytest.raises(InputError, match=f"line {len(LINES) + 12}: It is B's move"):
        list(records.parse(TEXT + TEXT.replace("B take", "A take")))


def test_a_bad_game_does_not_hide_the_games_after_it():
    unended = TEXT.replace("end", "")
    text = "hello\n" + TEXT.replace("B take", "A take") + unended + TEXT + "bye\n" + TEXT
    found = [str(each).partition(": ")[0] for each in games_in(text, "It")]
    lines = [1, 13, 2 * len(LINES) + 2, None, 3 * len(LINES) + 2, None]
    for each, line in zip(found, lines, strict=True):
        assert each == f"It, line {line}" if line else "RecordedGame" in each


def test_a_path_may_start_with_a_tilde(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    (tmp_path / "game.gin").write_text(TEXT)
    assert only(records.read("~/game.gin")) == only(records.parse(TEXT))


def test_a_file_over_the_limit_is_refused_before_any_game_is_read(tmp_path):
    with (tmp_path / "big.gin").open("w") as file:
        file.write(TEXT)
        file.truncate(records.MAX_BYTES + 1)
    with pytest.raises(InputError, match="over the limit of 64 MB"):
        records.read(tmp_path / "big.gin")


def test_notes_are_limited():
    notes = "".join(f"note n{number} x\n" for number in range(101))
    with pytest.raises(InputError, match="line 102: A game has at most 100 notes"):
        list(records.parse(f"gin-record 1\n{notes}"))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"Cannot read .*nowhere\.gin"):
        records.read(tmp_path / "nowhere.gin")


def test_a_game_of_endless_draws_stops_at_the_cap():
    game = RecordedGame(Record())
    while not game.over:
        game.deal(NAMES, 0)
        game.play(Move(1, "pass"))
        game.play(Move(0, "pass"))
        while game.in_hand:
            drawn = NAMES[-game.stock]
            game.play(Move(game.mover, "draw"))
            game.play(Move(game.mover, "discard", drawn))
    assert [hand.score for hand in game.record.hands] == [Score("wall", None, 0)] * 250
    assert (game.winner, game.final_count) == (None, None)
