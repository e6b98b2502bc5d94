import copy
import json
import shlex
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import gymnasium
import pytest

import agents
import train
from agents.external import process, programs
from gin_env import IllegalActionError, InputError, Rules
from tests.helpers import dealt

HERE = Path(__file__).parent
PYTHON = f"exec={shlex.quote(sys.executable)} -S"
EXAMPLE = f"{PYTHON} -I {shlex.quote(str(HERE.parents[2] / 'examples' / 'outside_bot.py'))}"

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="It looks for processes with ps.")


@pytest.fixture
def bot(tmp_path):
    """A name for each mood. Afterwards, none of its processes may be left."""
    yield lambda mood: f"{PYTHON} {shlex.join([str(HERE / 'moody_bot.py'), str(tmp_path), mood])}"
    assert all_gone(tmp_path)


def started(folder):
    file = folder / "pids"
    return file.read_text().splitlines() if file.exists() else []


def all_gone(folder):
    pids = ",".join(" ".join(started(folder)).split())
    for _ in range(100):
        states = subprocess.run(["ps", "-o", "stat=", "-p", pids], capture_output=True).stdout
        if all(state.startswith(b"Z") for state in states.split()):
            return True
        time.sleep(0.05)
    return False


def heard(folder):
    return [json.loads(line) for line in (folder / "heard").read_text().splitlines()]


def test_the_example_needs_nothing_of_ours_and_beats_random():
    assert agents.evaluate(EXAMPLE, "random", games=4, rules=Rules(target=30)).wins == 4


def test_one_process_serves_a_match_and_hears_how_each_hand_and_game_ended(bot, tmp_path):
    result = agents.evaluate(bot("calm"), "sharp", games=6, rules="birch-cove:target=60")
    lines = heard(tmp_path)
    kinds = Counter(line["type"] for line in lines)
    assert (len(started(tmp_path)), kinds["hand_end"], kinds["game_end"]) == (1, result.hands, 6)
    ends = [line for line in lines if line["type"] == "game_end"]
    assert sum(end["i_won"] is False for end in ends) == result.losses
    for end in ends:
        hands = [x for x in lines if x["type"] == "hand_end" and x["game"] == end["game"]]
        assert end["scores"][1] == sum(hand["points"] for hand in hands if not hand["i_won"]) >= 60
    assert {line["protocol"] for line in lines} == {1}


def test_a_drawn_hand_shows_no_cards(bot, tmp_path):
    agents.evaluate(bot("calm"), "random", hands=6)
    drawn = [line for line in heard(tmp_path) if line.get("outcome") in ("wall", "turn_cap")]
    assert {line["their_hand"] for line in drawn} == {None}
    draws = [e for line in drawn for e in line["view"]["events"] if e["move"] == "draw"]
    assert {event["card"] for event in draws if not event["mine"]} == {None}


@pytest.mark.parametrize(
    ("mood", "message"),
    [
        ("crash", "exited with status 1"),
        ("hang", "did not answer in 1 seconds"),
        ("flood", "a line of more than 64 KB"),
        ("chat", "it wrote 'thinking about 7h'"),
        ("stutter", 'did not answer with {"id": 4'),
        ("cheat", "Illegal move 'big gin'. Legal moves: .*Position"),
    ],
)
def test_a_failure_is_one_error_and_leaves_no_process(bot, mood, message, monkeypatch):
    monkeypatch.setenv("GIN_MOVE_SECONDS", "1" if mood == "hang" else "30")
    with pytest.raises(agents.AgentError, match=message) as caught:
        agents.evaluate(bot(mood), "gentle", hands=2)
    assert caught.value.agent == bot(mood)
    assert isinstance(caught.value, IllegalActionError) == (mood == "cheat")
    assert "7h" not in caught.value.summary


def test_one_that_never_reads_cannot_keep_us_waiting():
    sleeper = process.Connection("sleeper", ["sleep", "600"])
    with pytest.raises(agents.AgentError, match="did not read its input"):
        sleeper.send(b"x" * 2**21, 0.1, answered=False)
    assert not sleeper.is_running


