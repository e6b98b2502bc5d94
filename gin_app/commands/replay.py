"""`gin replay`."""

import json
from contextlib import closing, nullcontext
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gin_app.console import announce_compiling, progress_bar
from gin_app.output import printing_results


def command(
    file: Annotated[Path, Argument(help="A save, a game written down, or any other record.")],
    game: Annotated[int | None, Option(help="Show this game of several, move by move.")] = None,
    review: Annotated[
        bool, Option("--review", help="Price every move, and show the worst.")
    ] = False,
    adviser: Annotated[str | None, Option(help="Show where this agent differs instead.")] = None,
    as_json: Annotated[
        bool, Option("--json", help="For --review: print JSON, for every game or for --game.")
    ] = False,
) -> None:
    """Check every move of a record, and show its games."""
    from gin_app.coach.hints import Coach
    from gin_app.display.names import summary
    from gin_app.display.words import counted
    from gin_app.terminal.replaying import draw_game, draw_priced_game
    from gin_app.terminal.screen import Screen
    from gin_env.errors import InputError, whole_number
    from gin_env.records.reading import read_games

    announce_compiling()
    if as_json:
        if adviser or not review:
            raise InputError("--json goes with --review, and without --adviser.")
        _print_reports(file, game)
        return
    coach = Coach(adviser) if adviser else None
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
        if review and not coach and chosen.hands_played:
            draw_priced_game(screen, chosen)
        else:
            with closing(coach) if coach else nullcontext():
                draw_game(screen, chosen, coach)
    elif coach or review:
        raise InputError(f"{file} has {len(summaries):,} games. Choose one to review with --game.")
    else:
        screen.say("\n".join(summaries))
    caveat = ", as far as the cards are known" * (not whole)
    screen.say(f"\nChecked {counted(len(summaries), 'game')}: every move is legal{caveat}.")


def _print_reports(file: Path, game: int | None) -> None:
    """An unfinished hand is left out: it may be waiting at a table."""
    from gin_app.study import review_game
    from gin_env.errors import whole_number
    from gin_env.records import read

    records = list(read(file))
    reports: list[object] = []
    if game is not None:
        records = [records[whole_number("--game", game, 1, len(records)) - 1]]
    with progress_bar() as show:

        def progress(done: int, total: int) -> None:
            show((len(reports) + done / total) / len(records), "Pricing the moves")

        for record in records:
            finished = replace(record, hands=tuple(hand for hand in record.hands if hand.score))
            reports.append(review_game(finished, on_progress=progress))
    with printing_results():
        print(json.dumps({"games": reports}, default=asdict))
