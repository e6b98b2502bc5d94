"""A person's own games: priced while they play, counted by the week, and practised."""

import contextlib
import json
import os
import re
import shutil
import sqlite3
import time
from pathlib import Path

import pytest
from typer.testing import CliRunner

from gin_app.cli import app
from gin_app.coach import background, reviews
from gin_app.coach.positions import set_up
from gin_app.coach.prices import Search
from gin_app.session import Session
from gin_app.session.database import FILE, VERSION
from gin_app.session.practice import Practice
from gin_app.study import Tutor, report, review_game
from gin_env import InputError, records
from gin_env.common import processes
from gin_env.core.notation import NAMES
from tests.gin_app import scenes

DECISIONS = 8  # The person's, in `scenes.blundered`.


def gin(*words, typed=None):
    result = CliRunner().invoke(app, list(map(str, words)), input=typed, catch_exceptions=False)
    return result.stdout


def put_away(path, name):
    (games := path.parents[1] / "games").mkdir(exist_ok=True)
    return path.rename(games / f"{name}.gin")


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
        review = session.study().review()
        worst = review.steps[review.worst[0]]
        assert (worst.text, worst.price.grade) == ("You threw 7♦.", "blunder")
        assert worst.instead.move.is_gin
        assert "is gin" in worst.price.reason
        assert session.verdict().text.startswith("Your play: 1 blunder")
        session.next_hand()
        assert session.verdict() is None
        assert {move.hand for move in session.study().report().moves} == {1}


def test_prices_are_kept_so_that_a_past_game_opens_at_once(home, monkeypatch):
    scenes.blundered(home)
    report = Tutor().study("scene").report()
    monkeypatch.setattr(Search, "judge", None)
    (game,) = Tutor().past_games()
    assert Tutor().study(game.name).report() == report
    with pytest.raises(InputError, match="not among"):
        Tutor().study("other")


def test_moves_are_priced_in_the_background_and_leaving_ends_that(home, monkeypatch):
    monkeypatch.setattr(background, "DELAY", 0.2)
    monkeypatch.setattr(background, "NICENESS", 0)
    scenes.blundered(home)
    with Session() as session:
        session.think_ahead()
        end = time.monotonic() + 120
        while not session.tutor.weeks() and time.monotonic() < end:
            time.sleep(0.05)
        assert session.verdict().text.startswith("Your play: 1 blunder")
        assert session.tutor.thinking
    assert not session.tutor.thinking


@pytest.mark.slow
def test_a_game_left_unpriced_is_priced_after_a_restart(home, monkeypatch):
    monkeypatch.setattr(background, "DELAY", 0)
    monkeypatch.setattr(background, "NICENESS", 0)
    put_away(scenes.blundered(home), "old")
    with Session() as session:
        session.think_ahead()
        end = time.monotonic() + 120
        while not session.tutor.weeks() and time.monotonic() < end:
            time.sleep(0.05)
        assert session.practice.next().position.drawn == "8h"


def test_only_a_finished_hand_waits_for_its_prices(home):
    put_away(scenes.save(home, scenes.NEAR_GIN, ["A take"]), "no-hand")
    put_away(scenes.blundered(home), "old")
    assert (Tutor().catch_up(0), Tutor().catch_up(1), Tutor().catch_up(0)) == (1, 0, 0)


def test_only_a_move_dates_a_game(home):
    os.utime(path := scenes.save(home, scenes.NEAR_GIN, ["A take"]), (10**9, 10**9))
    with Session() as session:
        session.adjust(pace=1)
        session.new_game()
        session.adjust(pace=2)
        session.resume("scene")
        assert (path.stat().st_mtime, session.settings.pace) == (10**9, 2)
        session.play("gin")
    assert path.stat().st_mtime > 10**9


def test_the_weeks_take_work_in_proportion_to_the_games(tmp_path, monkeypatch):
    def steps(games):
        tutor, counted = Tutor(tmp_path / str(games)), []
        places = [(f"game {at // 20}", 1, at) for at in range(20 * games)]
        tutor.folder.database.write(
            ("INSERT INTO decisions VALUES (?, ?, ?, 1e9, 'draw', 0, 0, 0)", places),
            ("INSERT INTO hints VALUES (?, ?, ?)", places[::2]),
        )
        database = sqlite3.connect(tutor.folder.database.path)
        database.set_progress_handler(lambda: counted.append(1), 100)
        with monkeypatch.context() as patch:
            patch.setattr(sqlite3, "connect", lambda *_, **__: database)
            assert tutor.weeks()[0].decisions == 10 * games
        return len(counted)

    assert steps(100) < 12 * steps(10)


