"""`gin replay`."""

import contextlib
import functools
import json
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from gin_app.cli.output import printing_results
from gin_app.console import progress_bar, tell, tell_error

if TYPE_CHECKING:
    from gin_app.study import Tutor
    from gin_env.records.game import RecordedGame


def command(
    file: Annotated[
        Path,
        Argument(help="A file of games: a save, a game written by hand, or gin eval's --record."),
    ],
    game: Annotated[
        int | None, Option(help="In a file of several games, the one to show, counted from 1.")
    ] = None,
    review: Annotated[
        bool, Option("--review", help="Have the coach judge every move, and show the worst.")
    ] = False,
    adviser: Annotated[
        str | None,
        Option(metavar="AGENT", help="Show each move where this agent would have played another."),
    ] = None,
    as_json: Annotated[
        bool, Option("--json", help="With --review, print every game's review as JSON.")
    ] = False,
    web: Annotated[
        bool, Option("--web", help="Open the games in the browser's review, to step through them.")
    ] = False,
    port: Annotated[
        int | None,
        Option(min=0, max=65535, help="With --web, the port to serve on. 0 finds a free one."),
    ] = None,
    browser: Annotated[
        bool, Option("--browser/--no-browser", help="With --web, open the page in your browser.")
    ] = True,
) -> None:
    """Check that every move in a file of games is legal, and show or review the games."""
    from gin_env.common.errors import InputError

    if web and (as_json or adviser):
        raise InputError(
            "--web shows the coach's review, so it takes neither --json nor --adviser."
        )
    if as_json and (adviser or not review):
        raise InputError("--json goes with --review, and without --adviser.")
    if web:
        _open_in_the_browser(file, game, port, open_browser=browser)
    else:
        _check_and_show(file, game, adviser, review=review, as_json=as_json)


def _check_and_show(
    file: Path, wanted: int | None, adviser: str | None, *, review: bool, as_json: bool
) -> None:
    from gin_app.coach.hints import Adviser
    from gin_app.terminal.replay import draw_game, draw_priced_game
    from gin_app.terminal.screen import Screen
    from gin_app.text.names import summary
    from gin_app.text.words import counted
    from gin_env.common.errors import InputError, whole_number
    from gin_env.records.reading import games_in, read_text

    judge = Adviser(adviser) if adviser else None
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
            if number == wanted or (wanted is None and (as_json or number == 1)):
                chosen.append(each)
    total = len(lines) + len(faults)
    if not lines or wanted in faults:
        raise faults.get(wanted or 0) or faults[1]
    whole_number("--game", 1 if wanted is None else wanted, 1, total)

    screen = Screen()
    if as_json:
        _print_reviews(chosen, {number: str(fault) for number, fault in faults.items()})
    elif wanted is None and total > 1:
        if judge or review:
            raise InputError(f"{file} has {total:,} games. Choose one to review with --game.")
        screen.say("\n".join(lines))
    elif review and not judge and chosen[0].hands_played:
        draw_priced_game(screen, chosen[0], _tutor().study_of_record(chosen[0]))
    else:
        with contextlib.closing(judge) if judge else contextlib.nullcontext():
            draw_game(screen, chosen[0], judge)

    if not as_json:
        of_all = f" of {total:,}" if faults else ""
        caveat = "" if whole else ", as far as the cards are known"
        screen.say(f"\nChecked {counted(len(lines), 'game')}{of_all}: every move is legal{caveat}.")
    for number, fault in faults.items():
        tell_error(InputError(f"Game {number} cannot be read. {fault}"))
    if faults and wanted is None:
        raise Exit(2)


def _tutor() -> "Tutor":
    """Its data folder keeps the prices. Any trouble with that is told only once."""
    from gin_app.study import Tutor

    return Tutor(notify=functools.cache(tell))


def _print_reviews(games: "list[RecordedGame]", refused: dict[int, str]) -> None:
    """An unfinished hand is left out, since it may be waiting at a table."""
    tutor, summaries = _tutor(), list[object]()
    with progress_bar() as show:

        def progress(share: float) -> None:
            show((len(summaries) + share) / len(games), "Pricing the moves")

        for game in games:
            summaries.append(tutor.study_of_record(game).summary(game.hands_played, progress))
    with printing_results():
        print(json.dumps({"games": summaries, "refused": refused}, default=asdict))


def _open_in_the_browser(
    file: Path, wanted: int | None, port: int | None, *, open_browser: bool
) -> None:
    from gin_app.session import Session
    from gin_app.web.coach import MAX_GAMES
    from gin_app.web.server import serve
    from gin_env.common.errors import InputError, whole_number
    from gin_env.records.reading import games_in, read_text

    read = games_in(read_text(file), file)
    if wanted is None:
        games = list(islice(read, MAX_GAMES))
        if next(read, None):
            tell(f"The page lists the first {MAX_GAMES} games. Choose a later one with --game.")
    else:
        skipped = whole_number("--game", wanted, 1, 2**31) - 1
        if not (games := list(islice(read, skipped, wanted))):
            raise InputError(f"{file} has no game {wanted:,}.")
    if not any(not isinstance(each, InputError) and each.hands_played for each in games):
        fault = next((each for each in games if isinstance(each, InputError)), None)
        raise fault or InputError("A hand can be reviewed once it is over, and none here is.")
    with contextlib.suppress(KeyboardInterrupt), Session() as session:
        session.think_ahead()
        serve(session, port, open_browser=open_browser, games=games)
