import inspect
import io
import pickle
import signal
import sys
import threading
import time
from types import SimpleNamespace

import pytest

import agents
from agents import AgentError
from agents.external.boundary import is_users_own
from agents.loading import find_player
from gin_env import IllegalActionError, InputError
from tests import custom_agents, helpers
from tests.custom_agents import Chatty, Cheat, TwoPartError, Whimsical


def failure(agent):
    with pytest.raises(AgentError) as caught:
        agents.evaluate("beginner", agent, hands=2)
    return caught.value


def acting(act):
    """An agent whose every move is `act()`."""
    return type("Mine", (Whimsical,), {"act": lambda self, observation: act()})


@pytest.fixture
def module(tmp_path, monkeypatch):
    """Write my_bot.py in the current folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield (tmp_path / "my_bot.py").write_text
    sys.modules.pop("my_bot", None)


@pytest.mark.parametrize(
    ("name", "cause", "words"),
    [
        ("Broken", KeyError, "failed in act: KeyError: 'a bug of my own'"),
        ("Quitter", SystemExit, "failed in act: SystemExit"),
        ("Forgetful", FileNotFoundError, "weights-that-are-not-there.npy'"),
        ("Unborn", RuntimeError, "(seed=...): RuntimeError: no weights"),
        ("Awkward", TwoPartError, "TwoPartError: stuck because tired"),
    ],
)
def test_a_failure_has_the_agents_name_and_its_own_error_and_line(name, cause, words):
    error = failure(f"tests.custom_agents:{name}")
    source, first = inspect.getsourcelines(getattr(custom_agents, name))
    assert str(error).endswith(
        f"{words} ({custom_agents.__file__}, line {first + len(source) - 1})"
    )
    assert error.agent == f"tests.custom_agents:{name}"
    assert error.agent in str(error)
    assert isinstance(error, InputError)
    assert type(error.__cause__) is cause
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), copy.args, vars(copy)) == (AgentError, error.args, vars(error))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("\n1 / 0", r"ZeroDivisionError: division by zero \(.*my_bot.py, line 2\)$"),
        ("import sys\nsys.exit(3)", r"SystemExit: 3 \(.*my_bot.py, line 2\)$"),
        ("\nimport not_installed", r"named 'not_installed' \(.*my_bot.py, line 2\)$"),
        ("\nclass Bot(:", r"SyntaxError: .* \(my_bot.py, line 2\)$"),
        ("import gin_env\ngin_env.deadwood(['Zz'])", r"Zz.* \(.*my_bot.py, line 2\)$"),
    ],
)
def test_a_module_that_cannot_be_imported_is_shown_at_its_own_line(module, source, message):
    module(source)
    with pytest.raises(AgentError, match=f"^Cannot import my_bot:Bot: .*{message}"):
        agents.load("my_bot:Bot")


def test_a_library_is_not_the_users_code_wherever_it_is_installed():
    libraries = "/home/ann/.local/lib/python3.11/site-packages/a.py", "/usr/lib/dist-packages/a.py"
    assert not any(map(is_users_own, [*libraries, inspect.__file__]))
    assert is_users_own("/home/ann/bot.py")


def test_a_file_name_in_place_of_a_module_is_corrected(module):
    module("")
    with pytest.raises(AgentError, match="as in my_bot:Bot"):
        agents.load("my_bot.py:Bot")


def test_the_summary_keeps_the_cards_to_itself():
    def act():
        raise ValueError("I hold Kd")

    error = failure(acting(act))
    assert "Kd" in str(error)
    assert "Kd" not in error.summary.replace(__file__, "")
    assert "ValueError" in error.summary
    assert failure(Cheat).summary == "tests.custom_agents:Cheat chose an illegal move."


def test_an_illegal_move_is_an_illegal_action_error_and_so_is_the_agents_own():
    assert isinstance(pickle.loads(pickle.dumps(failure(Cheat))), IllegalActionError)
    assert isinstance(failure(acting(lambda: helpers.dealt("").step(107))), IllegalActionError)
    assert not isinstance(failure("tests.custom_agents:Broken"), IllegalActionError)


def test_a_move_or_an_error_that_cannot_be_read_is_the_agents_failure():
    class UnreadableError(Exception):
        def __str__(self):
            return self.missing

        __index__ = __str__

    def act():
        raise UnreadableError

    assert "failed in act: UnreadableError (" in str(failure(acting(act)))
    assert "failed in act: AttributeError" in str(failure(acting(UnreadableError)))


@pytest.mark.skipif(sys.platform == "win32", reason="It has no alarm signal.")
@pytest.mark.parametrize("name", ["Spinner", "Stuck"])
def test_a_class_that_never_answers_has_a_programs_limit(name, monkeypatch):
    monkeypatch.setenv("GIN_MOVE_SECONDS", "0.05")
    message = str(failure(f"tests.custom_agents:{name}"))
    assert f"{name} failed in act: Timeout: it did not answer in 0.2 seconds (" in message
    assert signal.getsignal(signal.SIGALRM) == signal.SIG_DFL
    assert signal.getitimer(signal.ITIMER_REAL) == (0, 0)


@pytest.mark.skipif(sys.platform == "win32", reason="It has no alarm signal.")
def test_the_limit_waits_for_a_debugger_that_sets_no_trace_function(monkeypatch):
    class Paused(Whimsical):
        def __init__(self, seed):
            super().__init__(seed)
            time.sleep(0.5)

    monkeypatch.setenv("GIN_MOVE_SECONDS", "0.05")
    assert "did not answer" in str(failure(Paused))
    # From Python 3.12, this is all that shows of such a debugger.
    monitoring = SimpleNamespace(DEBUGGER_ID=0, get_tool={0: "debugpy"}.get)
    monkeypatch.setattr(sys, "monitoring", monitoring, raising=False)
    assert agents.evaluate("beginner", Paused, hands=1).played == 1


@pytest.mark.skipif(sys.platform == "win32", reason="It has no alarm signal.")
def test_a_class_keeps_its_own_alarm_handler():
    class Punctual(Whimsical):
        def __init__(self, seed):
            super().__init__(seed)
            signal.signal(signal.SIGALRM, print)

    agents.evaluate("beginner", Punctual, hands=1)
    assert signal.signal(signal.SIGALRM, signal.SIG_DFL) is print


def test_ctrl_c_is_no_failure():
    def act():
        raise KeyboardInterrupt

    stdout = sys.stdout
    with pytest.raises(KeyboardInterrupt):
        agents.evaluate("beginner", acting(act), hands=2)
    assert sys.stdout is stdout


def test_a_seated_class_is_guarded_but_load_gives_the_bare_instance():
    observation = helpers.dealt("").observe("player_0")
    with pytest.raises(AgentError, match="Illegal action 107"):
        find_player(Cheat).agent(0).act(observation)
    assert not observation["action_mask"][107]
    assert type(agents.load(Cheat)) is Cheat


def test_prints_go_to_stderr(module, capsys):
    module("print('imported')\nfrom tests.custom_agents import Chatty")
    agents.evaluate("my_bot:Chatty", Chatty, hands=1)
    print("mine")
    out, err = capsys.readouterr()
    assert (out, set(err.split())) == ("mine\n", {"imported", "built", "thinking"})


def test_an_agent_that_rewraps_stdout_does_not_close_stderr(module, monkeypatch):
    monkeypatch.setattr(sys, "stderr", io.TextIOWrapper(io.BytesIO()))
    module(
        "import io, sys\nsys.stdout = io.TextIOWrapper(sys.stdout.buffer, encoding='utf-8')\n"
        "from tests.custom_agents import Chatty"
    )
    agents.load("my_bot:Chatty")
    assert not sys.stderr.closed


def test_stdout_comes_back_after_calls_that_overlap():
    entered, leave, stdout = threading.Event(), threading.Event(), sys.stdout

    def first(seed):
        entered.set()
        leave.wait(10)

    def second(seed):
        leave.set()
        thread.join()

    def seat(build):
        agents.load(type("Mine", (), {"__init__": lambda self, seed: build(seed)}))

    (thread := threading.Thread(target=seat, args=[first])).start()
    entered.wait(10)
    seat(second)
    assert sys.stdout is stdout
