"""`gin onnx`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gin_app.cli.options import Overwrite
from gin_app.console import tell


def command(
    agent: Annotated[str, Argument(help="champion, a run's folder, or a checkpoint.")],
    out: Annotated[
        Path | None,
        Option(help="The file to write. [default: the agent's name, ending in .onnx]"),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a network as one ONNX file, which any runtime can play."""
    from agents import to_onnx
    from agents.loading import ONNX_SUFFIX, SUFFIX

    name = Path(agent).absolute().name.removesuffix(SUFFIX).removesuffix(ONNX_SUFFIX)
    out = out or Path(name + ONNX_SUFFIX)
    to_onnx(agent, out, overwrite=overwrite)
    tell(f"Wrote {out}. It is an agent wherever one is named, as in: gin eval {out}")
