"""The `gin` command."""

import builtins
import functools
import inspect
import io
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from gin_app.cli import (
    analyse,
    bench,
    compare,
    evaluate,
    export,
    info,
    onnx,
    play,
    replay,
    report,
    serve,
    stats,
    sweep,
    tournament,
    train,
)
from gin_app.console import tell, tell_error

COMMANDS: dict[str, Callable[..., None]] = {  # In the order of `gin --help`.
    "train": train.command,
    "sweep": sweep.command,
    "info": info.command,
    "onnx": onnx.command,
    "eval": evaluate.command,
    "compare": compare.command,
    "tournament": tournament.command,
    "report": report.command,
    "play": play.command,
    "replay": replay.command,
    "analyse": analyse.command,
    "stats": stats.command,
    "serve": serve.command,
    "export": export.command,
    "bench": bench.command,
}

app = typer.Typer(
    help="A gin rummy laboratory: train agents, compare them, and play against them.\n\n"
    "To begin, try gin train quick, gin eval champion or gin play. For a command's options, type "
    "gin COMMAND --help.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _with_shared_behaviour(command: Callable[..., None]) -> Callable[..., None]:
    """Every command expands `~` in its paths, says when it compiles, and stops at any signal."""

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        # Importing gin_env is slow, and `--help` does without it.
        from gin_env.common.files import user_path
        from gin_env.common.stopping import interrupt_on_signals
        from gin_env.jit import announce_compiling

        def expanded(value: object) -> object:
            if isinstance(value, list):
                return [expanded(each) for each in value]
            return user_path(value) if isinstance(value, Path) else value

        announce_compiling(tell)
        with interrupt_on_signals():
            command(**{name: expanded(value) for name, value in arguments.items()})

    return run


for _name, _command in COMMANDS.items():
    _summary = inspect.cleandoc(_command.__doc__ or "").partition("\n\n")[0]  # Typer would cut it.
    app.command(_name, short_help=_summary)(_with_shared_behaviour(_command))


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"gin-rummy-lab {version('gin-rummy-lab')}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    modules: Annotated[
        list[str] | None,
        typer.Option(
            "--import",
            metavar="MODULE",
            help="Import this module first, so that the models, objectives and rewards that it "
            "registers can be named. You may give this more than once.",
        ),
    ] = None,
    _version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    if modules:
        from agents.networks.registry import import_modules

        import_modules(modules)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # A name may not fit the locale.
    # An agent may call these, and Python's own would close the input of a table that plays on.
    vars(builtins).update(exit=sys.exit, quit=sys.exit)
    try:
        app(prog_name="gin")
    except (ValueError, OSError) as error:
        from gin_env import InputError  # Slow to import, and `--help` does without it.

        if not isinstance(error, InputError | OSError):
            raise
        tell_error(error)
        sys.exit(2)
