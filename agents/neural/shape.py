"""The network's size, as a config gives it and a checkpoint stores it. Loads without torch."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field


def _whole(value: Any) -> Any:
    """TOML reads `1e6` as a float."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


Whole = Annotated[int, BeforeValidator(_whole)]
Width = Annotated[Whole, Field(ge=1, le=1024)]
Widths = Annotated[list[Width], Field(min_length=1, max_length=6)]


class Settings(BaseModel):
    """Values that are checked as they are read: no unknown key, and no guessing at types."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


class Shape(Settings):
    """Widths: of the belief net, and of the MLPs over the position, an option and the state."""

    reader: Width = 16
    table: Widths = [64]
    option: Widths = [48, 32]
    critic: Widths = [64, 32]
