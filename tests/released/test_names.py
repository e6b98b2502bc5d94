"""Every public name is there, and takes the calls that it took."""

import inspect
import pkgutil

import pytest

import agents
import gin_env
import train
from gin_app.session import BotError
from gin_env import records

CALLABLE = {
    "gin_env": "FinalCount HandResult Rules Rules.preset Tables Tables.observe Tables.step View "
    "View.from_observation View.deadwood_if_thrown deadwood env final_count settle",
    "gin_env.records": "HandRecord Move Record Score parse read to_text",
    "agents": "Agent.act MatchResult Standings evaluate features_v0 load round_robin "
    "solver_features_v0",
    "train": "Progress load_config resume run",
    "gin_app.benchmark": "measure_engine measure_trainer",
    "gin_app.session": "Hint Position Settings Step Session Session.position Session.play "
    "Session.lay_off_all Session.undo Session.bot_move Session.next_hand Session.new_game "
    "Session.hint Session.review Session.statistics Session.notices Session.close",
}


@pytest.mark.parametrize(
    "name", [f"{module}:{name}" for module, names in CALLABLE.items() for name in names.split()]
)
def test_signature(name, expected):
    signature = inspect.signature(pkgutil.resolve_name(name))
    positional, keywords = expected["positional"], expected["keywords"]
    assert list(signature.parameters)[: len(positional)] == positional
    signature.bind(*positional, **dict.fromkeys(keywords))
    signature.bind(**dict.fromkeys(positional + keywords))
    signature.bind(**dict.fromkeys(expected["required"]))


@pytest.mark.parametrize("module", [module for module in CALLABLE if "benchmark" not in module])
def test_exports(module, expected):
    found = pkgutil.resolve_name(module)
    assert set(expected) <= set(found.__all__) & set(dir(found))


def test_constants():
    view = gin_env.View
    assert (view.TAKE, view.DRAW, view.PASS, view.BIG_GIN) == (104, 105, 106, 107)
    assert records.MAX_BYTES >= 64_000_000


def test_exception_classes():
    assert issubclass(gin_env.InputError, ValueError)
    assert issubclass(gin_env.IllegalActionError, gin_env.InputError)
    assert issubclass(BotError, gin_env.InputError)
    assert issubclass(train.TrainingError, RuntimeError)
    assert issubclass(train.TrainingInterruptedError, train.TrainingError)


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: gin_env.env(rules="no-such-rules"),
        lambda: gin_env.Rules(target=0),
        lambda: gin_env.deadwood("7h 7h"),
        lambda: agents.load("no-such-agent"),
        lambda: agents.evaluate("sharp", "gentle", games=0),
        lambda: train.load_config("quick", ["no_such_key=1"]),
        lambda: train.resume("no-such-run"),
        lambda: list(records.parse("gin-record 1\nnonsense\nend")),
    ],
)
def test_a_mistake_is_an_input_error(mistake):
    with pytest.raises(gin_env.InputError):
        mistake()
