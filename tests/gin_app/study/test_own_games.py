"""A person's own games: priced while they play, counted by the week, and practised."""

import json
import os
import sqlite3
import time

import pytest
from typer.testing import CliRunner

from gin_app.cli import app
from gin_app.coach.moments import Moment
from gin_app.session import Session
from gin_app.store.history import AFTER_A_MISS, AFTER_A_SUCCESS
from gin_app.study import Tutor, analyst
from gin_env import InputError, View
from tests.gin_app import scenes

DECISIONS = 8  # The person's, in `scenes.blundered`.


def gin(*words, typed=None):
    result = CliRunner().invoke(app, list(map(str, words)), input=typed, catch_exceptions=False)
    return result.stdout


def test_a_hint_has_the_leading_moves_and_a_longer_think_is_surer(home):
    scenes.save(home, scenes.NEAR_KNOCK, ["A pass", "B pass", "A draw"], stock="Qh")
    with Session() as session:
        hint, longer = session.hint(), session.hint(longer=True)
    chances = [option.win_chance for option in hint.options]
    assert (hint.options[0].label, hint.win_chance) == (hint.move.label, chances[0])
    assert (len(chances), chances) == (3, sorted(chances, reverse=True))
    assert longer.options[1].error < hint.options[1].error


def test_a_review_knows_the_worst_move_and_the_score_card_has_a_line(home):
    scenes.blundered(home)
    with Session() as session:
        assert not session.verdict().ready
        review = session.review_hand()
        worst = review.steps[review.worst[0]]
        assert (worst.text, worst.price.grade) == ("You threw 7♦.", "blunder")
        assert worst.instead.move.is_gin
        assert "You go gin" in worst.price.reason
        assert session.verdict().text.startswith("Your play: 1 blunder")
        session.next_hand()
        assert session.verdict() is None
        assert {move.hand for move in session.study().report().moves} == {1}


def test_prices_are_kept_so_that_a_past_game_opens_at_once(home, monkeypatch):
    scenes.blundered(home)
    report = Tutor().study("scene").report()
    monkeypatch.delattr(Moment, "judge")
    (game,) = Tutor().past_games()
    assert Tutor().study(game.name).report() == report
    with pytest.raises(InputError, match="not among"):
        Tutor().study("other")


def test_moves_are_priced_in_the_background_and_leaving_ends_that(home, monkeypatch):
    monkeypatch.setattr(analyst, "PATIENCE", 0.2)
    monkeypatch.setattr(analyst, "NICENESS", 0)
    scenes.blundered(home)
    with Session() as session:
        session.think_ahead()
        end = time.monotonic() + 120
        while not session.tutor.weeks() and time.monotonic() < end:
            time.sleep(0.05)
        assert session.verdict().text.startswith("Your play: 1 blunder")
        process = session.tutor._analyst._process
    assert process.wait(10) != 0


def test_weeks_start_on_monday_and_leave_out_hinted_moves(home):
    sunday = time.mktime((2026, 3, 8, 23, 0, 0, 0, 0, -1))
    old = scenes.blundered(home)
    os.utime(old, (sunday, sunday))
    (home / "games").mkdir()
    old.rename(home / "games" / "old.gin")
    scenes.save(home, scenes.NEAR_GIN)
    with Session() as session:
        session.play("take")
        session.hint()
        session.play("gin")
    weeks = json.loads(gin("stats", "--json"))["weeks"]
    assert [week["decisions"] for week in weeks] == [DECISIONS, 1]
    assert weeks[0]["monday"] == "2026-03-02"
    assert weeks[0]["kinds"]["knock"] > 0.03
    assert "Knocks" in gin("stats")


def test_a_revealed_game_is_priced_but_not_counted(home):
    scenes.blundered(home, heading=["note revealed yes"])
    tutor = Tutor()
    assert tutor.study("scene").report().worst()
    assert tutor.weeks() == tutor.history.mistakes_due(time.time()) == []


