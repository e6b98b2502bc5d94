"""`gin replay`."""

import functools
import json
from contextlib import closing, nullcontext, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from gin_app.cli.console import announce_compiling, progress_bar, tell, tell_error
from gin_app.cli.output import printing_results

if TYPE_CHECKING:
    from gin_app.coach.study import Study
    from gin_env.records.game import RecordedGame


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
    from gin_app.coach.judges import Adviser
    from gin_app.terminal.replaying import draw_game, draw_priced_game
    from gin_app.terminal.screen import Screen
    from gin_app.text.names import summary
    from gin_app.text.words import counted
    from gin_env.common.errors import InputError, whole_number
    from gin_env.records.reading import games_in, read_text

    announce_compiling()
    if as_json and (adviser or not review):
        raise InputError("--json goes with --review, and without --adviser.")
    judge = Adviser.named(adviser) if adviser else None
    lines: list[str] = []
    chosen: list[RecordedGame] = []
    faults: dict[int, InputError] = {}
    whole = True
    with progress_bar() as show:
        games = games_in(read_text(file), file, lambda x: show(x, f"{len(lines) + 1:,} checked"))
        for number, each in enumerate(games, start=1):
            if isinstance(each, InputError):
                faults[number] = each
                continue
            lines.append(f"Game {number}: {summary(each)}")
            whole &= each.is_whole
            if number == game or (game is None and (as_json or number == 1)):
                chosen.append(each)
    total = len(lines) + len(faults)
    if not lines or game in faults:
        raise faults.get(game or 0) or faults[1]
    whole_number("--game", 1 if game is None else game, 1, total)
    screen = Screen()
    if as_json:
        _print_reports(chosen, {number: str(fault) for number, fault in faults.items()})
    elif game is None and total > 1:
        if judge or review:
            raise InputError(f"{file} has {total:,} games. Choose one to review with --game.")
        screen.say("\n".join(lines))
    elif review and not judge and chosen[0].hands_played:
        draw_priced_game(screen, chosen[0], _study_of(chosen[0]))
    else:
        with closing(judge) if judge else nullcontext():
            draw_game(screen, chosen[0], judge)
    if not as_json:
        caveat = ", as far as the cards are known" * (not whole)
        checked = counted(len(lines), "game") + f" of {total:,}" * bool(faults)
        screen.say(f"\nChecked {checked}: every move is legal{caveat}.")
    for number, fault in faults.items():
        tell_error(InputError(f"Game {number} cannot be read. {fault}"))
    if faults and game is None:
        raise Exit(2)


_tell_once = functools.cache(tell)


def _study_of(game: "RecordedGame") -> "Study":
    from gin_app.session.history import History
    from gin_app.session.tutor import study_of_file
    from gin_app.store.folder import Folder, default_home

    home = Folder(default_home()).home
    with suppress(OSError):  # The history will say that it cannot keep the prices.
        home.mkdir(parents=True, exist_ok=True)
    return study_of_file(game, History(home, _tell_once))


def _print_reports(games: "list[RecordedGame]", refused: dict[int, str]) -> None:
    """An unfinished hand is left out: it may be waiting at a table."""
    from gin_app.coach.reports import review_game

    reports: list[object] = []
    with progress_bar() as show:

        def progress(share: float) -> None:
            show((len(reports) + share) / len(games), "Pricing the moves")

        for game in games:
            if game.hands_played:
                (study := _study_of(game)).work(on_progress=progress)
                reports.append(study.report())
            else:
                reports.append(review_game(replace(game.record, hands=())))
    with printing_results():
        print(json.dumps({"games": reports, "refused": refused}, default=asdict))
