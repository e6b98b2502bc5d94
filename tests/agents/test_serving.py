import io
import json
import shlex
import sys

import numpy as np
import pytest

import agents
import gin_env
from agents import serving
from agents.external import programs
from gin_env import View, records
from tests.custom_agents import Whimsical
from tests.helpers import Erratic

VIEW = {"hand": "As 2s 3s 7c 7d 9h Th Kd Qc 4d".split(), "first_upcard": "7h", "i_dealt": False}  # noqa: SIM905


def served(agent, *requests):
    lines = (json.dumps(each) if isinstance(each, dict) else each for each in requests)
    answers = []
    serving.serve(agent, io.BytesIO("\n".join(lines).encode()), answers.append)
    return [json.loads(answer) for answer in answers]


def request(**view):
    return {"protocol": 1, "type": "move", "id": 5, "view": VIEW | view}


def event(mine, move, card=None):
    return {"mine": mine, "move": move, "card": card}


@pytest.mark.parametrize(
    "rules", ["birch-cove:target=150", "oklahoma:spades_double=yes", "classic:throw_back=yes"]
)
def test_a_view_in_words_gives_back_the_very_observation(rules):
    env, player = gin_env.env(rules=rules), Erratic(0)
    retold = {}

    class Witness(Whimsical):
        def act(self, observation):
            retold.update(observation)
            return super().act(observation)

    env.reset(seed=3)
    while not any(env.terminations.values()):
        observation = env.observe(env.agent_selection)
        served(Witness, programs.line("move", view=View.from_observation(observation)).decode())
        assert all(np.array_equal(retold[part], observation[part]) for part in observation)
        env.step(player.act(observation))


@pytest.mark.slow
def test_through_both_ends_the_champion_plays_the_same_moves(gin, tmp_path):
    serve = f"exec={shlex.quote(sys.executable)} -m gin_app serve champion"
    games = []
    for number, name in enumerate(("champion", serve)):
        file = tmp_path / f"{number}.gin"
        assert gin("eval", name, "--vs", "sharp", "--games", 4, "--record", file).code == 0
        games.append([game.hands for game in records.read(file)])
    assert games[0] == games[1]


def test_a_short_view_will_do_and_rules_may_be_text():
    assert served("sharp", "", request(rules="oklahoma")) == [{"id": 5, "move": "take"}]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ("hello", "one JSON object"),
        ("[" * 100_000, "one JSON object"),
        (request() | {"protocol": 2}, "speaks protocol 1, not 2"),
        (request() | {"view": None}, "view: "),
        (request(hand=["As"]), "do not leave that hand"),
        (request(first_upcard="As"), "As would have to be in two places"),
        (request(first_upcard="Zz"), "Zz"),
        (request(i_dealt=True), "not this seat's move"),
        (request(scores=[100, 0]), "A score must be"),
        (request(rules="oklahomer"), "oklahoma"),
        (request(events=[event(False, "pass")]), "Event 1, a pass, is not a legal move"),
        (request(events=[event(True, "knock", "As")]), "Unknown event"),
        (request(events=[event(False, "draw")] * 40), "Event 1, a draw, is not a legal move"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_bad_request_is_answered_with_its_cause_and_the_next_is_served(bad, message):
    refusal, answer = served("sharp", bad, request())
    assert message in refusal["error"]
    assert answer["move"] == "take"


def test_an_agents_own_failure_ends_the_server():
    with pytest.raises(agents.AgentError, match="a bug of my own"):
        served("tests.custom_agents:Broken", request())


def test_a_served_class_hears_what_it_would_hear_directly():
    calls = []

    class Listener(Whimsical):
        def end_hand(self, end):
            calls.append(end)

        def close(self):
            calls.append("closed")

    agents.evaluate(Listener, "gentle", hands=1)
    end, _ = calls
    hand_end = programs.line("hand_end", game=1, **programs.hand_end_fields(end)).decode()
    assert served(Listener, hand_end, programs.line("game_end", game=1).decode()) == []
    assert calls[2:] == [end, "closed"]
