"""A scene as text."""

from gin_env.rendering.scene import Scene


def text(scene: Scene) -> str:
    lines = []
    for side in scene.sides:
        melds = [f"[{' '.join(meld)}]" for meld in side.melds]
        lines += [side.caption, "  " + " ".join([*melds, *side.loose])]
    return "\n".join(
        [*lines, f"stock {scene.stock}, upcard {scene.upcard or 'none'}", scene.status]
    )
