"""`gin stats`."""

import json
from dataclasses import asdict
from typing import Annotated

from typer import Option

from gin_app.cli.console import announce_compiling, tell
from gin_app.cli.output import printing_results


def command(
    price: Annotated[
        int, Option(min=0, help="First price your moves in this many latest games, if need be.")
    ] = 3,
    games: Annotated[int, Option(min=0, help="List this many past games.")] = 5,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show how you have fared at the table, and your loss per decision over the weeks."""
    from gin_app.store.folder import Folder, default_home
    from gin_app.store.statistics import Statistics
    from gin_app.study import Tutor
    from gin_app.terminal.drawing import draw_statistics
    from gin_app.terminal.pricing import catch_up, draw_weeks
    from gin_app.terminal.screen import Screen
    from gin_app.text.words import counted

    announce_compiling()
    home = Folder(default_home()).home
    statistics, tutor = Statistics(home, tell), Tutor(home, tell)
    unpriced = catch_up(tutor, price)
    standings, weeks, past = statistics.standings(), tutor.weeks(), tutor.past_games(games)
    with printing_results():
        if as_json:
            lists = {"opponents": standings, "weeks": weeks, "games": past}
            print(json.dumps(lists, default=asdict))
            return
        screen = Screen()
        draw_statistics(screen, standings, statistics.remark())
        draw_weeks(screen, weeks)
        if unpriced:
            screen.say(
                f"Not priced: {counted(unpriced, 'older game')}. A larger --price adds them."
            )
        if past:
            screen.rule("Past games, for gin replay --review")
        for game in past:
            screen.say(game.label)
            screen.say_whole(f"  {game.path}", "dim")
        if past and tutor.past_games(1, skip=games):
            screen.say("A larger --games lists earlier ones.")
