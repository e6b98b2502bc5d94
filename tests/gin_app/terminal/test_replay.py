"""`gin replay` in a terminal."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from gin_app.cli import app, replay
from gin_app.text.words import pretty
from tests.gin_app import scenes

RECORD = Path(__file__).parents[2] / "gin_env" / "records" / "version-1.gin"


def run(*arguments, typed="", **environment):
    """The command, in this process."""
    result = CliRunner().invoke(app, arguments, typed, environment, catch_exceptions=False)
    assert result.exit_code == 0
    return result.stdout


@pytest.fixture
def play(monkeypatch):
    monkeypatch.setattr("locale.getencoding", lambda: "UTF-8")
    return lambda typed, *options, **more: run(
        "play", "--adviser", "sharp", *options, typed=typed.replace(";", "\n"), **more
    )


def test_a_replay_shows_the_moves_and_the_count(play):
    text = run("replay", str(RECORD), "--adviser", "sharp")
    assert "Ann took 7♥ and went gin, throwing K♥." in text
    assert "Sharp would have played" in text
    assert re.search(r"Final count +217 +58", text)


def test_a_replay_keeps_names_as_text_and_an_unfinished_hand_face_down(home, play):
    path = scenes.save(home, scenes.NEAR_KNOCK, ["A take"], opponent='"[red]\\u001b[2J"')
    assert "9♥" not in run("replay", str(path))
    path.write_text(path.read_text() * 2)
    assert "You 0, [red]\\x1b[2J 0 after 0 hands: unfinished" in run("replay", str(path))


def test_a_bad_record_exits_2_and_names_the_line(tmp_path):
    (tmp_path / "bad.gin").write_text(RECORD.read_text().replace("A layoff 5c", "A layoff Qh"))
    command = [sys.executable, "-m", "gin_app", "replay", tmp_path / "bad.gin"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.endswith("line 14: Qh fits none of the knocker's melds.\n")


def test_a_replay_calls_a_gin_a_gin_and_shows_names_whole(home, play):
    path = scenes.save(home, scenes.NEAR_GIN, scenes.WON["moves"], opponent="team:red")
    text = run("replay", str(path))
    assert "You took 8♥ and went gin, throwing A♠." in text
    assert "team:red dealt" in text


@pytest.mark.parametrize("shows", ["B shows", "#"])
def test_a_record_from_one_seat_is_replayed_and_reviewed(tmp_path, play, shows):
    text = RECORD.with_name("version-2.gin").read_text().replace("B shows", shows)
    (tmp_path / "club.gin").write_text(text)
    shown = run("replay", str(tmp_path / "club.gin"), "--adviser", "sharp")
    assert "B         ? ? ? ? ? ? ? ? ? ?\n" in shown
    assert "B drew from the stock and threw J♣." in shown
    assert re.search(r"A's points +17.*of 5 moves by A.*5 moves by B.*A 57, B 62", shown, re.DOTALL)
    named = re.findall(r"(?:10|[2-9AJQK])[♠♣♦♥]", shown.partition("Review")[0])
    assert set(named) <= set(pretty(re.sub("#.*", "", text)).split())


def test_a_replay_shows_its_progress(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("gin_app.console.LOG_PAUSE", 0)
    (tmp_path / "two.gin").write_text(RECORD.read_text() * 2)
    replay.command(tmp_path / "two.gin")
    assert capsys.readouterr().err.splitlines()[-2:] == [" 50%  1 checked", "100%  2 checked"]