@pytest.mark.parametrize("release", ["v0_2", "v0_3"])
def test_an_earlier_releases_prices_are_kept_and_say_whose_they_are(home, release):
    shutil.copytree(Path(__file__).parents[2] / "released" / release / "stored/home", home)
    with contextlib.closing(sqlite3.connect(home / "coach.sqlite")) as database:
        query = "SELECT game, sum(loss), count(*) FROM decisions GROUP BY 1 ORDER BY 1"
        name, loss, decisions = database.execute(query).fetchone()
    report, weeks = Tutor().study(name).report(), Tutor().weeks()
    assert (report.seats[0].loss, report.seats[0].decisions) == (pytest.approx(loss), decisions)
    assert Search().name not in {move.judge for move in report.moves if move.seat == 0}
    assert "earlier coach" in report.notes[0]
    assert all(move.reason for move in report.worst())
    assert all(week.points > 0 for week in weeks)


def test_weeks_start_on_monday_and_leave_out_hinted_moves(home):
    sunday = time.mktime((2026, 3, 8, 23, 0, 0, 0, 0, -1))
    old = scenes.blundered(home)
    os.utime(old, (sunday, sunday))
    put_away(old, "old")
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
    assert (tutor.weeks(), Practice(tutor).next()) == ([], None)


def test_playing_from_a_position_has_its_cards_and_counts_for_nothing(home):
    scenes.blundered(home, heading=["rule target 500"])
    with Session() as session:
        session.next_hand()
        before, steps = session.statistics(), session.review(1)
        session.play_from(session.study().situation(1, 2))  # The bot's move.
        assert (session.bot_to_move, session.settings.target) == (True, 500)
        assert session.save.game.cards(1) == tuple(
            sorted(scenes.cards_of(steps[2].hands[1]), key=NAMES.index)
        )
        session.play_from(session.practice.situation(session.practice.next().number))
        session.play("gin")
        session.review()
        assert (session.position().counts, session.statistics()) == (False, before)
        assert session.tutor.weeks()[0].decisions == DECISIONS
        assert "scene" in [game.name for game in session.unfinished_games()]
    with Session() as session:
        assert not session.position().counts


def test_the_terminal_plays_from_a_review_practice_and_a_position(home):
    scenes.blundered(home)
    for lines in ("r\nplay\ng\n", "practise\nplay\ng\n"):
        shown = gin("play", typed=lines).partition("Playing from that position")[2]
        assert "(not counted)" in shown
        assert "You went gin" in shown
    words = "analyse", "--hand", "5s 6s 7s 8c 8d 8h 2h 3h 4h 5h Kd", "--scores", "90-5", "--play"
    assert "You won the game" in gin(*words, "--stock", 14, typed="g\n")


def test_moves_made_up_to_reach_a_position_are_never_priced_or_shown(home):
    with Session(seed=1, single_hands=True) as session:
        hand = "5s 6s 7s 8c 8d 8h 2h 3h 4h 5h Kd"
        session.play_from(set_up(hand, "Kc Kh Qs", stock=14, single_hand=True))
        session.play("gin")
        (step,), summary = session.review(), session.study().report()
        assert [move.number for move in summary.moves] == [step.number]
        assert (summary.seats[0].decisions, summary.worst(), summary.notes) == (1, [], ())
        assert session.verdict().text == "Your play: no mistake found."
        assert session.study().situation(1, step.number).view.stock == 14
        path = session.tutor.past_games()[0].path
    shown = gin("replay", path)
    assert (report(path).total.points, report(path).notes) == (0, ())
    assert "You went gin" in shown
    assert not re.search("threw|drew|passed", shown)


def test_past_games_go_on_past_a_page(home):
    for number in range(32):
        put_away(scenes.save(home, scenes.NEAR_GIN, **scenes.WON), f"game-{number}")
    short, _, whole = gin("play", typed="past\npast all\npast 32\nq\npast 33\n").partition(
        "> past all"
    )
    assert ("[past 31]" in short, "[past all]" in short, "[past 32]" in whole) == (
        False,
        True,
        True,
    )
    assert "The summary" in whole
    assert "There is no game 33" in whole


