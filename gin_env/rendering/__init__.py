"""The envs' render modes: a game as a spectator sees it, in text or as a picture."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gin_env.common.errors import one_of
from gin_env.core.engine import Game
from gin_env.rendering.scene import as_text, scene_of

Frame: TypeAlias = str | NDArray[np.uint8] | None

RENDER_MODES = ("ansi", "human", "rgb_array")


def render_metadata() -> dict[str, Any]:
    """A new dict each time, since some releases of Gymnasium write into an env's metadata."""
    return {"render_modes": list(RENDER_MODES), "render_fps": 2}


def as_render_mode(mode: str | None) -> str | None:
    return None if mode is None else one_of("render_mode", mode, RENDER_MODES)


def render(game: Game, mode: str | None) -> Frame:
    """Text for "ansi", a picture for "rgb_array". "human" prints the text."""
    if mode == "rgb_array":
        from gin_env.rendering.picture import picture  # Most runs never need Pillow.

        return picture(scene_of(game))
    if mode == "human":
        print(as_text(scene_of(game)), end="\n\n")
    return as_text(scene_of(game)) if mode == "ansi" else None
