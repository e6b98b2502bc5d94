"""`gin stats`."""

import json
from dataclasses import asdict
from typing import Annotated

from typer import Option

from gin_app.cli.output import printing_results
from gin_app.console import tell


def command(
    price: Annotated[
        int,
        Option(
            min=0,
            help="Have the coach judge your moves in this many of your latest games first, if it "
            "has not done so yet.",
        ),
    ] = 3,
    games: Annotated[int, Option(min=0, help="How many of your past games to list.")] = 5,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show your results against each opponent, and how well you have played in each week."""
    from gin_app.session.folder import DataFolder
    from gin_app.study import Tutor
    from gin_app.terminal.drawing import draw_statistics
    from gin_app.terminal.prices import catch_up, draw_weeks
    from gin_app.terminal.screen import Screen
    from gin_app.text.words import counted

    folder = DataFolder(notify=tell)
    tutor = Tutor(folder, tell)
    unpriced = catch_up(tutor, price)
    standings, weeks, past = folder.standings(), tutor.weeks(), tutor.past_games(games)
    with printing_results():
        if as_json:
            lists = {"opponents": standings, "weeks": weeks, "games": past}
            print(json.dumps(lists, default=asdict))
            return
        screen = Screen()
        draw_statistics(screen, standings, folder.statistics_remark())
        draw_weeks(screen, tutor)
        if unpriced:
            older = counted(unpriced, "older game")
            screen.say(f"The coach has not judged {older}. A larger --price adds them.")
        if past:
            screen.rule("Past games, for gin replay --review")
        for game in past:
            screen.say(game.label)
            screen.say_whole(f"  {game.path}", "dim")
        if past and tutor.past_games(1, skip=games):
            screen.say("A larger --games lists earlier ones.")
