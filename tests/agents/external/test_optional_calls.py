import gymnasium
import numpy as np
import pytest

import agents
from agents.arena.matches import Match, play_batch
from agents.loading import find_player
from gin_env import IllegalActionError, Rules, final_count
from tests.custom_agents import Copycat

SHORT = Rules(target=40)


def diarist():
    class Diarist(Copycat):
        everyone = []  # noqa: RUF012

        def __init__(self, seed):
            super().__init__(seed)
            self.ends, self.closed = [], 0
            self.everyone.append(self)

        def end_hand(self, end):
            assert not self.closed
            self.ends.append(end)

        def close(self):
            self.closed += 1

    return Diarist


class Wholesale(Copycat):
    def act_batch(self, batch):
        rows = zip(batch["observation"], batch["action_mask"], strict=True)
        return np.array([Copycat.act(self, {"observation": o, "action_mask": m}) for o, m in rows])

    def act(self, observation):
        raise AssertionError("A match asks for batches.")


def test_each_instance_hears_every_hand_of_its_game_and_is_closed_once():
    result = agents.evaluate(agent := diarist(), "sharp", games=6, rules=SHORT)
    assert [each.closed for each in agent.everyone] == [1] * 6
    assert sum(len(each.ends) for each in agent.everyone) == result.hands
    assert sum(each.ends[-1].i_won_game for each in agent.everyone) == result.wins
    for each in agent.everyone:
        assert [end.game_over for end in each.ends] == [False] * (len(each.ends) - 1) + [True]
        hands = [(None if e.i_won is None else int(not e.i_won), e.points) for e in each.ends]
        assert final_count(hands, SHORT).totals == each.ends[-1].totals
        for end in each.ends:
            assert set(end.view.hand) == set(end.my_hand.cards) - set(end.my_hand.layoffs)


def test_instances_are_closed_when_another_agent_fails():
    with pytest.raises(agents.AgentError, match="a bug of my own"):
        agents.evaluate(agent := diarist(), "tests.custom_agents:Broken", games=2)
    assert {each.closed for each in agent.everyone} == {1}


def test_an_opponent_in_a_one_seat_env_hears_the_same():
    env = gymnasium.make("gin/GinRummy-v1", opponent=(agent := diarist()), rules="birch-cove")
    env.reset(seed=1)
    while not env.step(int(np.flatnonzero(env.action_masks())[-1]))[2]:
        pass
    [opponent] = agent.everyone
    assert sum(end.points for end in opponent.ends if end.i_won) == opponent.ends[-1].view.scores[0]
    assert (opponent.ends[-1].game_over, opponent.closed) == (True, 1)


@pytest.mark.parametrize("call", ["end_hand", "close"])
def test_a_failure_in_one_meets_the_boundary(call):
    clumsy = type("Clumsy", (Copycat,), {call: lambda *_: 1 / 0})
    with pytest.raises(agents.AgentError, match=f"failed in {call}: ZeroDivisionError"):
        agents.evaluate(clumsy, "gentle", hands=2)


def test_a_batch_plays_as_one_by_one_and_no_instance_sees_both_games_of_a_pair():
    class Both(Wholesale, diarist()):
        pass

    result = agents.evaluate(Both, "sharp", games=6, rules=SHORT)
    assert result == agents.evaluate("steady", "sharp", games=6, rules=SHORT)
    seen = [(each.closed, {end.table for end in each.ends}) for each in Both.everyone]
    assert seen == [(1, {0, 2, 4}), (1, {1, 3, 5})]


@pytest.mark.parametrize(
    ("answer", "error", "message"),
    [
        (lambda n: [107] * n, IllegalActionError, "Illegal action 107"),
        (lambda n: [0.5] * n, IllegalActionError, "Illegal action 0.5"),
        (lambda n: [106] * (n + 1), agents.AgentError, "actions for"),
        (lambda n: None, agents.AgentError, "failed in act_batch: TypeError"),
    ],
)
def test_a_bad_batch_of_actions_is_named(answer, error, message):
    bad = type("Bad", (Copycat,), {"act_batch": lambda _, batch: answer(len(batch["table"]))})
    with pytest.raises(error, match=message):
        play_batch(find_player(bad), find_player("gentle"), Match(size=4, rules=SHORT), range(4))
