import multiprocessing
import shutil

import pytest

import agents
from agents import AgentError, round_robin, workers
from agents.loading import find_checkpoint
from gin_env import IllegalActionError, InputError, Rules
from tests.custom_agents import Broken, Whimsical

SHORT = Rules(target=20)


def test_each_pairing_is_the_match_that_eval_plays():
    standings = round_robin(["gentle", "sharp", "random"], games=60, seed=3)
    match = agents.evaluate("gentle", "sharp", games=60, seed=3)
    assert standings.matches["gentle"][0] == match
    assert standings.cross_table[0][:2] == [None, match.win_rate]
    assert (
        standings.cross_table[1][0] == agents.evaluate("sharp", "gentle", games=60, seed=3).win_rate
    )
    gentle, sharp, random = standings.ratings
    assert sharp.ci95[0] > gentle.rating > random.ci95[1]


@pytest.mark.slow
def test_any_number_of_workers_gives_the_same_result():
    field, progress = ["gentle", "champion", Whimsical], []
    alone = round_robin(
        field, games=8, rules=SHORT, on_progress=lambda *done: progress.append(done)
    )
    assert round_robin(field, games=8, rules=SHORT, workers=2) == alone
    assert progress == [(done, 9) for done in range(1, 10)]


def test_a_runs_folder_stands_for_its_snapshots_in_order(tmp_path):
    (tmp_path / "snapshots").mkdir()
    snapshots = [tmp_path / "snapshots" / f"step-{step:012}.safetensors" for step in (900, 1000)]
    for path in [*reversed(snapshots), tmp_path / "best.safetensors"]:
        shutil.copy(find_checkpoint("champion"), path)
    (tmp_path / "snapshots" / "._step-1.safetensors").write_text("What macOS leaves on a copy.")
    standings = round_robin([str(tmp_path), "random"], hands=4)
    assert [each.agent for each in standings.ratings] == [*map(str, snapshots), "random"]
    named = round_robin([f"Mine={tmp_path}", "random"], hands=4)
    assert list(named.matches) == ["Mine/step-000000000900", "Mine/step-000000001000", "random"]


def test_a_path_with_an_equals_sign_has_no_short_name(tmp_path):
    path = str(shutil.copy(find_checkpoint("champion-1"), tmp_path / "lr=0.1.safetensors"))
    assert list(round_robin([path, " Ann = random"], hands=2).matches) == [path, "Ann"]


def test_by_default_a_failure_is_raised_after_the_finished_pairings_are_given():
    stopped = []
    with pytest.raises(AgentError, match="a bug of my own"):
        round_robin(["sharp", "gentle", Broken], hands=6, on_stop=stopped.append)
    [standings], rate = stopped, agents.evaluate("sharp", "gentle", hands=6).win_rate
    assert (standings.ratings, standings.cross_table[0]) == ([], [None, rate, None])


@pytest.mark.parametrize(
    ("culprit", "error", "message"),
    [
        ("Cheat", IllegalActionError, "custom_agents:Cheat: Illegal action 107.*Position"),
        ("Broken", AgentError, "(?s)a bug of my own.*beginner against tests.custom_agents:Broken"),
        ("Doomed", ChildProcessError, "A worker process died"),
        ("Deserter", ChildProcessError, "A worker process died"),
    ],
)
@pytest.mark.slow
def test_a_workers_failure_is_reported_without_waiting_for_the_others(
    culprit, error, message, monkeypatch
):
    monkeypatch.setattr(workers, "GRACE", 0.1)
    field = ["beginner", "tests.custom_agents:Stuck", f"tests.custom_agents:{culprit}"]
    before = set(multiprocessing.active_children())
    with pytest.raises(error, match=message):
        round_robin(field, hands=2, workers=2)
    assert set(multiprocessing.active_children()) <= before


def test_a_class_that_no_worker_could_import_is_refused():
    class Local(Whimsical):
        pass

    with pytest.raises(InputError, match="top level of a module"):
        round_robin(["gentle", Local], hands=4, workers=2)
    assert len(round_robin(["gentle", Local], hands=2).ratings) == 2


@pytest.mark.parametrize(
    ("field", "settings", "message"),
    [
        (["sharp"], {}, "at least two agents, not 1"),
        ("sharp", {}, "a list of agents"),
        (["sharp", "gentle", "sharp"], {}, "sharp is entered more than once"),
        (["A=sharp", "A=gentle"], {}, "A is entered more than once"),
        (["A=sharp", "B=sharp"], {}, "sharp is entered more than once"),
        (["=sharp", "gentle"], {}, "A short name has 1 to 60"),
        (["sharp", "gentle"], {"again": ["shrap"]}, "Did you mean 'sharp'"),
        (["sharp", "nowhere/a.safetensors"], {"keep_going": True}, "no checkpoint at"),
        (["sharp", "gentel"], {}, "Did you mean 'gentle'"),
        (["sharp"] * 101, {}, "at most 100 agents"),
        (["sharp", "gentle", "steady"], {"games": 4_000_000}, "12,000,000 games in all"),
        (["sharp", "gentle"], {"workers": 0}, "workers must be"),
    ],
)
def test_a_mistake_is_named(field, settings, message):
    with pytest.raises(InputError, match=message):
        round_robin(field, **settings)
