"""A game as a spectator sees it, with both hands face up."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gin_env.cards import NO_CARD
from gin_env.engine import OVER, PHASES, Game
from gin_env.errors import one_of
from gin_env.melds import arrange, deadwood
from gin_env.notation import NAMES, RANKS, meld_names, names
from gin_env.scoring import NOBODY, OUTCOMES

Frame: TypeAlias = str | NDArray[np.uint8] | None

RENDER_MODES = ("ansi", "human", "rgb_array")


@dataclass(frozen=True)
class Side:
    caption: str
    melds: tuple[tuple[str, ...], ...]
    loose: tuple[str, ...]


@dataclass(frozen=True)
class Scene:
    """What the text and the picture both show."""

    sides: tuple[Side, Side]
    stock: int
    upcard: str | None
    status: str


def render_metadata() -> dict[str, Any]:
    """A new dict each time, since some releases of Gymnasium write into an env's metadata."""
    return {"render_modes": list(RENDER_MODES), "render_fps": 2}


def as_render_mode(mode: str | None) -> str | None:
    return None if mode is None else one_of("render_mode", mode, RENDER_MODES)


def render(game: Game, mode: str | None) -> Frame:
    """Text for "ansi", a picture for "rgb_array". "human" prints the text."""
    if mode == "rgb_array":
        from gin_env.render_picture import picture  # Most runs never need Pillow.

        return picture(_scene(game))
    if mode == "human":
        print(_text(_scene(game)), end="\n\n")
    return _text(_scene(game)) if mode == "ansi" else None


def _scene(game: Game) -> Scene:
    upcard = None if game.upcard == NO_CARD else NAMES[game.upcard]
    return Scene((_side(game, 0), _side(game, 1)), int(game.stock), upcard, _status(game))


def _side(game: Game, seat: int) -> Side:
    hand = int(game.hands[seat])
    runs, sets = arrange(hand)
    loose = sorted(names(hand & ~(runs | sets)), key=lambda card: RANKS.index(card[0]))
    dealer = ", dealer" if game.dealer == seat else ""
    caption = f"player_{seat}: score {game.scores[seat]}, deadwood {deadwood(hand)}{dealer}"
    return Side(caption, meld_names(runs, sets), tuple(loose))


def _status(game: Game) -> str:
    if game.phase != OVER:
        return f"player_{game.mover} to move ({PHASES[game.phase]}), knock limit {game.knock_limit}"
    outcome = OUTCOMES[game.outcome].replace("_", " ")
    if game.hand_winner == NOBODY:
        return f"drawn hand ({outcome})"
    return f"player_{game.hand_winner} scores {game.points} ({outcome})"


def _text(scene: Scene) -> str:
    lines = []
    for side in scene.sides:
        melds = [f"[{' '.join(meld)}]" for meld in side.melds]
        lines += [side.caption, "  " + " ".join([*melds, *side.loose])]
    return "\n".join(
        [*lines, f"stock {scene.stock}, upcard {scene.upcard or 'none'}", scene.status]
    )
