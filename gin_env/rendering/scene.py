"""A game as a spectator sees it, with both hands face up, and that scene as text."""

from dataclasses import dataclass

from gin_env.core.cards import NO_CARD
from gin_env.core.engine import OVER, PHASES, Game
from gin_env.core.melds import arrange, deadwood
from gin_env.core.notation import NAMES, RANKS, meld_names, names
from gin_env.core.scoring import NOBODY, OUTCOMES


@dataclass(frozen=True)
class Spread:
    caption: str
    melds: tuple[tuple[str, ...], ...]
    loose: tuple[str, ...]


@dataclass(frozen=True)
class Scene:
    """What the text and the picture both show."""

    sides: tuple[Spread, Spread]
    stock: int
    upcard: str | None
    status: str


def scene_of(game: Game) -> Scene:
    upcard = None if game.upcard == NO_CARD else NAMES[game.upcard]
    return Scene((_side(game, 0), _side(game, 1)), int(game.stock), upcard, _status(game))


def _side(game: Game, seat: int) -> Spread:
    hand = int(game.hands[seat])
    runs, sets = arrange(hand)
    loose = sorted(names(hand & ~(runs | sets)), key=lambda card: RANKS.index(card[0]))
    dealer = ", dealer" if game.dealer == seat else ""
    caption = f"player_{seat}: score {game.scores[seat]}, deadwood {deadwood(hand)}{dealer}"
    return Spread(caption, meld_names(runs, sets), tuple(loose))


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
