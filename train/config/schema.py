"""A run's settings and their defaults. docs/training.md explains each one.

The defaults are the best settings that we know. A change to one needs the old value in
train/migrations.py only if stored runs can lack the key.
"""

import dataclasses
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PrivateAttr, ValidationError, field_validator, model_validator

from agents.loading import find_checkpoint, names_a_class, without_search
from agents.networks.config import ModelConfig, Named, OptionsConfig, Section, Whole
from agents.networks.levels import NUMBERED
from agents.networks.registry import MODELS, NAME, OPTIONS, Registry
from agents.scripted.levels import LEVELS
from gin_env.common.errors import InputError, brief, unknown
from gin_env.common.files import too_new
from gin_env.core.rules import Rules
from train.objectives.registry import OBJECTIVES, REWARDS

VERSION = 1
DEFAULT_MODEL = OPTIONS
DEVICES = ("cpu", "cuda", "mps", "auto")
PARTS = {registry.kind: registry for registry in (MODELS, OBJECTIVES, REWARDS)}

# Opponents that exist only within a run.
SELF = "self"  # The learner, which then learns in both seats.
PAST = "past"  # One of the learner's own snapshots.
START = "start"  # The checkpoint that the run started from, frozen.
VARIED = "varied"  # A script whose style is drawn anew for each game.
RUN_AGENTS = (SELF, PAST, START, VARIED)

Fraction = Annotated[float, Field(ge=0, le=1)]
Shares = Annotated[dict[str, Annotated[float, Field(ge=0, le=1e6)]], Field(max_length=32)]


class Ppo(Section):
    """How updates are made, whatever the objective. Only the last four keys are PPO's own."""

    tables: Whole = Field(default=2048, ge=8, le=4096)
    minibatch: Whole = Field(default=2048, ge=32, le=65536)
    epochs: Whole = Field(default=1, ge=1, le=16)
    optimizer: Literal["adam", "muon"] = "muon"
    learning_rate: float = Field(default=4e-3, gt=0, le=1)
    final_learning_rate: Fraction = 2e-5
    gradient_clip: float = Field(default=0, ge=0, le=1e6)  # 0 clips nothing.
    gae_lambda: Fraction = 0.7
    value_weight: float = Field(default=1, ge=0, le=100)
    win_chance_weight: float = Field(default=0.5, ge=0, le=100)
    privileged_critic: bool = True
    luck_correction: bool = True
    keep_obvious: float = Field(default=0.1, ge=0.01, le=1)
    clip: float = Field(default=0.2, gt=0, le=1)
    entropy: Fraction = 0.03
    final_entropy: Fraction = 0.005
    log_barrier: Fraction = 0.05  # As a share of the entropy bonus.


class Objective(Named):
    name: str = Field(default="ppo", pattern=f"^{NAME}$")


class Reward(Named):
    name: str = Field(default="win", pattern=f"^{NAME}$")


class MoveValues(Section):
    """How moves are valued, for an objective that asks for it. See docs/objectives.md."""

    moves: Whole = Field(default=4, ge=2, le=23)
    poor: Fraction = 0.5
    turns: Whole = Field(default=2, ge=0, le=100)
    erratic: Fraction = 0
    rollout_policy: str | None = None

    @field_validator("rollout_policy")
    @classmethod
    def _can_be_copied(cls, name: str | None) -> str | None:
        if name in (SELF, PAST) or names_a_class(name or ""):
            raise ValueError("it must be a built-in agent or a checkpoint")
        return name


class Evaluation(Section):
    opponents: list[str] = Field(default=["gentle", "steady", "sharp"], min_length=1, max_length=32)
    every: Whole = Field(default=3_000_000, ge=1)
    games: Whole = Field(default=500, ge=2, le=1_000_000)
    final_games: Whole = Field(default=4000, ge=0, le=1_000_000)


@dataclass(frozen=True)
class Sources:
    """What reading a config found out besides its values. It has no part in their equality."""

    # Where each checkpoint is. A config stores only the name that the user typed for it.
    files: Mapping[str, Path] = dataclasses.field(default_factory=dict)
    # For errors, the module that a stored run says each part came from, by its kind and name.
    modules: Mapping[tuple[str, str], str | None] = dataclasses.field(default_factory=dict)
    # The keys of [ppo] that the user left to us, of those that `start_from` would lower.
    left_to_us: tuple[str, ...] = ()