def test_a_mistyped_game_blocks_no_other_in_its_file(tmp_path):
    text = scenes.blundered(tmp_path).read_text()
    games = [text.replace("discard Kh", "discard Kx"), text.removesuffix("end\n"), text]
    (path := tmp_path / "club.gin").write_text("".join(games))
    listed = CliRunner().invoke(app, ["replay", str(path)])
    assert (listed.exit_code, listed.stdout.count("Game ")) == (2, 1)
    assert re.search("(?s)Game 1 cannot be read.*line 14.*Game 2 .*no 'end' line", listed.stderr)
    chosen = CliRunner().invoke(app, ["replay", str(path), "--game", "3", "--review"])
    assert (chosen.exit_code, "Throw 7♦: blunder" in chosen.stdout) == (0, True)
    found = json.loads(gin("replay", path, "--review", "--json"))
    assert (len(found["games"]), list(found["refused"])) == (1, ["1", "2"])


def test_damaged_prices_are_set_aside_and_newer_ones_left_alone(home):
    scenes.blundered(home)
    path, notices = home / FILE, []
    path.write_text("Not a database, though long enough to be one." * 9)
    tutor = Tutor(home, notices.append)
    tutor.catch_up(1)
    assert (tutor.weeks()[0].decisions, "damaged" in notices[0]) == (DECISIONS, True)
    database = sqlite3.connect(path)
    database.execute(f"PRAGMA user_version = {VERSION + 1}")
    database.close()
    newer = path.read_bytes()
    assert Tutor(home, notices.append).study("scene").report().worst()
    assert (path.read_bytes(), "newer release" in notices[-1]) == (newer, True)


def test_a_replay_prices_a_record_and_touches_no_statistics(home, tmp_path):
    path = scenes.blundered(tmp_path / "elsewhere")
    (game,) = json.loads(gin("replay", path, "--review", "--json"))["games"]
    assert game["seats"][0]["decisions"] == DECISIONS
    assert game["seats"][0]["loss"] == pytest.approx(
        sum(move["loss"] for move in game["moves"] if move["seat"] == 0), abs=1e-5
    )
    text = gin("replay", path, "--review")
    assert "Throw 7♦: blunder" in text
    assert "Win chance given up" in text
    assert "Steady threw" not in text
    assert [each.name for each in home.iterdir()] == [FILE]
    assert (Tutor().weeks(), Practice(Tutor()).next()) == ([], None)


def test_a_files_prices_are_kept_until_the_game_or_the_judge_changes(tmp_path, monkeypatch):
    path, asked, judge = scenes.blundered(tmp_path / "elsewhere"), [], Search.judge
    first = gin("replay", path, "--review", "--json")
    monkeypatch.setattr(Search, "judge", lambda *both: asked.append(1) or judge(*both))
    assert (gin("replay", path, "--review", "--json"), asked) == (first, [])
    for module in ("coach.prices", "session.tutor"):
        monkeypatch.setattr(f"gin_app.{module}.judge_name", lambda: "search-later")
    assert '"judge": "search-later"' in gin("replay", path, "--review", "--json")
    asked.clear()
    gin("replay", scenes.blundered(tmp_path / "other", heading=["rule target 500"]), "--review")
    assert asked


def test_a_review_is_shown_though_its_prices_cannot_be_kept(home, tmp_path):
    home.write_text("A file, where the data folder should be.")
    path = scenes.blundered(tmp_path / "elsewhere")
    shown = CliRunner().invoke(app, ["replay", str(path), "--review"])
    assert (shown.exit_code, "Throw 7♦: blunder" in shown.stdout) == (0, True)
    assert shown.stderr.count("cannot be kept") == 1


@pytest.mark.parametrize("can_start", [True, False])
def test_other_processes_give_the_same_prices_and_end_with_the_review(
    tmp_path, monkeypatch, can_start
):
    record, workers = next(records.read(scenes.blundered(tmp_path))), []
    alone, start = review_game(record, budget=500), processes.Worker

    def worker():
        if not can_start:
            raise processes.WorkerError
        workers.append(start())
        return workers[-1]

    monkeypatch.setattr(reviews, "MOVES_A_WORKER", 1)
    monkeypatch.setattr(reviews, "available_cores", lambda: 2)
    monkeypatch.setattr(processes, "Worker", worker)
    assert review_game(record, budget=500) == alone
    assert [each.is_alive for each in workers] == ([False, False] if can_start else [])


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
    for words in ("level-5", "[think] Think longer", "A percentage is the chance", "Week of"):
        assert words in shown.partition("> opponents")[2]


@pytest.mark.parametrize(
    ("name", "title"), [("level-2", "Level 2"), ("champion+search@99", "Champion+search@99")]
)
def test_a_game_against_a_level_or_a_searcher_resumes(name, title):
    with scenes.sit(name, seed=1) as session:
        before = scenes.play_until(session, "discard")
    with scenes.sit() as session:
        assert (session.position(), before.opponent) == (before, title)
