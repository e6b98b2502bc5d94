"""The `gin` command."""

import builtins
import contextlib
import io
import math
import signal
import sys
import threading
import time
from collections.abc import Iterator
from typing import Annotated

import typer

from gin_app.cli import (
    analyse,
    bench,
    compare,
    evaluate,
    export,
    info,
    play,
    replay,
    serve,
    stats,
    sweep,
    tournament,
    train,
)
from gin_app.cli.console import tell_error

ECHO = 0.5  # Seconds in which a second signal is the first again, as `make` and `timeout` send it.

app = typer.Typer(
    help="A gin rummy laboratory: train agents, compare them, and play against them.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command("train")(train.command)
app.command("sweep")(sweep.command)
app.command("eval")(evaluate.command)
app.command("tournament")(tournament.command)
app.command("compare")(compare.command)
app.command("serve")(serve.command)
app.command("export")(export.command)
app.command("play")(play.command)
app.command("replay")(replay.command)
app.command("analyse")(analyse.command)
app.command("stats")(stats.command)
app.command("info")(info.command)
app.command("bench")(bench.command)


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
            help="Import this first, for the models that it registers. May be repeated.",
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


@contextlib.contextmanager
def _stopping_as_at_ctrl_c() -> Iterator[None]:
    """SIGTERM and a closed terminal interrupt too, so each command keeps its work and tidies up."""
    latest = -math.inf

    def interrupt(*_signal: object) -> None:
        nonlocal latest
        if time.monotonic() - latest > ECHO:
            latest = time.monotonic()
            raise KeyboardInterrupt

    usual = signal.SIG_DFL, signal.default_int_handler  # One that nohup ignores stays ignored.
    in_main = threading.current_thread() is threading.main_thread()
    with contextlib.ExitStack() as stack:
        for number in signal.Signals:
            stops = number.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
            if in_main and stops and signal.getsignal(number) in usual:
                stack.callback(signal.signal, number, signal.signal(number, interrupt))
        yield


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # A name may not fit the locale.
    # An agent may call these, and Python's own would close the input of a table that plays on.
    vars(builtins).update(exit=sys.exit, quit=sys.exit)
    try:
        with _stopping_as_at_ctrl_c():
            app(prog_name="gin")
    except (ValueError, OSError) as error:
        from gin_env import InputError  # Slow to import, and `--help` does without it.

        if not isinstance(error, InputError | OSError):
            raise
        tell_error(error)
        sys.exit(2)
