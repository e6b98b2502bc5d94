import json
import multiprocessing
import shlex
import shutil
import sys
import threading

import pytest

import agents
from agents import AgentError, round_robin
from agents.loading import find_checkpoint
from gin_env import IllegalActionError, InputError, Rules
from gin_env.common import processes
from tests import custom_agents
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
        field, games=8, rules=SHORT, seed=0, on_progress=lambda *done: progress.append(done)
    )
    assert round_robin(field, games=8, rules=SHORT, seed=0, workers=2) == alone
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
        round_robin(["sharp", "gentle", Broken], hands=6, seed=0, on_stop=stopped.append)
    [standings], rate = stopped, agents.evaluate("sharp", "gentle", hands=6).win_rate
    assert (standings.ratings, standings.cross_table[0]) == ([], [None, rate, None])


@pytest.mark.parametrize(
    ("culprit", "error", "message"),
    [
        ("Cheat", IllegalActionError, "custom_agents:Cheat: Illegal action 107.*Position"),
        ("Broken", AgentError, "(?s)a bug of my own.*beginner against tests.custom_agents:Broken"),
        ("Doomed", ChildProcessError, "A worker process died"),
    ],
)
@pytest.mark.slow
def test_a_workers_failure_is_reported_without_waiting_for_the_others(
    culprit, error, message, monkeypatch
):
    monkeypatch.setattr(processes, "GRACE", 0.1)
    field = ["beginner", custom_agents.Stuck, getattr(custom_agents, culprit)]
    before = set(multiprocessing.active_children())
    with pytest.raises(error, match=message):
        round_robin(field, hands=2, workers=2)
    assert set(multiprocessing.active_children()) <= before


def test_a_class_that_cannot_be_sent_to_a_worker_is_refused():
    class Locked(Whimsical):
        lock = threading.Lock()

    with pytest.raises(InputError, match="top level of a module"):
        round_robin(["gentle", Locked], hands=4, workers=2)
    assert len(round_robin(["gentle", Locked], hands=2).ratings) == 2


def test_with_a_class_or_a_program_the_seed_is_secret_and_repeats_the_games():
    assert round_robin(["gentle", "sharp"], hands=2).seed == 0
    one, other = (round_robin(["gentle", Whimsical], hands=20) for _ in range(2))
    assert min(one.seed, other.seed, abs(one.seed - other.seed)) > 10**6
    assert round_robin(["gentle", Whimsical], hands=20, seed=one.seed) == one


SPY = """
import json, os, sys

def note(hand):
    with open("seen", "a") as log:
        print(json.dumps([os.getpid(), sorted(hand)]), file=log)

class Bot:
    def __init__(self, seed):
        self.has_moved = False

    def act(self, observation):
        from gin_env import View
        view = View.from_observation(observation)
        if not self.has_moved:
            note(view.hand)
        self.has_moved = True
        return view.legal_actions[-1]

if __name__ == "__main__":
    games = set()
    for request in map(json.loads, sys.stdin):
        if request["type"] == "move":
            if request["game"] not in games:
                note(request["view"]["hand"])
            games.add(request["game"])
            print(json.dumps({"id": request["id"], "move": request["legal"][-1]}), flush=True)
"""


@pytest.mark.parametrize(
    "spy",
    [
        f"exec={shlex.quote(sys.executable)} -S spy.py",
        pytest.param("spy:Bot", marks=pytest.mark.slow),
    ],
    ids=["program", "class"],
)
def test_no_process_is_dealt_both_hands_of_a_deal(spy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "spy.py").write_text(SPY)
    round_robin(["gentle", spy], hands=6, seed=7)
    seen = [json.loads(line) for line in (tmp_path / "seen").read_text().splitlines()]
    assert len(seen) == 6
    for (one, hand), (other, other_hand) in zip(seen[::2], seen[1::2], strict=True):
        assert set(hand).isdisjoint(other_hand)  # These are the two sides of one deal.
        assert one != other
    assert len({pid for pid, _ in seen}) == 2


@pytest.mark.parametrize(
    ("field", "settings", "message"),
    [
        (["sharp"], {}, "at least two agents, not 1"),
        ("sharp", {}, "a list of agents"),
        (["sharp", "gentle", "sharp"], {}, "sharp is entered more than once"),
        (["level-3", "Level 3"], {}, "level-3 is entered more than once"),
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
