"""Every public name is there, and takes the calls that it took."""

import inspect
import pkgutil

import pytest

import agents
import gin_env
from gin_app.session import BotError

CALLABLE = {
    "gin_env": "FinalCount HandResult Rules Rules.parse Tables View env final_count "
    "observation_layout settle",
    "gin_env.records": "HandRecord HandRecord.dealt Move Record Score parse read to_text",
    "agents": "Comparison HandEnd MatchResult Standings analyse compare evaluate export load "
    "register_model round_robin sample_worlds",
    "agents.sb3": "SB3VecEnv",
    "train": "Progress load_config resume run sweep",
    "gin_app.benchmark": "measure_engine measure_search measure_trainer",
    "gin_app.session": "Hint Position Settings Step Session Session.cards Session.hint "
    "Session.last_game Session.question_before Session.question_before_new_game "
    "Session.replace_bot Session.resume Session.study Session.think_ahead "
    "Session.unfinished_games Session.verdict Session.ways_to",
    "gin_app.study": "Tutor Tutor.catch_up Tutor.past_games Tutor.study Tutor.weeks "
    "analyse_position review_game",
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


def test_an_agent_that_fails():
    class Clumsy:
        def __init__(self, seed):
            pass

        def act(self, observation):
            return observation["hand"]

    assert issubclass(agents.AgentError, gin_env.InputError)
    assert issubclass(BotError, agents.AgentError)
    with pytest.raises(agents.AgentError) as caught:
        agents.evaluate(Clumsy, "gentle", hands=2)
    assert "Clumsy" in caught.value.agent
    assert isinstance(caught.value.summary, str)
    assert isinstance(caught.value.__cause__, KeyError)