class Config(Section):
    version: Whole = Field(default=VERSION, ge=1)
    seed: Whole = Field(default=0, ge=0, lt=2**63)
    steps: Whole | None = Field(default=None, ge=1, le=10**15)
    minutes: float | None = Field(default=None, gt=0, le=10**7)
    ranks: Whole = Field(default=2, ge=1, le=256)
    device: str = "cpu"
    bfloat16: bool = False
    save_seconds: float = Field(default=30, ge=0)
    start_from: str | None = None
    rules: Shares = Field(default={"birch-cove": 1.0})
    opponents: Shares = Field(default={SELF: 0.25, "sharp": 0.4, VARIED: 0.2, "patient": 0.15})
    # At most one of these two is set. With neither, the model is that of `start_from`.
    network: OptionsConfig | None = None
    model: ModelConfig | None = None
    objective: Objective = Objective()
    reward: Reward = Reward()
    move_values: MoveValues = MoveValues()
    ppo: Ppo = Ppo()
    evaluation: Evaluation = Evaluation()
    _sources: Sources = PrivateAttr(default_factory=Sources)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Config) and self.model_dump() == other.model_dump()

    @field_validator("rules", "opponents")
    @classmethod
    def _is_a_mix(cls, shares: dict[str, float]) -> dict[str, float]:
        for key in shares.keys() & cls.model_fields.keys():
            raise ValueError(f"{key} is a top-level key, so move it above the first [heading]")
        if not any(shares.values()):
            raise ValueError("it needs a share above 0")
        return shares

    @field_validator("rules")
    @classmethod
    def _are_rules(cls, shares: dict[str, float]) -> dict[str, float]:
        for text in shares:
            Rules.parse(text)
        return shares

    @field_validator("device")
    @classmethod
    def _is_a_device(cls, name: str) -> str:
        if name not in DEVICES and not re.fullmatch(r"cuda:\d\d?", name):
            raise unknown("device", name, DEVICES)
        return name

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if (self.steps is None) == (self.minutes is None):
            raise ValueError("give one budget: either steps or minutes")
        if self.network and self.model:
            raise ValueError("[network] describes the model options, so give either it or [model]")
        if START in map(without_search, self.agents) and self.start_from is None:
            raise ValueError(f"the agent {START!r} needs start_from")
        for name in {SELF, PAST} & {*self.evaluation.opponents, self.teacher}:
            raise ValueError(f"{name!r} can be an opponent only in training")
        return self

    def plain(self) -> dict[str, Any]:
        """Its values, in the form to which overrides are applied."""
        return {key: value for key, value in self.model_dump().items() if value is not None}

    def as_in_a_file(self) -> dict[str, Any]:
        """Its values for TOML, which has no None. A part's setting says it as "none"."""
        values = self.model_dump(exclude_none=True)
        for registry, part in self.parts.items():
            values[registry.kind] |= {k: "none" for k, v in part.settings.items() if v is None}
        return values

    def dotted(self) -> dict[str, Any]:
        """Each value by its whole key, as `--set` takes it."""
        flat: dict[str, Any] = {}
        for key, value in self.as_in_a_file().items():
            is_a_table = isinstance(value, dict)
            flat |= {f"{key}.{k}": v for k, v in value.items()} if is_a_table else {key: value}
        return flat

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
        """The name of every agent that the run needs, in training or in evaluation."""
        helpers = self.move_values.rollout_policy, self.teacher
        names = dict.fromkeys([*self.opponents, *self.evaluation.opponents, *helpers])
        return [name for name in names if name is not None]

    @property
    def external_agents(self) -> list[str]:
        """Those of `agents` that are a user's classes or programs."""
        return [name for name in self.agents if names_a_class(name)]

    @property
    def checkpoints(self) -> list[str]:
        """The names in this config that stand for files."""
        networks = (without_search(name) for name in self.agents if not names_a_class(name))
        names = [name for name in networks if name not in (*RUN_AGENTS, *LEVELS, *NUMBERED)]
        if self.start_from is not None:
            names.append(self.start_from)
        return list(dict.fromkeys(names))

    @property
    def parts(self) -> dict[Registry, Named]:
        """Its [model], [objective] and [reward], whose code may be a user's, by their registry."""
        parts = {registry: getattr(self, kind) for kind, registry in PARTS.items()}
        return {registry: part for registry, part in parts.items() if part is not None}

    @property
    def ppo_settings(self) -> dict[str, Any]:
        """The settings of the objective `ppo`, most of which stand in [ppo]. Empty for another."""
        own = self.ppo.model_dump(include={"clip", "entropy", "final_entropy", "log_barrier"})
        return own | self.objective.settings if self.objective.name == "ppo" else {}

    @property
    def main_rules(self) -> Rules:
        """The rules with the largest share, under which the learner is evaluated."""
        return Rules.parse(max(self.rules, key=self.rules.__getitem__))

    @property
    def sources(self) -> Sources:
        return self._sources

    def with_sources(self, **changes: Any) -> Self:
        config = self.model_copy()
        config._sources = dataclasses.replace(self._sources, **changes)
        return config

    def with_files(self, files: Mapping[str, Path]) -> Self:
        return self.with_sources(files={**self._sources.files, **files})

    def file(self, name: str) -> Path:
        """Where one of `checkpoints` is."""
        return self._sources.files.get(name) or find_checkpoint(name)


