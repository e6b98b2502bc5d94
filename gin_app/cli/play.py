"""`gin play`."""

import contextlib
import os
from typing import Annotated, Any

from typer import Exit, Option


def command(
    vs: Annotated[
        str | None,
        Option(
            help="Your opponent: a built-in agent such as level-3, a run's folder, a checkpoint, "
            "an ONNX file, or a class named as my_module:MyAgent."
        ),
    ] = None,
    web: Annotated[
        bool, Option("--web", help="Play in a browser instead of the terminal.")
    ] = False,
    lan: Annotated[
        bool,
        Option(
            "--lan", help="Play in a browser, and print a secret link for a phone on this network."
        ),
    ] = False,
    rules: Annotated[
        str | None,
        Option(
            help="The name of a set of rules, with any changes after a colon, as in "
            "oklahoma:target=150,big_gin=no."
        ),
    ] = None,
    target: Annotated[int | None, Option(help="The score that ends a game.")] = None,
    single_hands: Annotated[
        bool | None,
        Option(
            "--single-hands/--games",
            help="Play each hand by itself, or play games up to the target.",
        ),
    ] = None,
    big_gin: Annotated[
        bool | None,
        Option(
            "--big-gin/--no-big-gin",
            help="Allow or forbid going out with all eleven cards in melds, whatever the rules "
            "say.",
        ),
    ] = None,
    pace: Annotated[
        str | None,
        Option(
            help="How long the bot waits before each move: instant, fast, normal, slow, or a "
            "number of seconds."
        ),
    ] = None,
    seed: Annotated[int | None, Option(help="The same seed deals the same cards.")] = None,
    new: Annotated[
        bool, Option("--new", help="Start a new game, and keep the unfinished one for later.")
    ] = False,
    reveal: Annotated[
        bool,
        Option(
            "--reveal",
            help="Show the bot's cards, and how often it makes each move. The game is left out of "
            "your statistics.",
        ),
    ] = False,
    adviser: Annotated[
        str, Option(help="An agent that gives the hints and reviews, in place of the coach.")
    ] = "",
    port: Annotated[
        int | None,
        Option(
            min=0,
            max=65535,
            help="The port for the browser table. By default it is the last one used, and 0 finds "
            "a free one.",
        ),
    ] = None,
    browser: Annotated[
        bool,
        Option(
            "--browser/--no-browser", help="Open the table in your browser, or only print its link."
        ),
    ] = True,
) -> None:
    """Play gin rummy against any agent.

    Without options, this resumes your last game, or starts a new one with the same settings.
    """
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
