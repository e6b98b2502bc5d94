"""The envs' render modes: a game with both hands face up, as text or as a picture."""

import functools
import math
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from gin_env.common.errors import one_of
from gin_env.core.cards import NO_CARD
from gin_env.core.engine import OVER, PHASES, Game
from gin_env.core.melds import arrange, deadwood
from gin_env.core.notation import NAMES, RANKS, meld_names, names
from gin_env.core.scoring import NOBODY, OUTCOMES

Frame: TypeAlias = str | NDArray[np.uint8] | None

RENDER_MODES = ("ansi", "human", "rgb_array")

WIDTH, HEIGHT = 720, 400
CARD_WIDTH, CARD_HEIGHT = 52, 76
MARGIN, CARD_GAP, MELD_GAP = 24, 4, 16
FELT, CHALK, PAPER, BACK, RED, BLACK = "#1d5c3f", "#e9f2ec", "#fdfcf7", "#27477d", "#c22", "#111"
ZOOM = 4  # Pillow does not smooth edges, so cards are drawn large and shrunk.


def render_metadata() -> dict[str, Any]:
    """A new dict each time, since some releases of Gymnasium write into an env's metadata."""
    return {"render_modes": list(RENDER_MODES), "render_fps": 2}


def as_render_mode(mode: str | None) -> str | None:
    return None if mode is None else one_of("render_mode", mode, RENDER_MODES)


def render(game: Game, mode: str | None) -> Frame:
    """Text for "ansi", a picture for "rgb_array". "human" prints the text."""
    if mode == "rgb_array":
        return as_picture(scene_of(game))
    if mode == "human":
        print(as_text(scene_of(game)), end="\n\n")
    return as_text(scene_of(game)) if mode == "ansi" else None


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


def scene_of(game: Game) -> Scene:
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


def as_text(scene: Scene) -> str:
    lines = []
    for side in scene.sides:
        melds = [f"[{' '.join(meld)}]" for meld in side.melds]
        lines += [side.caption, "  " + " ".join([*melds, *side.loose])]
    return "\n".join(
        [*lines, f"stock {scene.stock}, upcard {scene.upcard or 'none'}", scene.status]
    )


def as_picture(scene: Scene) -> NDArray[np.uint8]:
    """Player 0 at the bottom, player 1 at the top, and the two piles between them."""
    table = Image.new("RGB", (WIDTH, HEIGHT), FELT)
    _lay_out(table, scene.sides[1], cards_at=42, caption_at=24)
    _lay_out(table, scene.sides[0], cards_at=HEIGHT - 42 - CARD_HEIGHT, caption_at=HEIGHT - 24)
    top, pile = (HEIGHT - CARD_HEIGHT) // 2, MARGIN + CARD_WIDTH + MELD_GAP
    _place(table, _card(str(scene.stock), None), MARGIN, top)
    if scene.upcard:
        _place(table, _card(*scene.upcard), pile, top)
    _write(table, scene.status, pile + CARD_WIDTH + MARGIN, HEIGHT // 2)
    return np.array(table)


def _lay_out(table: Image.Image, side: Side, *, cards_at: int, caption_at: int) -> None:
    _write(table, side.caption, MARGIN, caption_at)
    left = MARGIN
    for group in (*side.melds, side.loose):
        for card in group:
            _place(table, _card(*card), left, cards_at)
            left += CARD_WIDTH + CARD_GAP
        left += MELD_GAP


def _place(table: Image.Image, card: Image.Image, left: int, top: int) -> None:
    table.paste(card, (left, top), mask=card)


def _write(table: Image.Image, text: str, left: int, middle: int) -> None:
    ImageDraw.Draw(table).text((left, middle), text, CHALK, _font(17), anchor="lm")


@functools.cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


@functools.cache
def _card(rank: str, suit: str | None) -> Image.Image:
    """A card's face or, with no suit, its back with `rank` written on it."""
    width, height = CARD_WIDTH * ZOOM, CARD_HEIGHT * ZOOM
    card = Image.new("RGBA", (width, height))
    pen = ImageDraw.Draw(card)
    pen.rounded_rectangle((0, 0, width - 1, height - 1), 6 * ZOOM, PAPER if suit else BACK)
    ink = PAPER if suit is None else RED if suit in "dh" else BLACK
    middle = width / 2, height * (0.27 if suit else 0.5)
    pen.text(middle, rank.replace("T", "10"), ink, _font(26 * ZOOM), anchor="mm", stroke_width=2)
    for shape in _pip(suit) if suit else []:
        pen.polygon([(width * (0.5 + x / 4), height * 0.7 + width * y / 4) for x, y in shape], ink)
    return card.reduce(ZOOM)


def _pip(suit: str) -> list[list[tuple[float, float]]]:
    """A suit's sign as polygons within the square from -1 to 1. Pillow's font has no suits."""

    def disc(x: float, y: float, radius: float) -> list[tuple[float, float]]:
        angles = [math.tau * step / 40 for step in range(40)]
        return [(x + radius * math.cos(angle), y + radius * math.sin(angle)) for angle in angles]

    heart = [
        disc(-0.48, -0.4, 0.52),
        disc(0.48, -0.4, 0.52),
        [(-0.88, -0.07), (0, -0.4), (0.88, -0.07), (0, 1)],
    ]
    stem = [(0.0, -0.3), (0.3, 1.1), (-0.3, 1.1)]
    return {
        "h": heart,
        "s": [stem, *([(x * 0.95, -0.85 * y - 0.15) for x, y in shape] for shape in heart)],
        "d": [[(0, -1.1), (0.8, 0), (0, 1.1), (-0.8, 0)]],
        "c": [
            stem,
            disc(0, -0.53, 0.47),
            disc(-0.5, 0.2, 0.47),
            disc(0.5, 0.2, 0.47),
            disc(0, 0, 0.3),
        ],
    }[suit]