def test_practice_takes_any_good_move_and_brings_back_a_miss(home):
    scenes.blundered(home)
    with Session() as session:
        assert session.practice.next() is None
        session.review()
        puzzle, due = session.practice.next(), session.tutor.history.mistakes_due
        assert (puzzle.position.phase, puzzle.position.drawn) == ("discard", "8h")
        with pytest.raises(InputError, match="not in the hand"):
            session.practice.answer(puzzle.number, "Kd")
        assert not session.practice.answer(puzzle.number, "7d").right
        assert due(time.time())[-1] == due(time.time() + AFTER_A_MISS)[0] == puzzle.number
        for gin_by in ("As", "4s"):
            assert session.practice.answer(puzzle.number, View.knock(gin_by)).right
        assert puzzle.number not in due(time.time() + AFTER_A_SUCCESS)
        assert puzzle.number in due(time.time() + 4 * AFTER_A_SUCCESS)


def test_damaged_prices_are_set_aside_and_newer_ones_left_alone(home):
    scenes.blundered(home)
    path, notices = home / "coach.sqlite", []
    path.write_text("Not a database, though long enough to be one." * 9)
    tutor = Tutor(home, notices.append)
    tutor.catch_up(1)
    assert (tutor.weeks()[0].decisions, "damaged" in notices[0]) == (DECISIONS, True)
    database = sqlite3.connect(path)
    database.execute("PRAGMA user_version = 2")
    database.close()
    newer = path.read_bytes()
    assert Tutor(home, notices.append).study("scene").report().worst()
    assert (path.read_bytes(), "newer release" in notices[-1]) == (newer, True)


def test_a_move_neither_reads_nor_writes_the_history(home, monkeypatch):
    scenes.save(home, scenes.NEAR_GIN, ["A take"])
    with Session() as session:
        with monkeypatch.context() as patch:
            patch.delattr("gin_app.store.statistics.Statistics._load")
            patch.delattr("gin_app.store.folder._latest_first")
            session.play("gin")
            session.next_hand()
        assert not (home / "statistics.json").exists()
    assert json.loads((home / "statistics.json").read_text())["games"]["scene"]["gins"] == 1


def test_a_replay_prices_a_record_and_touches_no_statistics(home, tmp_path):
    path = scenes.blundered(tmp_path / "elsewhere")
    (game,) = json.loads(gin("replay", path, "--review", "--json"))["games"]
    assert game["seats"][0]["decisions"] == DECISIONS
    assert game["seats"][0]["loss"] == pytest.approx(
        sum(move["loss"] for move in game["moves"] if move["seat"] == 0), abs=1e-5
    )
    text = gin("replay", path, "--review")
    assert "Throw 7♦: blunder" in text
    assert "Luck of the cards" in text
    assert "Steady threw" not in text
    assert not home.exists()


def test_the_terminal_reviews_lists_and_practises(home):
    scenes.blundered(home)
    lines = ["r", "c", "j", "q", "summary", "1", "q", "q", "past", "practise", "zz", "g", "q"]
    shown = gin("play", typed="\n".join(lines) + "\n")
    first_step = shown.partition("Review: move ")[2]
    assert first_step.startswith("2 of 14")
    for words in (
        "Your chance of winning",
        "[past 1] Unfinished",
        "In the game you chose: Throw 7♦",
    ):
        assert words in shown
    shown = gin("play", typed="n\nopponents\nh\nthink\ncards\nstats\n")
    for words in ("level-5", "[think] Think longer", "The chance in 100", "Week of"):
        assert words in shown.partition("> opponents")[2]


@pytest.mark.parametrize(
    ("name", "title"), [("level-2", "Level 2"), ("champion+search@99", "Champion+search@99")]
)
def test_a_game_against_a_level_or_a_searcher_resumes(name, title):
    with scenes.sit(name, seed=1) as session:
        before = scenes.play_until(session, "discard")
    with scenes.sit() as session:
        assert (session.position(), before.opponent) == (before, title)
