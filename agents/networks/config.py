"""A model's name and settings, as a config gives them and a checkpoint stores them."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, field_validator

from agents.networks.registry import NAME, OPTIONS

FEATURE_VERSIONS = (1, 2)  # Those that the model `options` can read.


def _whole(value: Any) -> Any:
    """TOML reads `1e6` as a float."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


Whole = Annotated[int, BeforeValidator(_whole)]
Width = Annotated[Whole, Field(ge=1, le=1024)]
Widths = Annotated[list[Width], Field(min_length=1, max_length=6)]


class Section(BaseModel):
    """Values that are checked as they are read: no unknown key, and no guessing at types."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


class OptionsConfig(Section):
    """The settings of the model `options`, which a config gives under [network]."""

    features: Whole = 2  # The version of its hand-made features.
    reader: Whole = Field(default=16, ge=0, le=1024)  # The belief net's width. 0 leaves it out.
    table: Widths = [48]  # The hidden layers that read the position.
    option: Widths = [32, 32]  # The hidden layers that score each move.
    critic: Widths = [48]

    @field_validator("features")
    @classmethod
    def _is_known(cls, version: int) -> int:
        if version not in FEATURE_VERSIONS:
            latest = max(FEATURE_VERSIONS)
            raise ValueError(f"this release has versions 1 to {latest}, not {version}")
        return version


class Named(Section):
    """A registered model, objective or reward. Any other key is one of its own settings."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, JsonValue] = Field(init=False)

    name: str = Field(pattern=f"^{NAME}$")

    @property
    def settings(self) -> dict[str, Any]:
        return dict(self.__pydantic_extra__)


class ModelConfig(Named):
    """A model, and the widths of its critic."""

    critic: Widths = [64, 32]

    @classmethod
    def of(cls, options: OptionsConfig) -> Self:
        return cls.model_validate({"name": OPTIONS, **options.model_dump()})

    @property
    def options(self) -> OptionsConfig:
        """The same settings, checked as those of the model `options`."""
        return OptionsConfig.model_validate(self.model_dump(exclude={"name"}))
