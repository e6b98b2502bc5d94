"""`gin export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gin_app.cli.options import Overwrite
from gin_app.console import progress_bar, tell


def command(
    records: Annotated[
        list[Path], Argument(help="Files of recorded games, such as gin eval --record writes.")
    ],
    out: Annotated[Path, Option(help="The .npz file to write.")],
    player: Annotated[
        str | None, Option(help="Keep only the moves of the player who has this name in the games.")
    ] = None,
    env_version: Annotated[int, Option(hidden=True)] = 1,
    overwrite: Overwrite = False,
) -> None:
    """Turn recorded games into NumPy arrays, for imitation and offline learning.

    Each move becomes a row, with what the player saw, what they did, and how the game ended.
    """
    from agents import export

    with progress_bar() as show:
        rows = export(
            records,
            out,
            player=player,
            version=env_version,
            overwrite=overwrite,
            on_progress=lambda share: show(share, "read"),
        )
    tell(f"Wrote {rows:,} moves to {out}.")
