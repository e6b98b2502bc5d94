"""`gin export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gin_app.console import announce_compiling, progress_bar, tell


def command(
    records: Annotated[list[Path], Argument(help="Files of games, as from gin eval --record.")],
    out: Annotated[Path, Option(help="The .npz file to write.")],
    player: Annotated[str | None, Option(help="Keep only the moves of this player.")] = None,
    env_version: Annotated[int, Option(help="Of the observations.")] = 1,
) -> None:
    """Write recorded games as arrays, for imitation and offline learning."""
    from agents import export

    announce_compiling()
    with progress_bar() as show:
        rows = export(
            records,
            out,
            player=player,
            version=env_version,
            on_progress=lambda share: show(share, "read"),
        )
    tell(f"Wrote {rows:,} moves to {out}.")
