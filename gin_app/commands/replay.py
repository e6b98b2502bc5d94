"""`gin replay`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gin_app.console import announce_compiling, progress_bar


def command(
    file: Annotated[Path, Argument(help="A save, a game written down, or any other record.")],
    game: Annotated[int | None, Option(help="Show this game of several, move by move.")] = None,
    review: Annotated[
        bool, Option("--review", help="Show where the champion would have played otherwise.")
    ] = False,
    adviser: Annotated[str | None, Option(help="Review with this agent instead.")] = None,
) -> None:
    """Check every move of a record, and show its games."""
    from gin_app.coach.hints import Coach
    from gin_app.display.words import counted
    from gin_app.terminal.replaying import draw_game, summary
    from gin_app.terminal.screen import Screen
    from gin_env.errors import InputError, whole_number
    from gin_env.records.reading import read_games

    announce_compiling()
    coach = Coach(adviser) if review or adviser else None
    summaries: list[str] = []
    chosen, whole = None, True
    with progress_bar() as show:
        games = read_games(file, lambda share: show(share, f"{len(summaries) + 1:,} checked"))
        for number, each in enumerate(games, start=1):
            summaries.append(f"Game {number}: {summary(each)}")
            chosen = each if number == (game or 1) else chosen
            whole &= each.is_whole
    screen = Screen()
    if game is not None or len(summaries) == 1:
        whole_number("--game", 1 if game is None else game, 1, len(summaries))
        assert chosen
        draw_game(screen, chosen, coach)
    elif coach:
        raise InputError(f"{file} has {len(summaries):,} games. Choose one to review with --game.")
    else:
        screen.say("\n".join(summaries))
    caveat = ", as far as the cards are known" * (not whole)
    screen.say(f"\nChecked {counted(len(summaries), 'game')}: every move is legal{caveat}.")
