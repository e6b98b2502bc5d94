"""Practice: the person's mistakes dealt again, with every kind of move through every route."""

import shutil
import time
from pathlib import Path

import httpx
import pytest
from typer.testing import CliRunner

from gin_app.cli import app
from gin_app.coach.prices import Search
from gin_app.session import Session
from gin_app.session.folder import DataFolder
from gin_app.session.practice import AFTER_A_MISS, AFTER_A_SUCCESS, Practice
from gin_app.study import Tutor
from gin_env import InputError, View
from tests.gin_app import scenes
from tests.helpers import action

DRAWING = scenes.NEAR_KNOCK, ["B take", "B discard Kd"], {"dealer": "A"}
LAYING_OFF = scenes.LAYING_OFF, scenes.KNOCKED, {"dealer": "A"}
BIG_GIN = scenes.NEAR_GIN, ["A take"], {"heading": ["rule big_gin yes"]}
MOVES = [  # A position, the move as it is typed, its action, and its label.
    ((scenes.NEAR_KNOCK, [], {}), "t", action("take"), "Take 8♥"),
    ((scenes.NEAR_KNOCK, [], {}), "p", action("pass"), "Pass"),
    (DRAWING, "take K♦", action("take"), "Take K♦"),
    (DRAWING, "d", action("draw"), "Draw from the stock"),
    ((scenes.NEAR_KNOCK, ["A take"], {}), "♣K", action("Kc"), "Throw K♣"),
    ((scenes.NEAR_KNOCK, ["A take"], {}), "k", action("knock Kc"), "Knock, throwing K♣"),
    ((scenes.GIN_OR_KNOCK, ["A take"], {}), "g", action("knock Ad"), "Gin, throwing A♦"),
    (BIG_GIN, "b", 107, "Big gin"),
    (LAYING_OFF, "5c", action("5c"), "Lay off 5♣"),
    (LAYING_OFF, "n", action("pass"), "Done"),
]


@pytest.fixture(params=MOVES, ids=lambda move: move[1])
def move(request, home):
    """The position is both at the table and waiting in practice."""
    (cards, moves, more), typed, number, label = request.param
    text = scenes.save(home, cards, moves, **more).read_text()
    mistake = "INSERT INTO mistakes VALUES ('old', 1, 0, 0.1, ?, ?, 0, 0)"
    DataFolder(home).database.write((mistake, [(number, text)]))
    return typed, number, label


def test_from_python(move):
    typed, number, label = move
    with Session() as session:
        for given in (typed, number):
            answer = session.practice.answer(1, given)
            (shown,) = (each for each in answer.options if each.action == number)
            assert (answer.action, answer.verdict.startswith(label)) == (number, True)
            assert answer.right == (shown.grade is None)
            assert answer.reason
            if shown.price > 0.0005:
                assert f"{shown.price:.1%}" in answer.verdict
        for given in (typed, number):
            session.play_from(session.practice.situation(1))
            session.question_before(given), session.ways_to(given), session.play(given)
            assert session.save.game.hand.moves[-1].action == number


def test_in_the_terminal(move, home):
    typed, _, label = move
    lines = f"practise\n{typed}\n"
    shown = CliRunner().invoke(app, ["play"], input=lines, catch_exceptions=False).stdout
    assert f"{label} (played)" in shown
    before = (home / "saves/scene.gin").read_text()
    CliRunner().invoke(app, ["play"], input=f"{typed}\ny\n", catch_exceptions=False)
    assert (home / "saves/scene.gin").read_text() != before


def test_through_the_server(move):
    typed, number, label = move
    with (
        scenes.sit() as session,
        scenes.served(session) as url,
        httpx.Client(base_url=url, trust_env=False, timeout=60) as client,
    ):

        def command(do, **details):
            revision = client.get("api/state").json()["revision"]
            body = {"do": do, "revision": revision, **details}
            return client.post("api/command", json=body).raise_for_status()

        for given in (typed, number):
            answer = client.post("api/answer", json={"number": 1, "move": given})
            assert answer.json()["verdict"].startswith(label)
            command("play_from", mistake=1)
            command("attempt", move=given, ask_first=False)
            assert session.save.game.hand.moves[-1].action == number


def due(session, after=0):
    query = "SELECT rowid FROM mistakes WHERE due <= ?"
    return [number for (number,) in session.folder.database.read(query, time.time() + after)]


def test_a_mistake_has_the_reviews_price_whatever_answer_is_tried(home, monkeypatch):
    scenes.blundered(home)
    with Session() as session:
        worst = session.study().report().worst()[0]
        monkeypatch.setattr("gin_app.coach.prices.BUDGET", 1000)  # A new search would differ.
        puzzle = session.practice.next()
        for tried in puzzle.position.choices[::3]:
            answer = session.practice.answer(puzzle.number, tried.action)
            (shown,) = (each for each in answer.options if each.action == worst.action)
            assert (shown.price, shown.grade) == (worst.price, worst.grade)


@pytest.mark.parametrize("release", ["v0_2", "v0_3"])
def test_every_stored_mistake_keeps_its_price_even_without_its_game(home, monkeypatch, release):
    shutil.copytree(Path(__file__).parents[2] / "released" / release / "stored/home", home)
    practice = Practice(tutor := Tutor())
    mistakes = tutor.folder.database.read("SELECT rowid, action FROM mistakes")
    for path in home.rglob("*.gin"):
        path.unlink()
    monkeypatch.setattr(Search, "weigh", None)
    assert mistakes
    assert not any(practice.answer(*mistake).right for mistake in mistakes)


def test_practice_takes_any_good_move_and_brings_back_a_miss(home):
    scenes.blundered(home)
    with Session() as session:
        assert session.practice.next() is None
        session.review()
        puzzle = session.practice.next()
        assert (puzzle.position.phase, puzzle.position.drawn) == ("discard", "8h")
        with pytest.raises(InputError, match="not in the hand"):
            session.practice.answer(puzzle.number, "Kd")
        assert not session.practice.answer(puzzle.number, "7d").right
        assert puzzle.number in set(due(session, AFTER_A_MISS)) - set(due(session))
        for gin_by in ("As", "4s"):
            assert session.practice.answer(puzzle.number, View.knock(gin_by)).right
        assert puzzle.number not in due(session, AFTER_A_SUCCESS)
        assert puzzle.number in due(session, 4 * AFTER_A_SUCCESS)


@pytest.mark.parametrize(
    "damage", ["save = 'gin-record 1'", "save = x'ff00'", "save = NULL", "action = 999"]
)
def test_a_damaged_mistake_is_left_out_and_the_rest_are_dealt(home, damage):
    scenes.blundered(home)
    with Session() as session:
        session.review()
        copy = "SELECT 'other', hand, number, 9, action, save, 0, 0 FROM mistakes LIMIT 1"
        changes = (
            f"INSERT INTO mistakes {copy}",
            f"UPDATE mistakes SET {damage} WHERE game = 'other'",
        )
        session.folder.database.write(*((change, [()]) for change in changes))
        session.notices()
        assert session.practice.next().position.drawn == "8h"
        assert "damaged" in session.notices()[0]
        session.practice.next()
        assert session.notices() == []
