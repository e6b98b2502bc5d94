"""`gin serve`."""

import os
import sys
from typing import Annotated

from typer import Argument

from gin_app.cli.output import stdout_diverted
from gin_app.console import announce_compiling, tell


def command(
    agent: Annotated[str, Argument(help="A built-in name, a checkpoint, or my_module:MyAgent.")],
) -> None:
    """Play as an agent for another program, in JSON lines on standard input and output."""
    from agents.external.serving import serve

    announce_compiling()
    if sys.stdin.isatty():
        tell("Waiting for requests, one JSON object a line. docs/protocol.md describes them.")
    with os.fdopen(os.dup(1), "wb", buffering=0) as answers, stdout_diverted():
        serve(agent, sys.stdin.buffer, answers.write)
