"""Saves and statistics: nothing is lost, counted twice or imported."""

import contextlib
import shutil
import sqlite3
import stat
import sys
from pathlib import Path

import numpy as np
import pytest
from onnx import helper, numpy_helper

from agents.loading import find_checkpoint, find_player
from gin_env import InputError
from tests.custom_agents import Whimsical
from tests.gin_app import scenes
from tests.gin_app.scenes import NEAR_GIN, NEAR_KNOCK, play_until, sit


def texts(home, folder):
    return [path.read_text(encoding="utf-8") for path in home.glob(f"{folder}/*.gin")]


@pytest.mark.parametrize("opponent", ["gentle", Whimsical])
def test_a_game_resumed_again_and_again_is_the_unbroken_game(tmp_path, opponent):
    def play(home, sitting):
        while True:
            with sit(opponent, seed=5, target=30, home=home) as session:
                for _ in range(sitting):
                    scenes.step(session)
                    if session.position().phase == "game_over":
                        return texts(home, "saves")

    assert play(tmp_path / "broken", 11) == play(tmp_path / "unbroken", 10_000)


def test_options_choose_among_the_saved_games(home):
    def hand(*opponent, **options):
        with sit(*opponent, **options) as session:
            return session.position().hand

    first, second = hand("gentle"), hand("sharp", preset="classic")
    assert first != second
    assert hand("gentle", pace="slow") == first == hand()
    assert hand(preset="classic") == second
    assert hand(reveal=True) != second  # Or one could peek at a game that counts.
    assert hand("gentle", new=True) != first
    assert (len(texts(home, "saves")), len(texts(home, "games"))) == (3, 1)


def test_a_finished_game_passes_on_its_settings_and_counts_once(home):
    heading = ["rules classic", "rule target 50", "note sort sets"]
    for _ in range(2):  # As if killed just before the count, and then just after it.
        shutil.rmtree(home / "games", ignore_errors=True)
        scenes.save(home, NEAR_GIN, ["A take", "A knock As"], opponent="patient", heading=heading)
        with sit() as session:
            (standing,) = session.statistics()
    settings = session.settings
    assert (settings.opponent, settings.preset, settings.target) == ("patient", "classic", 50)
    assert (standing.games, standing.games_won, standing.gins, standing.points) == (1, 1, 1, 87)
    assert len(texts(home, "games")) == 1


def test_a_seed_means_the_same_game_whatever_was_played_before():
    sit("sharp", preset="straight", target=7).close()
    with sit(seed=1) as session:
        assert session.settings.options() == ""


def test_two_tables_keep_to_their_own_files_and_share_the_statistics(home):
    with sit("sharp", single_hands=True) as one, sit("sharp", single_hands=True) as other:
        assert "open at another table" in other.notices()[0]
        ends = [play_until(table, "game_over").score_card for table in (one, other)]
        (standing,) = one.statistics()
    assert (standing.games, standing.hands) == (0, 2)
    assert standing.hands_won == sum(end.winner == 0 for end in ends)
    assert len(set(texts(home, "saves"))) == 2


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-5],
        lambda data: bytes(range(256)),
        lambda data: data * 2,
        lambda data: data.replace(b"A take", b"B take"),
        lambda data: data.replace(b"note seed 9", b"note seed x"),
        lambda data: data.replace(b"note pace 0", b"note pace inf"),
    ],
)
def test_a_damaged_save_is_set_aside_whole(home, damage):
    for _ in range(2):  # The second has the same name, and must not replace the first.
        path = scenes.save(home, NEAR_KNOCK, ["A take"])
        path.write_bytes(data := damage(path.read_bytes()))
        with sit() as session:
            assert f"set aside as {home / 'damaged'}" in session.notices()[0]
            assert session.position().phase == "offer"
    assert [path.read_bytes() for path in home.glob("damaged/*")] == [data, data]


def test_a_save_edited_on_windows_resumes(home):
    path = scenes.save(home, NEAR_KNOCK, ["A take"], opponent="sharp")
    path.write_bytes(path.read_text().upper().replace("\n", "\r\n").encode("utf-8-sig"))
    with sit() as session:
        assert session.notices() == ["Resumed your game against Sharp."]
        assert session.position().drawn == "8h"


def test_a_newer_releases_files_are_left_alone(home):
    path = scenes.save(home, NEAR_KNOCK)
    path.write_text("gin-record 3\n")
    with contextlib.closing(sqlite3.connect(home / "table.sqlite")) as database:
        database.execute("PRAGMA user_version = 3")
    files = {file: file.read_bytes() for file in (path, home / "table.sqlite")}
    with sit(single_hands=True) as session:
        play_until(session, "game_over")
        assert ["version 3" in notice for notice in session.notices()] == [True, True]
        assert "newer release" in session.folder.statistics_remark()
    assert {file: file.read_bytes() for file in files} == files


def test_a_damaged_database_is_set_aside_and_the_games_restore_the_statistics(home):
    scenes.save(home, NEAR_GIN, scenes.WON["moves"])
    with sit() as session:
        session.new_game()
        before = session.statistics(), session.unfinished_games()
    assert all(before)
    (home / "table.sqlite").write_bytes(damaged := b"no database" * 100)
    with sit() as session:
        assert (session.statistics(), session.unfinished_games()) == before
        assert "set aside" in session.notices()[0]
    assert (home / "damaged" / "table.sqlite").read_bytes() == damaged