def test_its_standard_error_is_passed_on_up_to_a_limit(bot, capfd, monkeypatch):
    monkeypatch.setattr(process, "MAX_LOG", 1000)
    assert agents.evaluate(bot("shout"), "gentle", hands=2).played == 2
    out, err = capfd.readouterr()
    assert (out, "is dropped" in err) == ("", True)
    assert 1000 < len(err) < 100_000


def test_one_that_will_not_leave_is_killed(bot, monkeypatch):
    monkeypatch.setattr(process, "EXIT_SECONDS", 0.1)
    assert agents.evaluate(bot("linger"), "gentle", hands=2).played == 2


def test_it_goes_with_us_even_when_we_are_killed(bot, tmp_path):
    words = shlex.split(bot("linger").removeprefix("exec="))
    code = (
        "from agents.external.process import Connection\n"
        f"(bot := Connection('bot', {words})).send(b'', answered=False)\n"
        "input()"
    )
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE) as host:
        while host.poll() is None and not started(tmp_path):
            time.sleep(0.02)
        host.kill()
    assert len(started(tmp_path)) == 1


@pytest.mark.slow
def test_suspending_us_does_not_make_it_late():
    code = (
        "from agents.external.process import Connection\n"
        "slow = Connection('slow', ['sh', '-c', 'read line; kill -STOP $PPID; sleep 1.5; "
        "kill -CONT $PPID; sleep 0.2; echo $line'])\n"
        "assert slow.send(b'in time\\n', 1) == b'in time\\n'"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_on_windows_too_the_program_is_the_one_on_the_path(tmp_path, monkeypatch):
    (folder := tmp_path / "my venv").mkdir()
    (folder / "python").touch(0o755)
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setattr(programs, "sys", SimpleNamespace(platform="win32"))
    arguments = r' bots\ann.py "two  words"'
    for program in ("python", f'"{folder}/python"'):
        assert programs._command(f"exec={program}{arguments}") == f'"{folder}/python"{arguments}'


def test_a_loaded_program_plays_in_the_env_until_it_is_closed(bot, tmp_path):
    agent = agents.load(bot("calm"))
    assert agent.act(dealt("").observe("player_0")) == 106
    agent.close()
    assert all_gone(tmp_path)
    assert heard(tmp_path)[-1]["finished"] is False


def test_a_copy_of_a_one_seat_env_has_a_process_of_its_own(bot, tmp_path):
    env = gymnasium.make("gin/GinRummy-v1", opponent=bot("calm"))
    env.reset(seed=0, options={"dealer": 0})
    twin = copy.deepcopy(env)
    twin.reset(seed=0, options={"dealer": 0})
    assert len(started(tmp_path)) == 2
    env.close(), twin.close()
    assert all_gone(tmp_path)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("", "Give a command"),
        ("./no-such-bot --fast", "there is no program ./no-such-bot"),
        ("bot 'open", "No closing quotation"),
        (shlex.quote(__file__), "is not a program"),
    ],
)
def test_a_command_that_cannot_start_is_named(gin, command, message):
    done = gin("eval", f"exec={command}")
    assert (done.code, message in done.err) == (2, True)


def test_a_quoted_comma_is_part_of_a_command(gin, bot):
    name = bot("calm") + " 'a,b'"
    done = gin("eval", "gentle", "--vs", f"{name},sharp", "--hands", 2, "--json")
    assert [result["opponent"] for result in json.loads(done.out)["results"]] == [name, "sharp"]


def test_no_stored_file_starts_a_program(bot, tmp_path):
    name = bot("calm")
    for text in (
        f"[opponents]\n{json.dumps(name)} = 1",
        f"[evaluation]\nopponents = [{json.dumps(name)}]",
        f"start_from = {json.dumps(name)}",
    ):
        (tmp_path / "config.toml").write_text(f"steps = 10\n{text}\n")
        with pytest.raises(InputError, match=r"command line|needs a checkpoint"):
            train.load_config(tmp_path / "config.toml")
    with pytest.raises(InputError, match="no checkpoint"):
        agents.load(Path(name))
    assert not started(tmp_path)