# The schema of each table whose keys are all ours.
SECTIONS: dict[str, type[Section]] = {
    "network": OptionsConfig,
    "move_values": MoveValues,
    "ppo": Ppo,
    "evaluation": Evaluation,
}


def with_model(values: Mapping[str, Any], model: Mapping[str, Any]) -> dict[str, Any]:
    """Put `model` under [network] if it is the model options, and otherwise under [model]."""
    rest = {key: value for key, value in values.items() if key != "model"}
    if model.get("name") == OPTIONS:
        return rest | {"network": {key: value for key, value in model.items() if key != "name"}}
    return rest | {"model": dict(model)} if model else rest


def validate(values: Mapping[str, Any], source: object, overridden: Collection[str] = ()) -> Config:
    """An error names `source`, or `--set` if the wrong value is at one of the `overridden` keys."""
    version = values.get("version")
    if isinstance(version, int | float) and version > VERSION:
        raise too_new(source, "config", version, VERSION)
    try:
        return Config.model_validate(values)
    except ValidationError as errors:
        # A misspelt key often causes the other errors, so it goes first.
        error = min(errors.errors(), key=lambda error: error["type"] != "extra_forbidden")
    key = ".".join(map(str, error["loc"][:2]))
    if {key, key.replace("network.", "model.")} & set(overridden):
        source = "--set"
    elif overridden and not key:
        source = f"{source} with --set"
    raise InputError(f"{source}: {_explain(key, error)}")


def _explain(key: str, error: Mapping[str, Any]) -> str:
    if error["type"] == "extra_forbidden":
        return _unknown_key(key)
    if error["type"] == "value_error":  # From one of the validators above.
        problem = str(error["ctx"]["error"]).removesuffix(".")
        return f"{key}: {problem}." if key else f"{problem}."
    if key.startswith("opponents.") and isinstance(error["input"], dict):
        return f"{key} should be a number. Put quotes round a name with a dot in it."
    if error["type"] == "string_pattern_mismatch":  # Pydantic would show the pattern itself.
        return f"{key} should be letters, digits, dots and dashes, not {brief(error['input'])}."
    if error["msg"].startswith("Input "):  # As in "Input should be a valid number".
        return f"{key} {error['msg'].removeprefix('Input ')}, not {brief(error['input'])}."
    return f"{key}: {error['msg']}."


def _unknown_key(key: str) -> str:
    keys = [*Config.model_fields]
    keys += [f"{table}.{name}" for table in SECTIONS for name in SECTIONS[table].model_fields]
    if key in keys:
        return f"Quotes make one name of {key!r}, so leave them out."
    table, _, name = key.rpartition(".")
    for misplaced in (each for each in keys if each.rpartition(".")[2] == name):
        advice = "In a file, a key belongs to the last [heading] above it."
        return f"Unknown key {key!r}. Did you mean {misplaced!r}? {advice}"
    siblings = [each for each in keys if each.rpartition(".")[0] == table]
    message = str(unknown("key", key, siblings if table in SECTIONS else keys))
    if table == "network":
        return f"{message} These belong to the model options. For another, give model.name."
    return message
