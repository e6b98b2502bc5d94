"""`gin serve`."""

import os
import sys
from typing import Annotated

from typer import Argument

from gin_app.cli.options import AGENT
from gin_app.cli.output import stdout_diverted
from gin_app.console import tell


def command(agent: Annotated[str, Argument(help=f"The agent that answers. {AGENT}")]) -> None:
    """Let another program ask an agent for its moves.

    Requests come on standard input and answers go to standard output, one JSON object a line.
    docs/protocol.md describes them.
    """
    from agents.serving import serve

    if sys.stdin.isatty():
        tell("Waiting for requests, one JSON object a line. docs/protocol.md describes them.")
    with os.fdopen(os.dup(1), "wb", buffering=0) as answers, stdout_diverted():
        serve(agent, sys.stdin.buffer, answers.write)
