"""The settings of users' models, objectives and rewards are checked by their signatures."""

from typing import Literal

import pytest
import torch

import agents
import train
from gin_env import InputError
from tests.train import small

GIVEN = []


@train.register_objective("typed")
def typed(
    outputs,
    batch,
    *,
    flag: bool = True,
    rate: float = 1.0,
    count: int = 1,
    tag: str = "",
    sizes: tuple[int, ...] = (),
    limit: int | None = 3,
    kind: Literal["a", "b"] = "a",
    plain=True,
    shares: dict[str, float] | None = None,
):
    GIVEN.append((flag, sizes, limit))
    return {"mine": outputs["log_probs"].exp().square().sum(1)}


@train.register_reward("typed")
def typed_reward(hands, *, flag: bool = True):
    GIVEN.append(flag)
    return hands.points


@agents.register_model("typed")
class Typed(torch.nn.Linear):
    def __init__(self, observation_size, flag: bool = True, sizes: tuple[int, ...] = ()):
        super().__init__(observation_size, 108)
        GIVEN.append((flag, sizes))


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("flag=False", False),
        ("flag=no", False),
        ("plain=FALSE", False),
        ("rate=2", 2.0),
        ("count=1e3", 1000),
        ("tag=007", "007"),
        ("tag=true", "true"),
        ("limit=None", None),
    ],
)
def test_a_value_becomes_the_type_that_is_asked_for(setting, value):
    config = train.load_config("quick", ["objective=typed", f"objective.{setting}"])
    (found,) = config.objective.settings.values()
    assert (found, type(found)) == (value, type(value))


@pytest.mark.parametrize(
    "setting", ["flag=maybe", "rate=fast", "count=1.5", "count=true", "kind=c"]
)
def test_a_value_of_another_type_is_refused(setting):
    with pytest.raises(InputError, match=f"{setting.partition('=')[0]} of the objective 'typed'"):
        train.load_config("quick", ["objective=typed", f"objective.{setting}"])


def test_the_code_gets_those_values_in_a_run_and_from_its_info(tmp_path, gin):
    sets = ["objective={name=typed, flag=False, sizes=[2]}", "objective.limit=none", "steps=1"]
    sets += ["objective.shares={a=1}"]
    sets += ["reward=typed", "reward.flag=False", "model={flag=False, sizes=[1, 2]}"]
    GIVEN.clear()
    train.run(small.with_model("typed", *sets), tmp_path / "run")
    (file := tmp_path / "again.toml").write_text(gin("info", tmp_path / "run", "--config").out)
    train.run(train.load_config(file), tmp_path / "again")
    assert set(GIVEN) == {(False, (2,), None), False, (False, (1, 2))}
