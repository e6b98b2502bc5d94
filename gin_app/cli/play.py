"""`gin play`."""

import contextlib
import os
from typing import Annotated, Any

from typer import Exit, Option

from gin_app.cli.console import announce_compiling


def command(
    vs: Annotated[
        str | None, Option(help="A built-in name, a checkpoint, or my_module:MyAgent.")
    ] = None,
    web: Annotated[bool, Option("--web", help="Play in a browser.")] = False,
    lan: Annotated[
        bool,
        Option("--lan", help="For --web: also serve a phone on this network, by a secret link."),
    ] = False,
    rules: Annotated[
        str | None, Option(help="A preset, and any changes: oklahoma:target=150,big_gin=no.")
    ] = None,
    target: Annotated[int | None, Option(help="The points that end a game.")] = None,
    single_hands: Annotated[
        bool | None, Option("--single-hands/--games", help="Play with no running total.")
    ] = None,
    big_gin: Annotated[
        bool | None, Option("--big-gin/--no-big-gin", help="Overrule the preset on big gin.")
    ] = None,
    pace: Annotated[
        str | None, Option(help="The bot's: instant, fast, normal, slow, or seconds.")
    ] = None,
    seed: Annotated[int | None, Option(help="Repeats a game.")] = None,
    new: Annotated[bool, Option("--new", help="Start afresh instead of resuming.")] = False,
    reveal: Annotated[
        bool, Option("--reveal", help="Show the bot's hand and odds. The game is not counted.")
    ] = False,
    adviser: Annotated[
        str, Option(help="An agent to give hints and reviews, in place of the coach.")
    ] = "",
    port: Annotated[
        int | None,
        Option(min=0, max=65535, help="For --web: by default the last one used. 0 finds any."),
    ] = None,
    browser: Annotated[
        bool, Option("--browser/--no-browser", help="For --web: open the page, on a desktop.")
    ] = True,
) -> None:
    """Play against any agent. Without options, go on with the last game or its settings."""
    given: dict[str, Any] = {
        "preset": rules,
        "target": target,
        "single_hands": single_hands,
        "big_gin": big_gin,
        "pace": pace,
    }
    settings = {name: value for name, value in given.items() if value is not None}
    # One position at a time needs one thread, and a second only waits when a run is training.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    with contextlib.suppress(KeyboardInterrupt):
        from gin_app.session import Session
        from gin_app.session.rehearsal import share_the_compiling

        announce_compiling()
        share_the_compiling()
        with Session(vs, seed=seed, reveal=reveal, new=new, adviser=adviser, **settings) as session:
            session.think_ahead()
            if web or lan:
                from gin_app.web.server import serve

                serve(session, port, open_browser=browser, lan=lan)
            else:
                from gin_app.terminal.screen import Screen
                from gin_app.terminal.table import TerminalTable

                if not TerminalTable(session, Screen()).run():
                    raise Exit(2)