def test_levels_are_listed_in_the_order_of_their_numbers(home):
    for name in ("level-10", "level-2"):
        path = scenes.save(home, NEAR_GIN, opponent=name, **scenes.WON)
        path.rename(path.with_stem(name))
    with sit("sharp") as session:
        assert [each.title for each in session.statistics()] == ["Level 2", "Level 10"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes")
@pytest.mark.parametrize("exists", [False, True])
def test_only_its_owner_can_read_the_data_folder(home, exists):
    if exists:
        home.mkdir()
        home.chmod(0o755)
    sit().close()
    assert stat.S_IMODE(home.stat().st_mode) == 0o700


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes")
def test_a_folder_that_users_share_stays_open_and_our_parts_of_it_are_closed(home):
    scenes.save(home, NEAR_GIN, **scenes.WON)
    home.chmod(0o1777)
    sit().close()
    assert stat.S_IMODE(home.stat().st_mode) == 0o1777
    assert [path.stat().st_mode & 0o077 for path in home.iterdir()] == [0, 0, 0]


def test_a_tilde_is_the_users_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    monkeypatch.setenv("GIN_HOME", "~/one")
    shutil.copy(find_checkpoint("champion-3"), tmp_path / "mine.safetensors")
    sit().close()
    with sit("~/mine.safetensors", home="~/two") as session:
        assert session.settings.opponent == str(tmp_path / "mine.safetensors")
    assert len(texts(tmp_path, "*/saves")) == 2


def test_a_name_is_spelt_as_loosely_as_in_any_command():
    with sit("Level 3", adviser="SHARP") as session:
        assert (session.settings.opponent, session.tutor.judge.title) == ("level-3", "Sharp")
        session.new_game("EAAI simple")
        assert session.settings.opponent == "eaai-simple"


def test_an_onnx_file_plays_and_advises_and_its_game_resumes(tmp_path, monkeypatch):
    shapes = {"observation": ["batch", 877], "logits": ["batch", 108]}
    given, gives = (helper.make_tensor_value_info(n, 1, shape) for n, shape in shapes.items())
    weights = numpy_helper.from_array(np.zeros((877, 108), np.float32), "weights")
    node = helper.make_node("MatMul", ["observation", "weights"], ["logits"])
    graph = helper.make_graph([node], "flat", [given], [gives], [weights])
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    (tmp_path / "blob").write_bytes(model.SerializeToString())
    (tmp_path / "mine.onnx").symlink_to("blob")
    monkeypatch.chdir(tmp_path)
    with sit("mine.onnx", adviser="mine.onnx", seed=1) as session:
        before = play_until(session, "draw")
    monkeypatch.chdir(tmp_path.parent)
    with sit() as session:
        assert (session.position(), before.opponent) == (before, f"{tmp_path.name}/mine")


def test_resuming_asks_a_searching_bot_about_no_past_turn(home, monkeypatch):
    scenes.save(home, NEAR_KNOCK, ["A pass", "B take", "B discard Kd"], opponent="level-10")
    asked = []
    monkeypatch.setattr(type(find_player("level-10")), "choose", lambda *given: asked.append(given))
    with sit() as session:
        assert (session.position().opponent, asked) == ("Level 10", [])


def test_a_failed_save_keeps_the_last_one_and_play_goes_on(home, monkeypatch):
    def full(_descriptor):
        raise OSError(28, "No space left on device")

    scenes.save(home, NEAR_KNOCK)
    with sit() as session:
        before = texts(home, "saves")
        with monkeypatch.context() as patch:
            patch.setattr("os.fsync", full)
            session.play("take")
        assert "No space left" in session.notices()[0]
        assert (session.saved, texts(home, "saves")) == (False, before)
        session.play("kc")
    assert "A take 8h\nA discard Kc" in texts(home, "saves")[0]


@pytest.mark.parametrize("moves", [["A take"], ["A take", "A knock As"]], ids=["open", "finished"])
def test_a_save_never_causes_an_import(home, tmp_path, monkeypatch, moves):
    (tmp_path / "planted.py").write_text("from tests.custom_agents import Copycat\n")
    monkeypatch.syspath_prepend(tmp_path)
    scenes.save(home, NEAR_GIN, moves, opponent="planted:Copycat", heading=["play hand"])
    with sit() as session:
        session.new_game()
        assert "planted:Copycat" not in session.opponents
    assert "planted" not in sys.modules
    with sit("planted:Copycat") as session:
        assert (session.position().drawn == "8h") == (len(moves) == 1)
    del sys.modules["planted"]


@pytest.mark.parametrize("name", ["nobody", "x" * 5000, '"\\u0000\\ud800"', '""'], ids=range(4))
def test_a_game_resumes_whatever_its_opponent_is_called(home, name):
    scenes.save(home, NEAR_KNOCK, ["A take"], opponent=name)
    with sit() as session:
        assert (session.position().opponent, session.position().drawn) == ("Sharp", "8h")


@pytest.mark.parametrize("fate", [Path.unlink, lambda path: path.write_bytes(b"half")])
def test_a_game_outlives_its_checkpoint(tmp_path, monkeypatch, fate):
    checkpoint = tmp_path / "run" / "best.safetensors"
    checkpoint.parent.mkdir()
    shutil.copy(find_checkpoint("champion-3"), checkpoint)
    monkeypatch.chdir(tmp_path)
    with sit("run", single_hands=True) as session:
        hand = play_until(session, "discard").hand
    monkeypatch.chdir(checkpoint.parent)
    with sit() as session:
        assert (session.position().opponent, session.position().counts) == ("run/best", True)
    fate(checkpoint)
    with pytest.raises(InputError, match=r"best\.safetensors"):
        sit(checkpoint)
    with sit() as session:
        assert "Sharp takes its seat" in session.notices()[0]
        assert session.position().hand == hand
        play_until(session, "game_over")
        assert session.statistics() == []
        session.next_hand()
        assert (session.settings.opponent, session.position().counts) == ("sharp", True)
