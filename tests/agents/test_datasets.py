import tracemalloc

import numpy as np
import pytest

import agents
import gin_env
from gin_env import InputError, records

ONE_SEAT = """gin-record 2
hand 1
dealer B
cards A 5s 6s 7s 8c 8d 8h 2c Ad Kd Qh
upcard 9c
A pass
B pass
A draw 8s
A discard Kd
B draw ?
B discard Jc
end
"""


@pytest.fixture
def match(gin, tmp_path):
    gin("eval", "sharp", "--vs", "beginner", "--games", 4, "--record", tmp_path / "match.gin")
    return tmp_path / "match.gin"


def test_the_rows_are_what_the_env_shows_when_the_games_are_played_in_it(gin, match):
    out = match.with_suffix(".npz")
    assert gin("export", match, "--out", out).code == 0
    data, row = dict(np.load(out)), 0
    for number, game in enumerate(records.read(match)):
        env = gin_env.env(layoffs="manual")
        options = {}
        for place, hand in enumerate(game.hands):
            env.reset(options={"deck": hand.deck, "dealer": hand.dealer, **options})
            first = row
            for move in hand.moves:
                seen = env.observe(f"player_{move.seat}")
                assert np.array_equal(data["observations"][row], seen["observation"])
                assert np.array_equal(data["masks"][row], seen["action_mask"])
                assert (data["actions"][row], data["seats"][row]) == (move.action, move.seat)
                assert (data["hands"][row], data["hand_starts"][row]) == (place, row == first)
                assert data["outcomes"][row] == hand.score.outcome
                won = hand.score.winner == move.seat
                assert data["points"][row] == hand.score.points * (1 if won else -1)
                env.step(move.action)
                row += 1
            view = gin_env.View.from_observation(env.observe("player_0"))
            options = {key: getattr(view, key) for key in ("scores", "hands_won", "earlier_hands")}
        own = data["games"] == number
        expected = np.where(data["seats"][own] == env.final_count.winner, 1, -1)
        assert np.array_equal(data["results"][own], expected)
    assert (len(data["actions"]), data["env_version"]) == (row, 1)


def test_one_players_moves_are_those_that_it_would_make(match):
    agents.export(match, out := match.with_suffix(".npz"), player="Sharp")
    data, sharp = np.load(out), agents.load("sharp")
    assert [sharp.act(each) for each in data["observations"]] == data["actions"].tolist()
    assert set(data["seats"]) == {0, 1}
    hands = [hand for game in records.read(match) for hand in game.hands]
    assert data["outcomes"][data["hand_starts"]].tolist() == [h.score.outcome for h in hands]


def test_a_drawn_hand_is_told_from_an_unfinished_one(gin, tmp_path):
    gin("eval", "random", "--vs", "random", "--hands", 2, "--record", tmp_path / "drawn.gin")
    (tmp_path / "left.gin").write_text(ONE_SEAT * 2)
    agents.export([tmp_path / "drawn.gin", tmp_path / "left.gin"], tmp_path / "all.npz")
    data = np.load(tmp_path / "all.npz")
    starts = data["hand_starts"]
    assert data["outcomes"][starts].tolist() == ["wall", "wall", "unfinished", "unfinished"]
    assert (data["games"][starts].tolist(), data["points"].any()) == ([0, 1, 2, 3], False)


def test_a_game_from_one_seat_gives_that_seats_moves(tmp_path):
    (tmp_path / "club.gin").write_text(ONE_SEAT)
    assert agents.export(tmp_path / "club.gin", tmp_path / "club.npz") == 3
    data = np.load(tmp_path / "club.npz")
    assert (data["seats"].tolist(), data["results"].tolist()) == ([0] * 3, [0] * 3)


def test_memory_does_not_grow_with_the_rows(match):
    held = []
    tracemalloc.start()
    rows = agents.export(
        [match] * 5,
        match.with_suffix(".npz"),
        on_progress=lambda _: held.append(tracemalloc.get_traced_memory()[0]),
    )
    tracemalloc.stop()
    assert held[-1] - held[3] < rows * 877 * 2 / 10  # After the last file, and after the first.


@pytest.mark.parametrize(
    ("tail", "settings", "message"),
    [("gin-record 1\nhand 7\n", {}, "Expected 'hand 1'"), ("", {"player": "shark"}, "'sharp'")],
)
def test_a_mistake_keeps_the_old_file(match, tail, settings, message):
    match.write_text(match.read_text() + tail)
    (out := match.with_suffix(".npz")).write_text("old")
    with pytest.raises(InputError, match=message):
        agents.export(match, out, overwrite=True, **settings)
    assert (out.read_text(), len(list(match.parent.iterdir()))) == ("old", 2)


def test_a_record_is_never_written_over(match):
    with pytest.raises(InputError, match=r"ends in \.npz"):
        agents.export(match, match)


def test_only_its_own_earlier_result_is_replaced_unless_told(gin, match):
    out = match.with_suffix(".npz")
    assert [gin("export", match, "--out", out).code for _ in range(2)] == [0, 0]
    data = dict(np.load(out))
    np.savez_compressed(out, **data | {"results": -data["results"]})
    edited = out.read_bytes()
    refused = gin("export", match, "--out", out)
    assert (refused.code, "--overwrite" in refused.err, out.read_bytes()) == (2, True, edited)
    assert gin("export", match, "--out", out, "--overwrite").code == 0
    assert np.array_equal(np.load(out)["results"], data["results"])


def test_paths_may_start_with_a_tilde(match, monkeypatch):
    monkeypatch.setenv("HOME", str(match.parent))
    monkeypatch.setenv("USERPROFILE", str(match.parent))
    rows = agents.export("~/match.gin", "~/data.npz")
    assert len(np.load(match.parent / "data.npz")["actions"]) == rows


def test_version_0_is_refused_with_the_upgrade_step(gin, match):
    refused = gin("export", match, "--out", match.with_suffix(".npz"), "--env-version", 0)
    assert (refused.code, "observation[:813]" in refused.err) == (2, True)
