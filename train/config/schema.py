"""A run's settings. docs/training.md explains each one."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PrivateAttr, model_validator

from agents.loading import find_checkpoint, names_a_class, without_search
from agents.networks.config import ModelConfig, Named, OptionsConfig, Section, Whole
from agents.networks.levels import NUMBERED
from agents.networks.registry import MODELS, NAME, Registry
from agents.scripted.levels import LEVELS
from gin_env.common.errors import InputError, unknown
from gin_env.core.rules import Rules
from train.config.champions import CHAMPION, champion_reading
from train.objectives.registry import OBJECTIVES, REWARDS

VERSION = 1

# Opponents that only a run has.
SELF = "self"  # The learner, learning in both seats.
PAST = "past"  # One of its own snapshots.
START = "start"  # The checkpoint that it started from, frozen.
VARIED = "varied"  # A script whose style is drawn anew for each game.

Fraction = Annotated[float, Field(ge=0, le=1)]
Shares = Annotated[dict[str, Annotated[float, Field(ge=0, le=1e6)]], Field(max_length=32)]


class Ppo(Section):
    tables: Whole = Field(default=1024, ge=8, le=4096)
    minibatch: Whole = Field(default=1024, ge=32, le=65536)
    epochs: Whole = Field(default=1, ge=1, le=16)
    learning_rate: float = Field(default=2e-3, gt=0, le=1)
    final_learning_rate: Fraction = 2e-5
    optimizer: Literal["adam", "muon"] = "adam"
    entropy: Fraction = 0.05
    final_entropy: Fraction = 0.005
    log_barrier: Fraction = 0  # As a share of the entropy bonus.
    keep_obvious: float = Field(default=0.2, ge=0.01, le=1)
    clip: float = Field(default=0.2, gt=0, le=1)
    gae_lambda: Fraction = 0.7
    value_weight: float = Field(default=1, ge=0, le=100)
    win_chance_weight: float = Field(default=0.5, ge=0, le=100)
    gradient_clip: float = Field(default=0, ge=0, le=1e6)  # 0 clips nothing.
    privileged_critic: bool = True
    luck_correction: bool = True


class Objective(Named):
    name: str = Field(default="ppo", pattern=f"^{NAME}$")


class Reward(Named):
    name: str = Field(default="win", pattern=f"^{NAME}$")


class MoveValues(Section):
    moves: Whole = Field(default=4, ge=2, le=23)
    poor: Fraction = 0.5
    turns: Whole = Field(default=2, ge=0, le=100)
    erratic: Fraction = 0
    understudy: str | None = None


class Evaluation(Section):
    opponents: list[str] = Field(default=["gentle", "steady", "sharp"], min_length=1, max_length=32)
    every: Whole = Field(default=3_000_000, ge=1)
    games: Whole = Field(default=500, ge=2, le=1_000_000)
    final_games: Whole = Field(default=4000, ge=0, le=1_000_000)


class Config(Section):
    version: Whole = Field(default=VERSION, ge=1)
    seed: Whole = Field(default=0, ge=0, lt=2**63)
    steps: Whole | None = Field(default=None, ge=1, le=10**15)
    minutes: float | None = Field(default=None, gt=0, le=10**7)
    ranks: Whole = Field(default=2, ge=1, le=256)
    device: str = "auto"
    bfloat16: bool = False  # For a plain model, and only on a device that is made for it.
    save_seconds: float = Field(default=30, ge=0)
    start_from: str | None = None
    rules: Shares = Field(default={"birch-cove": 1.0})
    opponents: Shares = Field(default={SELF: 1.0})
    network: OptionsConfig | None = None  # By default the usual shape, or that of `start_from`.
    model: ModelConfig | None = None  # In place of the built-in network.
    objective: Objective = Objective()
    reward: Reward = Reward()
    move_values: MoveValues = MoveValues()
    ppo: Ppo = Ppo()
    evaluation: Evaluation = Evaluation()
    # Where each checkpoint was found. Only the names, as the user typed them, are ever stored.
    _files: dict[str, Path] = PrivateAttr(default_factory=dict)
    _homes: dict[str, object] = PrivateAttr(default_factory=dict)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Config) and self.model_dump() == other.model_dump()

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if (self.steps is None) == (self.minutes is None):
            raise ValueError("give one budget: either steps or minutes")
        for key, shares in (("rules", self.rules), ("opponents", self.opponents)):
            if not any(shares.values()):
                raise ValueError(f"{key} needs a share above 0")
        for text in self.rules:
            Rules.parse(text)
        if self.network and self.model:
            raise ValueError("[network] means the built-in model, so give either it or [model]")
        if not re.fullmatch(r"auto|cpu|mps|cuda(:\d\d?)?", self.device):
            raise unknown("device", self.device, ("auto", "cpu", "cuda", "mps"))
        if (cheap := self.move_values.understudy) in (SELF, PAST) or names_a_class(cheap or ""):
            raise ValueError("move_values.understudy must be a built-in agent or a checkpoint")
        if START in map(without_search, self.agents) and self.start_from is None:
            raise ValueError(f"the opponent {START!r} needs start_from")
        return self

    @property
    def teacher(self) -> str | None:
        """The agent that `imitate` learns from, or that `move-values` was given."""
        defaults = {"imitate": "champion", "move-values": None}
        if self.objective.name not in defaults:
            return None
        name = self.objective.settings.get("teacher", defaults[self.objective.name])
        return name if isinstance(name, str) else None

    @property
    def agents(self) -> list[str]:
        """Everyone that the learner meets, in training or in evaluation."""
        names = [*self.opponents, *self.evaluation.opponents, self.move_values.understudy]
        names.append(self.teacher)
        return [name for name in dict.fromkeys(names) if name is not None]

    @property
    def registered(self) -> dict[Registry, Named]:
        """The parts that it names, whose code may be a user's."""
        model: dict[Registry, Named] = {MODELS: self.model} if self.model else {}
        return model | {OBJECTIVES: self.objective, REWARDS: self.reward}

    @property
    def ppo_settings(self) -> dict[str, Any]:
        """Those of [ppo] that are the objective's, if it is PPO. The rest are the trainer's."""
        own = self.ppo.model_dump(include={"clip", "entropy", "final_entropy", "log_barrier"})
        return own | self.objective.settings if self.objective.name == "ppo" else {}

    @property
    def checkpoints(self) -> list[str]:
        """The names in this config that stand for files."""
        others = (SELF, PAST, START, VARIED, *LEVELS, *NUMBERED)
        networks = (without_search(name) for name in self.agents if not names_a_class(name))
        names = [name for name in dict.fromkeys(networks) if name not in others]
        return names if self.start_from in (None, *names) else [*names, str(self.start_from)]

    def file(self, name: str) -> Path:
        if name == self.start_from == CHAMPION and self.network and name not in self._files:
            return champion_reading(self.network.features)
        try:
            return self._files.get(name) or find_checkpoint(name)
        except (OSError, RuntimeError) as error:  # Too long a name, or ~ of nobody.
            raise InputError(f"There is no checkpoint at {name}.") from error

    def with_files(self, files: Mapping[str, Path]) -> Self:
        config = self.model_copy()
        config._files = {**self._files, **files}
        return config

    def home_of(self, kind: str) -> object:
        """The module that a run's folder says its model, objective or reward came from."""
        return self._homes.get(kind)

    def with_homes(self, homes: Mapping[str, object]) -> Self:
        config = self.model_copy()
        config._homes = dict(homes)
        return config

    @property
    def main_rules(self) -> Rules:
        """Those with the largest share, under which the learner is evaluated."""
        return Rules.parse(max(self.rules, key=self.rules.__getitem__))
